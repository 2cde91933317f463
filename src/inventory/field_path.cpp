#include "inventory/field_path.h"

#include <nlohmann/json.hpp>

#include "base/find.h"
#include "base/text.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

using Steps = std::vector<std::string>;

struct ShortName {
  std::string_view name;
  std::string_view path;  // Empty for a column that is computed.
};

constexpr ShortName kShortNames[] = {
    {"host", "node.hostname"},
    {"index", ""},
    {"model", "devices.name"},
    {"address", "devices.pci.address"},
    {"slot", "devices.pci.slot"},
    {"numa", "devices.pci.numa_node"},
    {"minor", "devices.nvidia.minor_number"},
    {"driver", ""},
    {"memory", "devices.memory_bytes"},
    {"memory_used", "devices.readings.memory_used_bytes"},
    {"compute_capability", "devices.nvidia.compute_capability"},
    {"ecc", "devices.ecc.enabled"},
    {"mig", "devices.nvidia.mig.enabled"},
    {"temperature", "devices.readings.temperature_celsius"},
    {"power", "devices.readings.power_watts"},
    {"power_limit", "devices.power_limit_watts"},
    {"utilization", "devices.readings.utilization_percent"},
};

struct PathNeeds {
  std::string_view paths;  // Each with all that is below it.
  Needs needs;
};

constexpr Needs kOfDrivers = need::kHealth | need::kDetails;

// The first row that fits counts. A path that no row fits may need any source.
constexpr PathNeeds kPathNeeds[] = {
    {"node schema_version generator report_id collected_at other_pci_devices", {}},
    {"devices.id devices.uuid devices.name devices.type devices.vendor devices.pci.address "
     "devices.pci.vendor_id devices.pci.device_id devices.pci.slot devices.pci.numa_node "
     "devices.pci.local_cpus devices.pci.driver devices.nvidia.index devices.nvidia.minor_number "
     "devices.device_files software.nvidia_driver software.amdgpu_driver",
     need::kIdentity},
    {"devices.serial devices.vbios devices.memory_bytes devices.architecture devices.partitions "
     "devices.links devices.nvidia.mig devices.nvidia.compute_capability devices.ecc",
     need::kHealth},
    {"devices.nvidia.inforom_valid", kOfDrivers | need::kAudit},
    {"devices.readings devices.power_limit_watts devices.heat_limits devices.pci devices.nvidia "
     "devices.amd devices.part_number devices.virtualization faults",
     kOfDrivers},
    {"devices.cuda", need::kHealth | need::kRuntime},
    {"devices.opencl opencl_platforms", need::kHealth | need::kOpenCl},
    {"devices.state devices.state_reason devices.set_aside findings ignored_findings",
     need::kVerdict},
};

const Json& parsed_schema() {
  static const Json kSchema = parse_json(schema_text());
  return kSchema;
}

const Json* resolved(const Json* rule) {
  if (!rule->contains("$ref")) return rule;
  return &parsed_schema().at(Json::json_pointer(rule->at("$ref").get<std::string>().substr(1)));
}

// How many of the steps lead somewhere in the schema, and the names that could stand next.
std::pair<std::size_t, Steps> follow_schema(const Steps& steps) {
  const Json* rule = &parsed_schema();
  std::size_t taken = 0;
  for (bool in_list = false; taken < steps.size(); ++taken) {
    const std::string& step = steps[taken];
    if (std::exchange(in_list, false) && parse_number<std::size_t>(step)) continue;
    if (rule->contains("properties") && rule->at("properties").contains(step)) {
      rule = resolved(&rule->at("properties").at(step));
    } else if (rule->contains("additionalProperties") && !rule->contains("properties")) {
      return {steps.size(), {}};  // A label, whose name may have dots.
    } else {
      break;
    }
    in_list = rule->contains("items") && !(taken == 0 && step == "devices");
    if (rule->contains("items")) rule = resolved(&rule->at("items"));
  }
  Steps names;
  if (rule->contains("properties")) {
    for (const auto& member : rule->at("properties").items()) names.push_back(member.key());
  }
  return {taken, names};
}

bool is_below(const std::string& path, std::string_view paths) {
  return std::ranges::any_of(split(paths, " "), [&](const std::string& start) {
    return path == start || path.starts_with(start + '.');
  });
}

[[noreturn]] void refuse_field(const std::string& name, const std::vector<Steps>& readings) {
  for (const Steps& steps : readings) {
    const auto [taken, names] = follow_schema(steps);
    const std::size_t implied = steps.size() - split(name, ".").size();
    if (taken <= implied || taken == steps.size()) continue;
    const std::string known = join(
        {steps.begin() + static_cast<int>(implied), steps.begin() + static_cast<int>(taken)}, ".");
    if (names.empty())
      throw Error("there is no field '{}': {} has no parts", one_line(name), known);
    throw Error("there is no field '{}'{}; {} has {}", one_line(name),
                did_you_mean(steps[taken], names), known, join(names, ", "));
  }
  Steps names = as_texts(kShortNames, &ShortName::name);
  for (const Steps& root : {Steps{"devices"}, Steps{}, Steps{"node"}}) {
    for (const std::string& key : follow_schema(root).second) {
      if (key != "devices" && !contains(names, key)) names.push_back(key);
    }
  }
  throw Error(
      "there is no field '{}'{}; there are {}, and the paths below them, such as pci.address",
      one_line(name), did_you_mean(name.substr(0, name.find('.')), names), join(names, ", "));
}

Json value_at(const Json& json, std::span<const std::string> steps) {
  if (steps.empty()) return json;
  if (json.is_array()) {
    if (const auto position = parse_number<std::size_t>(steps.front())) {
      return *position < json.size() ? value_at(json[*position], steps.subspan(1)) : Json();
    }
    Json list = Json::array();
    for (const Json& item : json) list.push_back(value_at(item, steps));
    return list;
  }
  if (const auto whole = json.find(join({steps.begin(), steps.end()}, ".")); whole != json.end()) {
    return *whole;
  }
  const auto member = json.find(steps.front());
  return member != json.end() ? value_at(*member, steps.subspan(1)) : Json();
}

}  // namespace

FieldPath::FieldPath(std::string name) : name_(std::move(name)) {
  if (const ShortName* row = find_by(kShortNames, &ShortName::name, name_)) {
    steps_ = split(row->path, ".");
    return;
  }
  const std::vector<Steps> readings{split("devices." + name_, "."), split(name_, "."),
                                    split("node." + name_, ".")};
  for (const Steps& steps : readings) {
    if (readings[1].empty() || name_ == "devices" || follow_schema(steps).first < steps.size())
      continue;
    steps_ = steps;
    return;
  }
  refuse_field(name_, readings);
}

Needs FieldPath::needs() const {
  if (steps_.empty()) return need::kIdentity;
  const std::string path = join(steps_, ".");
  for (const PathNeeds& row : kPathNeeds) {
    if (is_below(path, row.paths)) return row.needs;
  }
  return need::kAll;
}

Json FieldPath::value(const Document& document, std::size_t position) const {
  if (name_ == "index") return position;
  if (name_ == "driver") {
    const Inventory& inventory = document.inventory;
    const OptionalText version = driver_version_of(inventory.software, inventory.devices[position]);
    return version ? Json(*version) : Json();
  }
  if (steps_.front() != "devices") return value_at(*document.json, steps_);
  return value_at(document.json->at("devices").at(position), std::span(steps_).subspan(1));
}

}  // namespace gpuinv
