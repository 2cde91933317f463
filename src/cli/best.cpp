#include "render/best.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/command.h"
#include "inventory/queries.h"
#include "sources/visibility.h"

namespace gpuinv {
namespace {

struct BestFlags {
  std::string by = "compute-units";
  bool id = false;
};

std::optional<double> score_of(const Unit& unit, std::string_view measure) {
  if (measure == "flops") return peak_fp32_flops(unit);
  if (measure == "memory") return unit.memory_bytes();
  return unit.compute_units();
}

// Healthy units rank first, then free ones, then those that measure best, then the emptier.
auto rank_of(const Unit& unit, std::string_view measure) {
  const Device& device = *unit.device;
  const Bytes used = unit.partition != nullptr ? 0 : device.readings.memory_used_bytes.value_or(0);
  const bool is_taken = device.memory_bytes && used > *device.memory_bytes / 2;
  return std::tuple(device.state == State::ok, !is_taken, score_of(unit, measure),
                    -(used / (256 * kMiB)));
}

// In PCI order.
std::vector<Unit> offered_units(const Inventory& inventory, const GlobalOptions& options) {
  std::vector<Unit> units;
  for (const Device& device : inventory.devices) {
    if (!is_offered(inventory, device) || (!options.type && device.type != DeviceType::gpu))
      continue;
    for (const Unit& unit : units_of(device)) units.push_back(unit);
  }
  return units;
}

// The compute APIs take ten times as long as the rest, and an id can mostly be chosen without them.
Document document_for_best(Session& session, const BestFlags& flags) {
  if (!flags.id || !session.is_live()) return session.document(need::kAll);
  const Needs needs = flags.by == "flops" ? need::kHealth | need::kDetails : need::kHealth;
  Document document = session.document(needs);
  const Inventory& inventory = document.inventory;
  const auto units = offered_units(inventory, session.options());
  const bool is_enough = !units.empty() && !visibility_needs_runtime(inventory) &&
                         !depends_on_runtime(inventory) && !depends_on_opencl(inventory) &&
                         std::ranges::all_of(units, [&](const Unit& unit) {
                           return score_of(unit, flags.by).has_value();
                         });
  return is_enough ? document : session.document(needs | need::kRuntime | need::kOpenCl);
}

Unit choose_best(const Inventory& inventory, const Session& session, const BestFlags& flags) {
  const GlobalOptions& options = session.options();
  const std::string_view kind =
      options.type.value_or(TypeFilter::gpu) == TypeFilter::gpu ? "GPU" : "device";
  std::vector<Unit> units = offered_units(inventory, options);
  if (units.empty()) throw Error("there is no usable {}", kind);
  std::erase_if(
      units, [&](const Unit& unit) { return session.is_live() && !is_visible(inventory, unit); });
  if (units.empty())
    throw Error("CUDA_VISIBLE_DEVICES or its kin allow this process no usable {}", kind);
  std::erase_if(units, [&](const Unit& unit) { return !score_of(unit, flags.by); });
  if (units.empty()) throw Error("no usable {} has a known value for --by {}", kind, flags.by);
  // A tie stays with the lower address.
  return *std::ranges::max_element(units, {},
                                   [&](const Unit& unit) { return rank_of(unit, flags.by); });
}

int run_best(Session& session, const BestFlags& flags) {
  if (flags.id && session.wants_data()) throw UsageError("--id excludes --json and --yaml");
  const Document document = document_for_best(session, flags);
  const Inventory& inventory = document.inventory;
  const Unit best = choose_best(inventory, session, flags);
  if (flags.id) {
    session.print(one_line(best.id()) + '\n');
  } else if (!session.print_as_data(
                 document.json->at("devices").at(best.device - inventory.devices.data()))) {
    session.print(render_best(inventory, best));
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
