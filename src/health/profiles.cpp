#include "health/profiles.h"

#include <fmt/core.h>

#include <climits>
#include <set>

#include "base/error.h"
#include "base/find.h"
#include "base/text.h"
#include "base/units.h"
#include "health/policy.h"
#include "inventory/device_choice.h"
#include "inventory/fabric.h"
#include "inventory/profile.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

class Mismatches {
 public:
  void add(std::string_view what, std::string_view found, std::string_view wanted) {
    std::string text = fmt::format("{} is {} instead of {}", what, found, wanted);
    if (!contains(list, text)) list.push_back(std::move(text));
  }

  void at_least(std::string_view what, std::optional<std::int64_t> found,
                std::optional<std::int64_t> least, std::string_view unit = "") {
    if (!found || !least || *found >= *least) return;
    add(what, fmt::format("{}{}", *found, unit), fmt::format("at least {}{}", *least, unit));
  }

  void hold(const Inventory& inventory, const Device& gpu, const Profile& profile,
            DemandScope scope) {
    for (const ProfileKey& key : profile_keys()) {
      const auto demand = profile.demands.find(key.name);
      if (key.scope != scope || demand == profile.demands.end()) continue;
      const auto [text, found] = key.read(inventory, gpu);
      if (text) version(key.words, *text, demand->second.versions);
      if (found) number(key, *found, demand->second.number);
    }
  }

  std::vector<std::string> list;

 private:
  void number(const ProfileKey& key, std::int64_t found, std::int64_t wanted) {
    if (key.kind == DemandKind::size) size(key.words, found, wanted);
    if (key.kind == DemandKind::at_least) at_least(key.words, found, wanted);
    if (key.kind == DemandKind::watts) at_least(key.words, found, wanted, " W");
    if (key.kind == DemandKind::at_most && found > wanted)
      add(key.words, std::to_string(found), fmt::format("at most {}", wanted));
    if (key.kind == DemandKind::mode && found != wanted)
      add(key.words, found != 0 ? "on" : "off", wanted != 0 ? "on" : "off");
  }

  void size(std::string_view what, Bytes found, Bytes least) {
    if (is_at_least(found, least)) return;
    const bool look_alike = format_size(found) == format_size(least);
    const auto spell = [&](Bytes size) {
      if (look_alike) return fmt::format("{} MiB", size / kMiB);
      return size % kGiB == 0 ? fmt::format("{} GiB", size / kGiB)
                              : fmt::format("{:.1f} GiB", static_cast<double>(size) / kGiB);
    };
    add(what, spell(found), "at least " + spell(least));
  }

  void version(std::string_view what, const std::string& found,
               const std::vector<VersionDemand>& demands) {
    std::vector<std::string> texts;
    for (const VersionDemand& demand : demands) {
      if (demand.is_met_by(found)) return;
      texts.push_back(demand.text());
    }
    if (!texts.empty()) add(what, found, join(texts, " or "));
  }
};

// The link's own generation drops at idle, so this is what card and slot can reach.
std::optional<int> pcie_generation_of(const Device& gpu) {
  if (!gpu.pci || !gpu.pci->link.card_max_generation) return std::nullopt;
  const PcieLink& link = gpu.pci->link;
  return std::min(*link.card_max_generation, link.slot_max_generation.value_or(INT_MAX));
}

std::optional<int> pcie_width_of(const Device& gpu) {
  if (!gpu.pci) return std::nullopt;
  const PcieLink& link = gpu.pci->link;
  return link.width && !may_have_narrowed_to_rest(gpu) ? link.width : link.max_width;
}

// Nothing unless every GPU has a value.
std::optional<int> least_of(const std::vector<const Device*>& gpus,
                            std::optional<int> (*value_of)(const Device&)) {
  std::vector<std::optional<int>> values;
  std::ranges::transform(gpus, std::back_inserter(values),
                         [&](auto* gpu) { return value_of(*gpu); });
  return values.empty() ? std::nullopt : std::ranges::min(values);
}

// Lowers a size a little, because a new driver or kernel may reserve more memory for itself.
Bytes with_room(Bytes size) {
  const Bytes least = size - size / 200;
  const Bytes step = least >= 8 * kGiB ? kGiB : kMiB;
  return least / step * step;
}

void allow_version(std::vector<VersionDemand>& demands, const std::string& version,
                   VersionForm form) try {
  const VersionDemand demand(version, form);
  if (demand.is_met_by(version) && find_by(demands, &VersionDemand::text, version) == nullptr)
    demands.push_back(demand);
} catch (const Error&) {
  return;  // Firmware versions can be any text. One that cannot be compared is left out.
}

