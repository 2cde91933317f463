#include "sources/merge.h"

#include <fmt/core.h>

#include "base/find.h"
#include "base/text.h"
#include "inventory/opencl_properties.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "scan/vendor_values.h"
#include "sources/opencl/source.h"

namespace gpuinv {
namespace {

OptionalText text_in(const OpenClView& view, std::string_view name) {
  return property<std::string>(view.properties, name);
}

template <class Number>
std::optional<Number> positive_in(const OpenClView& view, std::string_view name) {
  return positive<Number>(property<std::uint64_t>(view.properties, name));
}

// Intel's FPGA emulator calls itself an accelerator, but is the CPU.
bool is_emulator(const OpenClView& view) {
  return text_in(view, "name").value_or("").find("Emulation Device") != std::string::npos;
}

DeviceType type_of(const OpenClView& view) {
  if (lists(view.properties, "type", "gpu")) return DeviceType::gpu;
  if (lists(view.properties, "type", "cpu") || is_emulator(view)) return DeviceType::cpu;
  return DeviceType::accelerator;
}

// For a CPU, the vendor id is often that of whoever wrote the ICD.
OptionalText maker_of(const OpenClView& view) {
  const std::string text = to_lower(text_in(view, "vendor").value_or(""));
  if (text == "genuineintel") return "intel";
  if (text == "authenticamd") return "amd";
  const OptionalText known =
      vendor_name(fmt::format("{:04x}", positive_in<int>(view, "vendor_id").value_or(0)));
  return known ? known : driver_text(text);
}

// AMD's device name is only the instruction set, and its board name may be "Device 6860".
OptionalText product_name_in(const OpenClView& view) {
  const OptionalText board = text_in(view, "board_name_amd");
  return board && !board->starts_with("Device ") ? board : text_in(view, "name");
}

// Only NVIDIA's UUID identifies the chip. Others come from the PCI address, or are all the same.
OptionalText asset_uuid_in(const OpenClView& view) {
  const OptionalText uuid = text_in(view, "uuid_khr");
  return uuid && maker_of(view) == "nvidia" ? OptionalText("GPU-" + *uuid) : std::nullopt;
}

std::optional<PciAddress> full_address_in(const OpenClView& view) {
  const auto address = parse_pci_address(text_in(view, "pci_bus_info_khr").value_or(""));
  return address == PciAddress{} ? std::nullopt : address;
}

// Whether the address agrees with as much of it as the view knows; unknown if that is nothing.
// The function is left out, since a partition has its number there.
std::optional<bool> is_at(const OpenClView& view, const PciAddress& address) {
  if (const auto full = full_address_in(view)) {
    return full->domain == address.domain && full->bus == address.bus &&
           full->device == address.device;
  }
  if (const auto amd = parse_pci_address("0:" + text_in(view, "topology_amd").value_or(""))) {
    return amd->bus == address.bus && amd->device == address.device;
  }
  const auto number = [&](const char* name) {
    return property<std::uint64_t>(view.properties, name);
  };
  if (!number("pci_bus_id_nv")) return std::nullopt;
  // The slot is the device number from driver 580, and device * 8 + function in other reports.
  const auto slot = number("pci_slot_id_nv").value_or(address.device);
  return number("pci_bus_id_nv") == address.bus &&
         number("pci_domain_id_nv").value_or(address.domain) == address.domain &&
         (slot == address.device || slot / 8 == address.device);
}

struct Match {
  std::vector<Record*> candidates;
  const char* by;
};

Match match_view(const OpenClView& view, Records& records) {
  const auto all = [&](auto passes) {
    std::vector<Record*> found;
    for (Record& record : records) {
      if (passes(record.device)) found.push_back(&record);
    }
    return found;
  };
  if (type_of(view) == DeviceType::cpu) {
    return {all([](const Device& device) { return device.type == DeviceType::cpu; }), "inferred"};
  }
  if (Record* exact = find_at(records, full_address_in(view))) return {{exact}, "pci_address"};
  const OptionalText uuid = asset_uuid_in(view);
  const auto by_uuid = all([&](const Device& device) {
    return uuid && (device.uuid == uuid ||
                    find_by(device.partitions, &Partition::id, "MIG" + uuid->substr(3)) != nullptr);
  });
  if (by_uuid.size() == 1) return {by_uuid, "uuid"};
  const OptionalText vendor = maker_of(view);
  if (is_at(view, {}).has_value()) {
    return {all([&](const Device& device) {
              return device.vendor == vendor && device.pci &&
                     is_at(view, device.pci->address) == true;
            }),
            "pci_address"};
  }
  return {
      all([&](const Device& device) {
        const bool in_use = !device.pci || !device.pci->class_code ||
                            device.pci->driver.value_or("vfio-pci") != "vfio-pci";
        const bool only_opencl =
            !device.pci && !device.cuda && !device.nvidia && !device.opencl.empty();
        return device.vendor == vendor && device.type == type_of(view) && in_use &&
               find_by(device.opencl, &OpenClView::platform, view.platform) == nullptr &&
               (!only_opencl || text_in(device.opencl.front(), "name") == text_in(view, "name"));
      }),
      "inferred"};
}

void describe_from_opencl(const OpenClView& view, Device& device) {
  // A view of a partition has the partition's values.
  if (is_partitioned(device) || is_emulator(view)) return;
  fill(device.vendor, maker_of(view));
  fill(device.name, product_name_in(view));
  fill(device.uuid, asset_uuid_in(view));
  fill(device.memory_bytes, positive_in<Bytes>(view, "global_mem_size"));
  fill(device.compute_units, positive_in<int>(view, "max_compute_units"));
  fill(device.max_clock_mhz, positive_in<int>(view, "max_clock_frequency"));
  const auto unified = property<bool>(view.properties, "host_unified_memory");
  fill(device.memory_shared_with_host, device.type == DeviceType::cpu ? true : unified);
  if (device.type == DeviceType::gpu) fill(device.integrated, unified);
}

// What the loader shows is what applications see. Where it broke, each ICD speaks for itself.
std::vector<const OpenClPlatformReport*> platforms_in(const std::vector<const Answer*>& answers) {
  std::vector<const OpenClPlatformReport*> platforms;
  for (const Answer* answer : answers) {
    const bool loader_speaks =
        answers.front()->probe.status == ProbeStatus::ok || answers.size() == 1;
    if (loader_speaks != (answer == answers.front())) continue;
    for (const auto& platform : answer->as<OpenClReport>().platforms)
      platforms.push_back(&platform);
  }
  return platforms;
}

}  // namespace

void merge_opencl(const Capture& capture, Draft& draft) {
  auto& [inventory, records] = draft;
  for (const OpenClPlatformReport* report : platforms_in(capture.answers_of(kOpenClProbe))) {
    for (OpenClView view : report->devices) {
      view.platform = static_cast<int>(inventory.opencl_platforms.size());
      const Match match = match_view(view, records);
      if (match.candidates.size() > 1) {
        inventory.unmatched_opencl_views.push_back(std::move(view));
        continue;
      }
      if (match.candidates.empty()) {
        Device& fresh = records.emplace_back(Record{{.type = type_of(view)}}).device;
        if (const auto address = full_address_in(view); address && fresh.type != DeviceType::cpu) {
          fresh.pci = Pci{.address = *address};
        }
      } else {
        view.matched_by = match.by;
      }
      Device& device =
          (match.candidates.empty() ? records.back() : *match.candidates.front()).device;
      describe_from_opencl(view, device);
      device.opencl.push_back(std::move(view));
    }
    inventory.opencl_platforms.push_back(report->platform);
  }
}

}  // namespace gpuinv
