#include "render/best.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/command.h"
#include "cli/visibility.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

struct BestFlags {
  std::string by = "compute-units";
  bool id = false;
};

std::optional<double> score_of(const Candidate& candidate, std::string_view measure) {
  if (measure == "flops") return peak_fp32_flops(candidate);
  if (measure == "memory") return candidate.memory_bytes();
  return candidate.compute_units();
}

int run_best(Session& session, const BestFlags& flags) {
  const GlobalOptions& options = session.options();
  if (flags.id && (options.json || options.yaml))
    throw UsageError("--id excludes --json and --yaml");
  const Document document = session.document(kAllSources);
  const Inventory& inventory = document.inventory;
  std::optional<Candidate> best;
  int usable = 0;
  int visible = 0;
  // Devices are in PCI order, so a tie stays with the lower address.
  for (const Device& device : inventory.devices) {
    if (!is_usable(device) || (!options.type && device.type != DeviceType::gpu)) continue;
    for (const Candidate& candidate : candidates_in(device)) {
      ++usable;
      if (session.is_live() && !is_visible(inventory, candidate)) continue;
      ++visible;
      const auto score = score_of(candidate, flags.by);
      if (score && (!best || score > score_of(*best, flags.by))) best = candidate;
    }
  }
  const std::string_view kind =
      options.type.value_or(TypeFilter::gpu) == TypeFilter::gpu ? "GPU" : "device";
  if (usable == 0) throw Error("there is no usable {}", kind);
  if (visible == 0)
    throw Error("CUDA_VISIBLE_DEVICES or its kin allow this process no usable {}", kind);
  if (!best) throw Error("no usable {} has a known value for --by {}", kind, flags.by);

  if (flags.id) {
    session.print(one_line(best->id()) + '\n');
  } else if (!session.print_as_data(
                 document.json->at("devices").at(best->device - inventory.devices.data()))) {
    session.print(render_best(inventory, *best));
  }
  return 0;
}

}  // namespace

Action declare_best(CLI::App& command) {
  const auto flags = std::make_shared<BestFlags>();
  command.add_option("--by", flags->by, "What to compare; flops is peak FP32")
      ->check(CLI::IsMember({"compute-units", "memory", "flops"}))
      ->capture_default_str();
  command.add_flag("--id", flags->id, "Print only its id");
  return [flags](Session& session) { return run_best(session, *flags); };
}

}  // namespace gpuinv