// What all these GPUs, or their node, just meet. Cards wear, so no upper limit is derived.
std::optional<Demand> demand_met_by(const Inventory& inventory, std::vector<const Device*> gpus,
                                    const ProfileKey& key) {
  const Device none;
  if (key.scope == DemandScope::node) gpus = {&none};
  Demand demand;
  std::set<std::optional<std::int64_t>> numbers;  // One that is not known comes first.
  for (const Device* gpu : gpus) {
    const auto value = (key.read_example != nullptr ? key.read_example : key.read)(inventory, *gpu);
    if (value.text) allow_version(demand.versions, *value.text, key.form);
    numbers.insert(value.number);
  }
  if (!demand.versions.empty()) return demand;
  const auto least = numbers.empty() ? std::nullopt : *numbers.begin();
  const bool modes_differ = key.kind == DemandKind::mode && numbers.size() > 1;
  if (!least || modes_differ || key.kind == DemandKind::at_most) return std::nullopt;
  return Demand{.number = key.kind == DemandKind::size ? with_room(*least) : *least};
}

// Where the profile names a rate, only the adapters of the compute fabric count.
void ask_for_adapters(const Inventory& inventory, Profile& profile) {
  const Fabric fabric(inventory);
  std::vector<int> rates;
  for (const Adapter* adapter : fabric.compute_adapters()) {
    const double gbps = std::min(active_gbps(*adapter), 1e5);
    if (gbps >= 1) rates.push_back(static_cast<int>(gbps));
  }
  if (!inventory.adapters.empty()) profile.adapters = static_cast<int>(inventory.adapters.size());
  if (rates.empty()) return;
  profile.adapters = static_cast<int>(rates.size());
  profile.adapter_gbps = std::ranges::min(rates);
}

}  // namespace

std::vector<const Device*> profiled_gpus(const Inventory& inventory) {
  std::vector<const Device*> gpus;
  for (const Device& device : inventory.devices) {
    if (device.type == DeviceType::gpu && !is_integrated_beside_cards(inventory, device) &&
        !is_exempt(device)) {
      gpus.push_back(&device);
    }
  }
  return gpus;
}

std::vector<std::string> node_mismatches(const Inventory& inventory, const Profile& profile) {
  Mismatches found;
  for (const Device* gpu : profiled_gpus(inventory))
    found.hold(inventory, *gpu, profile, DemandScope::all_gpus);
  found.hold(inventory, {}, profile, DemandScope::node);
  if (profile.adapters && saw_adapters(inventory)) {
    const auto count = std::ranges::count_if(inventory.adapters, [&](const Adapter& adapter) {
      return active_gbps(adapter) >= profile.adapter_gbps.value_or(0);
    });
    found.at_least(profile.adapter_gbps
                       ? fmt::format("the number of adapters at {} Gb/s", *profile.adapter_gbps)
                       : "the number of adapters",
                   count, profile.adapters);
  }
  return found.list;
}

std::vector<std::string> gpu_mismatches(const Inventory& inventory, const Device& gpu,
                                        const Profile& profile) {
  Mismatches found;
  // A card whose driver does not answer has its name from pci.ids, which differs from the driver's.
  if (gpu.name && gpu.presence.value_or(Presence::answering) == Presence::answering &&
      !profile.models.empty() &&
      std::ranges::none_of(profile.models, [&](auto& model) { return is_model(gpu, model); })) {
    found.add("the model", *gpu.name, join(profile.models, " or "));
  }
  found.hold(inventory, gpu, profile, DemandScope::gpu);
  found.at_least("the PCIe generation", pcie_generation_of(gpu), profile.pcie_generation);
  found.at_least("the number of PCIe lanes", pcie_width_of(gpu), profile.pcie_width);
  return found.list;
}

Profile profile_of(const Inventory& inventory) {
  const auto gpus = profiled_gpus(inventory);
  Profile profile{.gpus = count_compute_gpus(inventory),
                  .pcie_generation = least_of(gpus, pcie_generation_of),
                  .pcie_width = least_of(gpus, pcie_width_of)};
  // Only the bus tells whether the slots reach the cards' generation.
  if (find_probe(inventory, kPciProbe) == nullptr) profile.pcie_generation.reset();
  ask_for_adapters(inventory, profile);
  for (const Device* gpu : gpus) {
    if (gpu->name && !contains(profile.models, *gpu->name)) profile.models.push_back(*gpu->name);
  }
  for (const ProfileKey& key : profile_keys()) {
    if (auto demand = demand_met_by(inventory, gpus, key)) profile.demands[key.name] = *demand;
  }
  return profile;
}

}  // namespace gpuinv
