// The rdma probe. `folder` is an adapter's own under /sys/class.

#include <cstdlib>

#include "base/find.h"
#include "scan/asker.h"
#include "scan/sysfs.h"
#include "sources/pci/place.h"
#include "sources/rdma/source.h"

namespace gpuinv {
namespace {

Path folder_of_port(const Path& folder, const AdapterPort& port) {
  return folder / "ports" / std::to_string(port.port);
}

// "4: ACTIVE".
OptionalText read_state_name(const Path& file) {
  const std::string text = read_text(file).value_or("");
  return driver_text(text.substr(text.find(':') + 1));
}

// "400 Gb/sec (4X NDR)".
std::optional<double> read_port_rate(const Path& file) {
  constexpr double kBeyondBelief = 1e6;
  const double gbps = std::strtod(read_text(file).value_or("").c_str(), nullptr);
  return gbps > 0 && gbps < kBeyondBelief ? std::optional(gbps) : std::nullopt;
}

// Omni-Path calls itself InfiniBand, and EFA has no link layer.
std::optional<AdapterKind> kind_of_adapter(const Path& folder, const Adapter& adapter) {
  const std::string driver = adapter.pci ? adapter.pci->driver.value_or("") : adapter.name;
  if (driver.starts_with("efa")) return AdapterKind::efa;
  if (driver.starts_with("hfi")) return AdapterKind::omni_path;
  if (read_state_name(folder / "node_type") == "RNIC") return AdapterKind::iwarp;
  if (find_by(adapter.ports, &AdapterPort::link_layer, "infiniband") != nullptr)
    return AdapterKind::infiniband;
  if (find_by(adapter.ports, &AdapterPort::link_layer, "ethernet") != nullptr)
    return AdapterKind::roce;
  return std::nullopt;
}

// Takes three bytes of heading and then the value, or nothing if that is cut short.
std::optional<std::string_view> take_vpd_value(std::string_view& bytes, std::size_t length) {
  if (bytes.size() < 3 + length) return std::nullopt;
  const std::string_view value = bytes.substr(3, length);
  bytes.remove_prefix(3 + length);
  return value;
}

std::size_t byte_at(std::string_view bytes, std::size_t at) {
  return static_cast<unsigned char>(bytes[at]);
}

// From what the kernel keeps in memory.
void identify_verbs_adapter(const Path& folder, Adapter& adapter) {
  constexpr std::size_t kMostPorts = 16;  // In switchdev mode, hundreds more stand for guests'.
  adapter.model = read_text(folder / "hca_type");
  adapter.board_id = read_text(folder / "board_id");
  adapter.firmware = read_text(folder / "fw_ver");
  adapter.serial = read_text(folder / "serial");
  const OptionalText guid = read_text(folder / "node_guid");
  if (guid && guid->size() == 19 && guid->find_first_not_of("0:") != std::string::npos)
    adapter.guid = guid;
  for (const int number : numbered_entries(folder / "ports", "")) {
    if (adapter.ports.size() == kMostPorts) break;
    AdapterPort& port = adapter.ports.emplace_back(AdapterPort{number});
    const auto layer =
        to_lower(read_text(folder_of_port(folder, port) / "link_layer").value_or(""));
    if (layer == "infiniband" || layer == "ethernet") port.link_layer = layer;
  }
  adapter.kind = kind_of_adapter(folder, adapter);
}

// This and the counters ask the firmware, which on mlx5 may take a minute to fail.
void read_verbs_ports(const Path& folder, Adapter& adapter) {
  for (AdapterPort& port : adapter.ports) {
    const Path own = folder_of_port(folder, port);
    port.state = parse_enum<PortState>(to_lower(read_state_name(own / "state").value_or("")));
    // A port that is down gives a rate all the same.
    if (port.state > PortState::down) port.gbps = read_port_rate(own / "rate");
    port.physical_state = read_state_name(own / "phys_state");
  }
}

void read_verbs_counters(const Path& folder, Adapter& adapter) {
  constexpr std::string_view kFiles[] = {"counters/link_downed",
                                         "counters/link_error_recovery",
                                         "counters/symbol_error",
                                         "counters/port_rcv_errors",
                                         "counters/local_link_integrity_errors",
                                         "hw_counters/unresponsive_remote_events"};
  for (AdapterPort& port : adapter.ports) {
    for (const Path file : kFiles) {
      const Path path = folder_of_port(folder, port) / file;
      if (!is_there(path)) continue;
      const auto count = read_count<std::int64_t>(path);
      if (!count) break;  // Each refusal can leave a line in the kernel log.
      port.counters.emplace(file.filename().string(), *count);
    }
  }
}

// Of each port: its interface, whether that is up, and how often it has lost its carrier.
void read_netdevs(const Path& folder, Adapter& adapter) {
  const Path netdevs = folder / "device/net";
  for (const std::string& name : list_folder(netdevs)) {
    const Path netdev = netdevs / name;
    const int number = read_count<std::uint16_t>(netdev / "dev_port").value_or(0) + 1;
    AdapterPort* port = find_by(adapter.ports, &AdapterPort::port, number);
    // Partitions' interfaces and guests' representors are listed after the port's own interface.
    if (port == nullptr || port->netdev) continue;
    port->netdev = driver_text(name);
    if (const OptionalText state = read_text(netdev / "operstate"); state && state != "unknown")
      port->netdev_up = state == "up";
    if (const auto count = read_count<std::int64_t>(netdev / "carrier_down_count"))
      port->counters.emplace("carrier_down_count", *count);
  }
}

// This asks the firmware too.
void read_slingshot(const Path& folder, Adapter& adapter) {
  const Path device = folder / "device";
  AdapterPort& port = adapter.ports.front();
  if (const auto link = read_count<int>(device / "properties/link"))
    port.state = link == 0 ? PortState::down : PortState::active;
  // The second generation gives 0.
  if (const auto mbps = read_count<int>(device / "properties/speed"); mbps > 0 && port.is_active())
    port.gbps = *mbps / 1000.0;
  adapter.serial = read_text(device / "fru/serial_number");
  adapter.part_number = read_text(device / "fru/part_number");
  adapter.firmware = read_text(device / "uc/app_version");
}

// Nothing for what is only a share of a card (a virtual function or a subfunction), or software.
std::optional<Adapter> identify_adapter(const Path& folder, bool is_slingshot) {
  const Path device = folder / "device";
  std::error_code error;
  const Path real = std::filesystem::canonical(device, error);
  const auto address = parse_pci_address(real.filename().string());
  const bool is_subfunction = !address && parse_pci_address(real.parent_path().filename().string());
  const OptionalText name = driver_text(folder.filename().string());
  if (!name || is_subfunction || is_there(device / "physfn") || is_there(folder / "parent"))
    return std::nullopt;
  Adapter adapter{.name = *name};
  if (address) {
    adapter.pci = read_pci_identity(device, *address);
    read_pci_path(device, *adapter.pci);
  }
  if (is_slingshot) {
    adapter.kind = AdapterKind::slingshot;
    adapter.ports.emplace_back();
  } else {
    identify_verbs_adapter(folder, adapter);
  }
  return adapter;
}

bool are_on_one_card(const Adapter& one, const Adapter& other) {
  return one.pci && other.pci && is_same_card(one.pci->address, other.pci->address);
}

// HGX B200 and B300 reach their NVSwitches through a ConnectX-7 with four InfiniBand functions.
// No card that takes cables has more than two.
bool looks_like_nvswitch_bridge(const Adapter& adapter, const RdmaReport& report) {
  return std::ranges::count_if(report.functions, [&](const RdmaFunction& other) {
           return are_on_one_card(adapter, other.adapter) &&
                  other.adapter.kind == AdapterKind::infiniband &&
                  other.adapter.pci->device_id == "1021";
         }) >= 4;
}

std::vector<Pci> other_network_functions(const Path& sysroot, const RdmaReport& report) {
  const Path bus = sysroot / "sys/bus/pci/devices";
  std::vector<Pci> functions;
  for (const std::string& name : list_folder(bus)) {
    const auto address = parse_pci_address(name);
    if (!address || !read_hex_id(bus / name / "class").value_or("").starts_with("02")) continue;
    // A bond has one RDMA device for two functions.
    const bool is_listed = std::ranges::any_of(report.functions, [&](const RdmaFunction& one) {
      const auto& pci = one.adapter.pci;
      const bool is_bond = one.adapter.name.find("bond") != std::string::npos;
      return pci && (is_bond ? is_same_card(pci->address, address) : pci->address == *address);
    });
    if (!is_listed && !is_there(bus / name / "physfn"))
      functions.push_back(read_pci_identity(bus / name, *address));
  }
  return functions;
}

bool has_peer_memory(const Path& sysroot) {
  return is_there(sysroot / "sys/module/nvidia_peermem/version") ||
         !list_folder(sysroot / "sys/kernel/mm/memory_peers").empty();
}

void read_vpd(const Path& device, RdmaFunction& function) {
  for (const auto& [keyword, text] : parse_vpd(read_bytes(device / "vpd").value_or(""))) {
    if (keyword == "SN") function.adapter.serial = text;
    if (keyword == "PN") function.adapter.part_number = text;
    if (text.find("SMDL=SW_MNG") != std::string::npos) function.manages_nvswitch = true;
  }
}

void read_ports(const Path& folder, Adapter& adapter) {
  if (adapter.kind == AdapterKind::slingshot) {
    read_slingshot(folder, adapter);
  } else {
    read_verbs_ports(folder, adapter);
    read_verbs_counters(folder, adapter);
  }
  read_netdevs(folder, adapter);
}

}  // namespace

// A resource is a tag and a length of two bytes. A field is two letters and a length of one.
std::map<std::string, std::string> parse_vpd(std::string_view bytes) {
  constexpr std::size_t kLargeResource = 0x80;
  constexpr std::size_t kReadOnlyFields = 0x90;
  std::map<std::string, std::string> keywords;
  while (bytes.size() >= 3 && byte_at(bytes, 0) >= kLargeResource) {
    const bool has_fields = byte_at(bytes, 0) == kReadOnlyFields;
    auto resource = take_vpd_value(bytes, byte_at(bytes, 1) | byte_at(bytes, 2) << 8);
    if (!resource) break;
    while (has_fields && resource->size() >= 3) {
      const std::string keyword(resource->substr(0, 2));
      const auto value = take_vpd_value(*resource, byte_at(*resource, 2));
      if (!value) break;
      if (const auto text = driver_text(*value)) keywords.emplace(keyword, *text);
    }
  }
  return keywords;
}

void probe_rdma(Progress<RdmaReport>& progress, const ProbeContext& context) {
  constexpr std::size_t kMostAdapters = 256;
  RdmaReport& report = progress.report;
  std::vector<Path> folders;
  announce("listing the adapters");
  for (const bool is_slingshot : {false, true}) {
    const Path all = context.sysroot / "sys/class" / (is_slingshot ? "cxi" : "infiniband");
    for (const std::string& name : list_folder(all)) {
      auto adapter = identify_adapter(all / name, is_slingshot);
      if (!adapter) continue;
      if (folders.size() == kMostAdapters)
        throw ProbeStop(ProbeStatus::failed, fmt::format("over {} adapters", kMostAdapters));
      folders.push_back(all / name);
      report.functions.push_back({std::move(*adapter)});
    }
  }
  report.other_network_functions = other_network_functions(context.sysroot, report);
  if (const auto shared = read_text(context.sysroot / "sys/module/ib_core/parameters/netns_mode"))
    report.exclusive_namespaces = shared == "N";
  if (folders.empty()) throw ProbeStop(ProbeStatus::absent, "there is no RDMA adapter");
  report.peer_memory = has_peer_memory(context.sysroot);
  for (RdmaFunction& function : report.functions)
    function.manages_nvswitch = looks_like_nvswitch_bridge(function.adapter, report);
  progress.publish();

  PciSlots slots(context.sysroot);
  PciNames names(context.sysroot);
  for (std::size_t index = 0; index < folders.size(); ++index) {
    RdmaFunction& function = report.functions[index];
    Adapter& adapter = function.adapter;
    if (function.manages_nvswitch) continue;
    announce_device(adapter.pci ? std::optional(adapter.pci->address) : std::nullopt);
    announce("reading the files of " + adapter.name);
    if (auto& pci = adapter.pci) {
      const Path device = folders[index] / "device";
      pci->slot = slots.slot_of(*pci);
      adapter.pcie_generation = read_pcie_links(device, *pci);
      read_redirections(device, *pci);
      if (const OptionalText name = names.name_of(*pci)) adapter.model = name;
      // The card hands its VPD over four bytes at a time.
      if (context.needs.includes(need::kAudit)) read_vpd(device, function);
    }
    if (!function.manages_nvswitch) read_ports(folders[index], adapter);
    for (RdmaFunction& other : report.functions)  // Not all functions have the mark.
      other.manages_nvswitch |=
          function.manages_nvswitch && are_on_one_card(adapter, other.adapter);
    progress.publish(fmt::format("/functions/{}", index), function);
  }
}

}  // namespace gpuinv
