#include "render/labels.h"

#include "cli/command.h"

namespace gpuinv {
namespace {

struct LabelFlags {
  bool gfd = false;
  std::optional<std::string> mig_strategy;
  std::optional<Duration> expire_after;
};

int run_labels(Session& session, const LabelFlags& flags) {
  KubernetesSettings& settings = session.config().kubernetes;
  settings.gfd = settings.gfd || flags.gfd;
  if (flags.expire_after) settings.expire_after = flags.expire_after;
  if (flags.mig_strategy) {
    if (!settings.gfd) throw UsageError("--mig-strategy goes with --gfd");
    settings.mig_strategy = *parse_enum<MigStrategy>(*flags.mig_strategy);
  }
  // Our labels tell the node's health, which takes every probe.
  const Document document = session.document(settings.gfd ? need::kHealth : need::kVerdict);
  print_rendered(session, render_labels(document, session.config()));
  return 0;
}

}  // namespace

Action declare_labels(CLI::App& command) {
  const auto flags = std::make_shared<LabelFlags>();
  command.add_flag("--gfd", flags->gfd, "GPU Feature Discovery's nvidia.com labels instead");
  command.add_option("--mig-strategy", flags->mig_strategy, "How those show MIG (none)")
      ->check(CLI::IsMember({"none", "single", "mixed"}));
  add_value(command, "--expire-after", "DURATION", flags->expire_after, parse_duration,
            "Have the labels dropped this long after the scan");
  return [flags](Session& session) { return run_labels(session, *flags); };
}

}  // namespace gpuinv
