#include "sources/dumps/bug_report.h"
#include "sources/dumps/smi.h"
#include "sources/kernel_log/reading.h"
#include "sources/pci/details.h"
#include "sources/pci/place.h"

namespace gpuinv {
namespace {

// What the report's several runs of lspci say of one function.
struct ListedFunction {
  Pci pci;
  OptionalText name;
  LinkEnd link;
  std::optional<int> generation;
  std::optional<int> bus_below;  // Of a bridge.
  bool has_details = false;
  bool reads_all_ones = false;
};

// The ids of "NAME [10de:2230] (rev a1)", and the name before them.
OptionalText take_listed_ids(std::string_view line, OptionalText& vendor, OptionalText& device) {
  const auto at = line.rfind(':');
  if (at == std::string_view::npos || at < 5 || !starts_like(line.substr(at - 5), "[*:*]"))
    return {};
  if (!parse_number<std::uint16_t>(line.substr(at - 4, 4), 16) ||
      !parse_number<std::uint16_t>(line.substr(at + 1, 4), 16))
    return {};
  vendor = line.substr(at - 4, 4);
  device = line.substr(at + 1, 4);
  return driver_text(line.substr(0, at - 5));
}

// "3D controller [0302]: NAME [10de:2330] (rev a1)".
void read_lspci_heading(std::string_view line, ListedFunction& function) {
  Pci& pci = function.pci;
  const auto revision = after_last(line, "(rev ").substr(0, 2);
  function.reads_all_ones = function.reads_all_ones || revision == "ff";
  if (parse_number<std::uint8_t>(revision, 16).value_or(0xff) != 0xff) pci.revision = revision;
  const auto kind = after_last(take_until(line, "]: ").value_or(""), "[");
  if (kind.size() != 4 || !parse_number<std::uint16_t>(kind, 16)) return;
  pci.class_code = std::string(kind) + "00";
  function.name = take_listed_ids(line, pci.vendor_id, pci.device_id);
}

void read_lspci_detail(std::string_view line, ListedFunction& function) {
  Pci& pci = function.pci;
  LinkEnd& link = function.link;
  const auto width = [&] {
    std::string_view rest = after_last(line, "Width x");
    return as_link_width(take_number(rest));
  };
  function.has_details = true;
  if (take(line, "Kernel driver in use: "))
    pci.driver = driver_text(line);
  else if (take(line, "Physical Slot: "))
    pci.slot = driver_text(line);
  else if (take(line, "Subsystem: "))
    take_listed_ids(line, pci.subsystem_vendor_id, pci.subsystem_device_id);
  else if (take_like(line, "Bus: primary=*, secondary="))
    function.bus_below = take_number(line, 16);
  else if (line.starts_with("!!! Unknown header type 7f"))
    function.reads_all_ones = true;
  else if (line.starts_with("LnkCap:")) {
    link.max_width = width();
    link.max_generation = generation_at_speed(after_last(line, "Speed "));
  } else if (line.starts_with("LnkSta:")) {
    link.width = width();
    function.generation = generation_at_speed(after_last(line, "Speed "));
  }
}

using ListedFunctions = std::map<PciAddress, ListedFunction>;

ListedFunctions read_lspci(const BugReport& report) {
  constexpr std::size_t kMostFunctions = 16384;
  ListedFunctions functions;
  for (const BugReport::Section& section : report.sections()) {
    // In a list that was cut, a GPU would seem to have no driver.
    if (section.title.find("lspci -") == std::string_view::npos || &section == report.unfinished())
      continue;
    ListedFunction* function = nullptr;
    for (std::string_view text = section.text; !text.empty();) {
      std::string_view line = take_line(text).substr(0, kKiB);
      if (line.starts_with('\t') || line.starts_with(' ')) {
        if (function != nullptr) read_lspci_detail(trim(line), *function);
      } else if (const auto address =
                     parse_typed_address(std::string(take_until(line, " ").value_or("")))) {
        function = &functions[*address];
        function->pci.address = function->link.address = *address;
        read_lspci_heading(line, *function);
        if (functions.size() > kMostFunctions)
          throw Error("it lists more than the limit of {} PCI functions", kMostFunctions);
      }
    }
  }
  return functions;
}

// The function, and then the bridges above it up to the root port.
std::vector<LinkEnd> chain_above(const ListedFunction& function, const ListedFunctions& all) {
  std::vector<LinkEnd> chain{function.link};
  // A bridge's address is lower than that of anything below it.
  for (auto other = all.rbegin(); other != all.rend(); ++other) {
    const PciAddress below = chain.back().address;
    if (other->first.domain == below.domain && other->first.bus < below.bus &&
        other->second.bus_below == below.bus)
      chain.push_back(other->second.link);
  }
  return chain;
}

void place_listed_gpu(const ListedFunction& listed, const ListedFunctions& all,
                      PciFunction& function) {
  Pci& pci = *function.device.pci;
  const std::vector<LinkEnd> chain = chain_above(listed, all);
  for (std::size_t level = chain.size() - 1; level > 0; --level)
    pci.path.push_back({chain[level].address});
  const PciAddress& top = chain.back().address;
  if (chain.size() > 1) pci.root = fmt::format("{:04x}:{:02x}", top.domain, top.bus);
  function.responding = !listed.reads_all_ones;
  if (listed.reads_all_ones) return;
  take_pcie_links(chain, pci);
  function.device.readings.pcie_generation = listed.generation;
}

bool is_listed_gpu(const ListedFunction& function) {
  return function.pci.vendor_id == "10de" && function.pci.class_code.value_or("").starts_with("03");
}

}  // namespace

PciReport bus_in(const BugReport& report) {
  ListedFunctions all = read_lspci(report);
  // Without lspci, the driver's own folders still show the GPUs that are bound to it.
  for (const BugReport::Section& section : report.sections()) {
    std::string_view rest = after_last(section.title, "/gpus/");
    const auto address = parse_pci_address(take_until(rest, "/information").value_or(""));
    if (!address || all[*address].has_details) continue;
    all[*address] = {
        {.address = *address, .vendor_id = "10de", .class_code = "030000", .driver = "nvidia"}};
  }
  // Older scripts put "./" into the path.
  const std::string_view version = std::max(report.text_of("/proc/driver/nvidia/version"),
                                            report.text_of("/proc/driver/nvidia/./version"));
  PciReport bus{.nvidia_driver = parse_nvidia_version(version.substr(0, kKiB))};
  for (const auto& [address, listed] : all) {
    const bool is_switch = listed.pci.vendor_id == "10de" && listed.pci.class_code == "068000";
    if ((!is_switch && !is_listed_gpu(listed)) || (!listed.has_details && !listed.pci.driver))
      continue;
    // A card has a bus to itself, so any further GPU on that is one of its virtual functions.
    const auto first = all.find({address.domain, address.bus});
    if (first != all.end() && first->first != address && is_listed_gpu(first->second)) continue;
    PciFunction& function = bus.functions.emplace_back(PciFunction{
        .device = {.vendor = "nvidia", .pci = listed.pci}, .database_name = listed.name});
    refuse_too_many_gpus(bus.functions.size());
    if (is_switch) {
      function.role = "nvswitch";
      continue;
    }
    const auto file = [&](const char* name) { return report.lines_of(to_string(address) + name); };
    Pci& pci = *function.device.pci;
    if (listed.has_details)
      place_listed_gpu(listed, all, function);
    else
      pci.class_code.reset();
    pci.numa_node = parse_count<int>(join(file("/numa_node"), ""));
    if (pci.numa_node) pci.local_cpus = driver_text(join(file("/local_cpulist"), ""));
    take_nvidia_information(file("/information"), function.device);
  }
  return bus;
}

}  // namespace gpuinv
