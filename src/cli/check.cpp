#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "render/verdict.h"
#include "survey/survey.h"

namespace gpuinv {

namespace {

Document saved_under_policy(const Path& file, Session& session) {
  Inventory inventory = read_document(file).inventory;
  inventory.findings = findings_under(inventory, policy_of(session.config()));
  return make_document(std::move(inventory));
}

}  // namespace

Action declare_check(CLI::App&) {
  return [](Session& session) {
    // Never from --max-age, and the whole node counts towards what is expected, whatever --type.
    const auto& from = session.options().from;
    if (from.size() > 1) throw UsageError("check reads one inventory, but --from names several");
    const Inventory inventory =
        session
            .filtered(from.empty() ? survey(session.capture(kAllSources), session.config())
                                   : saved_under_policy(from.front(), session))
            .inventory;

    const Verdict verdict = verdict_on(inventory);
    if (!session.print_as_data({{"status", name_of(verdict.status)},
                                {"summary", verdict.summary},
                                {"findings", encode_findings(inventory.findings)}})) {
      session.print(verdict.summary + '\n' + render_findings(inventory));
    }
    return static_cast<int>(verdict.status);
  };
}

}  // namespace gpuinv
