#include "sources/merge.h"

#include <fmt/core.h>

#include <set>

#include "base/find.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

// For a GPU that is bound to its vendor's driver, and that the manager has not shown.
Standing why_not_shown(const Inventory& inventory, const Record& record, const Manager& manager) {
  if (record.kept_from_us) return {Presence::hidden, "this process may not open its device file"};
  const Probe* probe = find_probe(inventory, manager.probe);
  if (probe == nullptr)
    return {Presence::unanswered, fmt::format("{} was not asked", manager.title)};
  if (probe->status != ProbeStatus::ok) return {Presence::unanswered, describe(*probe)};
  return {Presence::unlisted, fmt::format("it is bound to {}, but {} does not list it",
                                          *record.device.pci->driver, manager.title)};
}

Standing presence_of(const Inventory& inventory, const Record& record) {
  const Device& device = record.device;
  if (record.standing) return *record.standing;
  if (!record.on_bus) return {Presence::answering};
  if (record.responding == false) {
    return {Presence::not_responding, "its PCI configuration space reads as all ones"};
  }
  const OptionalText& driver = device.pci->driver;
  const bool computes = record.in_runtime || !device.opencl.empty();
  if (!computes && has_other_driver(device)) {
    return {Presence::other_driver, "it is bound to " + *driver};
  }
  const bool needs_driver =
      !vendor_of(device).drivers.empty() || product_of(*device.pci) != nullptr;
  if (!computes && !driver && needs_driver) {
    return {Presence::unclaimed, "it is on the bus, but no driver has claimed it"};
  }
  if (record.asleep && driver) return {Presence::asleep, "it is runtime-suspended"};
  if (record.managed) return {Presence::answering};
  if (const auto& manager = driving_vendor(device).manager) {
    const bool is_just_old =
        manager->omits_old_cards && computes && !why_broken(inventory, manager->probe);
    if (!is_just_old) return why_not_shown(inventory, record, *manager);
  }
  return {computes ? Presence::answering : Presence::bus_only};
}

// Drivers give all zeros, all ones or XX for a UUID that they do not have.
bool is_placeholder(std::string_view uuid) {
  constexpr std::size_t kLongest = 128;
  if (uuid.starts_with("GPU-")) uuid.remove_prefix(4);
  return uuid.size() > kLongest || uuid.find_first_not_of("0-") == std::string_view::npos ||
         uuid.find_first_not_of("fF-") == std::string_view::npos ||
         uuid.find_first_not_of("xX?-") == std::string_view::npos;
}

std::string id_without_uuid(const Device& device) {
  if (device.pci) return "pci-" + to_string(device.pci->address);
  if (device.type == DeviceType::cpu) return "cpu";
  return fmt::format("{:.40}-{}", device.vendor.value_or("unknown"), name_of(device.type));
}

void assign_ids(Records& records) {
  std::map<OptionalText, int> uuid_counts;
  for (const Record& record : records) ++uuid_counts[record.device.uuid];
  std::set<std::string> taken;
  for (Record& record : records) {
    Device& device = record.device;
    if (device.uuid && (uuid_counts[device.uuid] > 1 || is_placeholder(*device.uuid)))
      device.uuid.reset();
    const std::string id = device.uuid.value_or(id_without_uuid(device));
    device.id = id;
    for (int number = 2; !taken.insert(device.id).second; ++number)
      device.id = fmt::format("{}-{}", id, number);
  }
}

std::optional<Link> link_between(const Record& from, const Record& to) {
  const LinkEnds& ends = from.link_ends;
  if (const auto direct =
          to.device.pci ? std::ranges::count(ends.peers, to.device.pci->address) : 0) {
    return Link{ends.kind, to.device.id,
                ends.are_counted ? std::optional(static_cast<int>(direct)) : std::nullopt, false};
  }
  const int switched = std::min(ends.to_switches, to.link_ends.to_switches);
  if (switched > 0 && ends.kind == to.link_ends.kind)
    return Link{ends.kind, to.device.id, switched, true};
  return std::nullopt;
}

void link_gpus(Records& records) {
  for (Record& from : records) {
    for (const Record& to : records) {
      if (&from == &to) continue;
      if (auto link = link_between(from, to)) from.device.links.push_back(std::move(*link));
    }
  }
}

}  // namespace

Inventory merge(const Capture& capture, Sources sources) {
  Draft draft{{.report_id = capture.report_id, .collected_at = capture.collected_at}};
  auto& [inventory, records] = draft;
  for (const Answer& answer : capture.answers) inventory.probes.push_back(answer.probe);
  for (const Source& source : sources) {
    if (source.merge != nullptr) source.merge(capture, draft);
  }
  for (Record& record : records) {
    Device& device = record.device;
    fill(device.name, record.database_name);
    if (inventory.node.wsl == true && device.type == DeviceType::gpu)
      device.virtualization = "paravirtual";
    Standing standing = presence_of(inventory, record);
    device.presence = standing.presence;
    device.presence_detail = std::move(standing.detail);
  }
  std::ranges::stable_sort(records, {}, [](const Record& record) {
    const auto& pci = record.device.pci;
    return std::tuple(!pci, pci ? pci->address : PciAddress{}, record.device.type);
  });
  assign_ids(records);
  link_gpus(records);
  for (Record& record : records) inventory.devices.push_back(std::move(record.device));
  for (const Source& source : sources) {
    if (source.finish != nullptr) source.finish(capture, inventory);
  }
  return std::move(inventory);
}

}  // namespace gpuinv
