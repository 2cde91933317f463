// Where a field has several names, the text's come first. Drivers have renamed many in both forms.

#include <cmath>

#include "base/find.h"
#include "inventory/nvml_properties.h"
#include "scan/vendor_values.h"
#include "sources/dumps/smi.h"
#include "sources/kernel_log/reading.h"
#include "sources/nvidia/nvml_abi.h"
#include "sources/nvidia/reports.h"

namespace gpuinv {
namespace {

constexpr std::string_view kSmiReasons = "clocks_event_reasons|clocks_throttle_reasons";

std::optional<Bytes> smi_bytes(const SmiEntry& entry) {
  const auto size = entry.count("MiB");
  return size ? std::optional(*size * kMiB) : std::nullopt;
}

Mode smi_mode(const SmiEntry& mode) {
  return {mode["current|current_ecc|current_mig"].flag(),
          mode["pending|pending_ecc|pending_mig"].flag()};
}

void read_smi_identity(const SmiEntry& gpu, Device& device) {
  Nvidia& nvidia = *device.nvidia;
  device.name = gpu["product_name"].text();
  device.uuid = gpu["gpu_uuid|uuid"].text();
  device.serial = as_serial(gpu["serial_number|serial"].text());
  device.part_number = gpu["board_part_number"].text();
  device.vbios = gpu["vbios_version"].text();
  if (const OptionalText name = gpu["product_architecture"].text())
    device.architecture = name->substr(0, name->find(' '));  // "Ada Lovelace".
  device.memory_bytes = positive<Bytes>(smi_bytes(gpu["fb_memory_usage"]["total"]));
  take_minor_number(gpu["minor_number"].count(), device);
  const SmiEntry platform = gpu["platform_info|platformInfo"];
  nvidia.module_id = (gpu + platform)["module_id|gpu_module_id"].count();
  if (const OptionalText serial = platform["chassis_serial_number"].text()) {
    device.location = {serial, platform["slot_number"].count(), platform["tray_index"].count(),
                       nvidia.module_id};
  }
}

void read_smi_pci(const SmiEntry& entry, Device& device) {
  const auto both_ids = [&](std::string_view names) {
    const std::string_view digits = entry[names].printed().substr(0, 10);
    const bool is_whole = digits.size() == (digits.starts_with("0x") ? 10 : 8);
    return is_whole ? parse_number<unsigned>(digits.substr(digits.size() - 8), 16) : std::nullopt;
  };
  Pci& pci = *device.pci;
  if (const auto ids = both_ids("*device_id"); ids > 0U)
    take_pci_ids(*ids, both_ids("*sub_system_id"), pci);
  const SmiEntry link = entry["*gpu_link_info"];
  const SmiEntry width = link["link_width|link_widths"];
  const SmiEntry generation = link["pcie_generation|pcie_gen"];
  pci.link.width = positive<int>(width["current|current_link_width"].count("x"));
  pci.link.max_width = positive<int>(width["max|max_link_width"].count("x"));
  pci.link.card_max_generation =
      positive<int>(generation["device_max|max_device_link_gen"].count());
  device.readings.pcie_generation = positive<int>(generation["current|current_link_gen"].count());
  device.readings.pcie_replays = entry["replays_since_reset|replay_counter"].number();
}

void read_smi_settings(const SmiEntry& gpu, Device& device) {
  constexpr std::pair<std::string_view, const char*> kVirtualization[] = {
      {"none", "none"},
      {"pass-through", "passthrough"},
      {"vgpu", "vgpu"},
      {"host_vgpu", "vgpu_host"},
      {"host_vsga", "vgpu_host"}};
  Nvidia& nvidia = *device.nvidia;
  device.ecc = smi_mode(gpu["ecc_mode"]);
  nvidia.mig = smi_mode(gpu["mig_mode"]);
  if (nvidia.mig.enabled || gpu["mig_mode"]["current|current_mig"].printed() == "N/A")
    nvidia.mig_capable = nvidia.mig.enabled.has_value();
  nvidia.persistence_mode = gpu["persistence_mode"].flag();
  nvidia.compute_mode = gpu["compute_mode"].word();
  const OptionalText mode = gpu["gpu_virtualization_mode"]["virtualization_mode"].word();
  for (const auto& [theirs, ours] : kVirtualization) {
    if (mode == theirs) device.virtualization = ours;
  }
  const SmiEntry licence = gpu["*licensed_product"]["license_status"];
  if (device.virtualization == "vgpu" && licence.printed().starts_with("Licensed"))
    nvidia.vgpu_licence = "licensed";
  if (device.virtualization == "vgpu" && licence.printed().starts_with("Unlicensed"))
    nvidia.vgpu_licence = "unlicensed";
}

// A dump tells neither an instance's UUID nor its profile.
void read_smi_instances(const SmiEntry& gpu, Device& device) {
  const SmiEntry modes = gpu["mig_mode"];
  if (!modes.is_there() || !device.pci) return;
  const SmiEntry newest{{modes.nodes.back().parent()}};
  for (const pugi::xml_node& node : (newest + newest["mig_devices"])["mig_device"].nodes) {
    refuse_too_many_gpus(device.partitions.size());
    const SmiEntry instance{{node}};
    const SmiEntry shared = instance["device_attributes"]["shared"];
    device.partitions.push_back(
        {.id = fmt::format("mig-{}-{}", to_string(device.pci->address), device.partitions.size()),
         .kind = PartitionKind::mig,
         .memory_bytes = smi_bytes(instance["*fb_memory_usage"]["total"]),
         .compute_units = shared["multiprocessor_count"].count(),
         .mig = MigInstance{.gpu_instance = instance["gpu_instance_id"].count(),
                            .compute_instance = instance["compute_instance_id"].count(),
                            .copy_engines = shared["copy_engine_count"].count(),
                            .decoders = shared["decoder_count"].count(),
                            .encoders = shared["encoder_count"].count(),
                            .jpeg_engines = shared["jpg_count"].count(),
                            .optical_flow_engines = shared["ofa_count"].count()}});
  }
}

// GPUs before Turing count single-bit and double-bit errors, and later ones those of SRAM and DRAM.
std::optional<std::int64_t> smi_ecc_errors(const SmiEntry& counts, bool are_corrected) {
  std::optional<std::int64_t> sum =
      counts[are_corrected ? "single_bit" : "double_bit"]["total"].number();
  for (const char* part :
       {"dram_{}", "sram_{}", "sram_{}_parity", "sram_{0}_sec-ded|sram_{0}_secded"}) {
    const auto name =
        fmt::format(fmt::runtime(part), are_corrected ? "correctable" : "uncorrectable");
    if (const std::optional<std::int64_t> count = counts[name].number())
      sum = sum.value_or(0) + *count;
  }
  return sum;
}

void read_smi_memory_health(const SmiEntry& gpu, Readings& readings, MemoryRepair& repair) {
  const SmiEntry ecc = gpu["ecc_errors"];
  readings.corrected_errors = smi_ecc_errors(ecc["volatile"], true);
  readings.uncorrected_errors = smi_ecc_errors(ecc["volatile"], false);
  readings.lifetime_corrected_errors = smi_ecc_errors(ecc["aggregate"], true);
  readings.lifetime_uncorrected_errors = smi_ecc_errors(ecc["aggregate"], false);
  repair.sram_threshold_exceeded = ecc["aggregate"]["sram_threshold_exceeded"].flag();
  repair.channel_repair_pending = ecc["channel_repair_pending"].flag();
  repair.tpc_repair_pending = ecc["tpc_repair_pending"].flag();
  repair.unrepairable = ecc["unrepairable_memory"].flag();
  const SmiEntry rows = gpu["remapped_rows"];
  repair.rows_remapped_for_corrected = rows["correctable_error|remapped_row_corr"].count();
  repair.rows_remapped_for_uncorrected = rows["uncorrectable_error|remapped_row_unc"].count();
  repair.row_remap_pending = rows["pending|remapped_row_pending"].flag();
  repair.row_remap_failed = rows["remapping_failure_occurred|remapped_row_failure"].flag();
  repair.banks_without_spare_row = rows["*_histogram"]["*none"].count("bank(s)");
  const SmiEntry pages = gpu["retired_pages"];
  repair.pages_retired_for_corrected =
      (pages["single_bit_ecc"] + pages["*single_bit_retirement"]["retired_count"]).count();
  repair.pages_retired_for_uncorrected =
      (pages["double_bit_ecc"] + pages["double_bit_retirement"]["retired_count"]).count();
  repair.page_retirement_pending =
      std::max(pages["pending|*_blacklist"].flag(), pages["pending_retirement"].flag());
}

std::optional<RecoveryAction> smi_recovery_action(const SmiEntry& gpu) {
  using enum RecoveryAction;
  if (const OptionalText word = gpu["gpu_recovery_action"].word()) {
    if (const auto action = parse_enum<RecoveryAction>(*word)) return action;
    if (word->find("imex") != std::string::npos) return recover_imex;
    return word->ends_with("reset") ? reset : word->ends_with("reboot") ? reboot : unrecognised;
  }
  const SmiEntry status = gpu["gpu_reset_status"];
  const auto is_required = status["reset_required"].flag();
  if (!is_required) return std::nullopt;
  if (*is_required) return reset;
  return status["drain_and_reset_recommended"].flag() == true ? drain_and_reset : none;
}

void read_smi_sensors(const SmiEntry& gpu, Device& device) {
  // In the order of Slowdown.
  constexpr std::string_view kReasons[] = {"*idle",
                                           "*applications_clocks_setting",
                                           "*sw_power_cap",
                                           "*hw_slowdown",
                                           "*sync_boost",
                                           "*sw_thermal_slowdown",
                                           "*hw_thermal_slowdown",
                                           "*hw_power_brake_slowdown",
                                           "display_clock_setting|*display_clocks_setting"};
  Readings& readings = device.readings;
  const SmiEntry reasons = gpu[kSmiReasons] + gpu[kSmiReasons]["hw_slowdown"];
  for (std::size_t bit = 0; bit < std::size(kReasons); ++bit) {
    const auto is_active = reasons[kReasons[bit]].flag();
    if (is_active) made(readings.slowdown);
    if (is_active == true) readings.slowdown->push_back(static_cast<Slowdown>(bit));
  }
  const SmiEntry heat = gpu["temperature"];
  const auto limit = [&](std::string_view names) { return as_heat_limit(heat[names].count("C")); };
  readings.temperature_celsius = heat["gpu_current_temp|gpu_temp"].count("C");
  readings.memory_temperature_celsius =
      positive<int>(heat["memory_current_temp|memory_temp"].count("C"));
  device.heat_limits = {limit("gpu_max_operating_temp|gpu_temp_max_gpu_threshold"),
                        limit("gpu_slowdown_temp|gpu_temp_slow_threshold"),
                        limit("gpu_shutdown_temp|gpu_temp_max_threshold"),
                        limit("memory_max_operating_temp|gpu_temp_max_mem_threshold")};
  readings.fan_percent = gpu["fan_speed"].count("%");
  readings.utilization_percent = gpu["utilization"]["gpu|gpu_util"].count("%");
  readings.memory_used_bytes = smi_bytes(gpu["fb_memory_usage"]["used"]);
  readings.clock_mhz = positive<int>(gpu["clocks"]["graphics|graphics_clock"].count("MHz"));
  readings.memory_clock_mhz = positive<int>(gpu["clocks"]["memory|mem_clock"].count("MHz"));
  device.max_clock_mhz = positive<int>(gpu["max_clocks"]["graphics|graphics_clock"].count("MHz"));
  device.max_memory_clock_mhz = positive<int>(gpu["max_clocks"]["memory|mem_clock"].count("MHz"));
}

SmiEntry smi_power(const SmiEntry& gpu) {
  const SmiEntry power = gpu["gpu_power_readings|power_readings"];
  return power + power["gpu_ceiling_power_limit"];
}

void read_smi_power_and_properties(const SmiEntry& gpu, Device& device) {
  const SmiEntry power = smi_power(gpu);
  device.readings.power_watts = power["power_draw|average_power_draw"].number("W");
  fill(device.readings.power_watts,
       power["instantaneous_power_draw|instant_power_draw"].number("W"));
  device.power_limit_watts = power["current_power_limit|enforced_power_limit"].number("W");
  NvmlProperties& properties = device.nvidia->properties;
  for (const NvmlProperty& row : kNvmlProperties) properties[std::string(row.name)] = {};
  const auto take_limit = [&](const char* ours, std::string_view names) {
    if (const auto watts = power[names].number("W"))
      properties[ours] = static_cast<std::uint64_t>(std::llround(*watts * 1000));
  };
  take_limit("default_power_limit_milliwatts", "default_power_limit");
  take_limit("chosen_power_limit_milliwatts", "requested_power_limit|power_limit");
  if (const OptionalText version = gpu["inforom_version"]["image_version|img_version"].text())
    properties["inforom_version"] = *version;
  if (std::string_view state = gpu["performance_state"].printed(); take(state, "P")) {
    if (const auto number = parse_number<std::uint8_t>(state))
      properties["performance_state"] = std::uint64_t{*number};
  }
}

FabricAnswer smi_fabric(const SmiEntry& fabric) {
  const SmiEntry health = fabric["health"];
  const OptionalText state = fabric["state"].word();
  const std::string_view status = fabric["status"].printed();
  const std::string cluster = fabric["clusteruuid|clusterUuid"].word().value_or("");
  const bool is_known = state == "not_started" || state == "in_progress" || state == "completed";
  return {.state = is_known ? state : std::nullopt,
          .has_failed = !std::string_view("Success").starts_with(status) && status != "N/A",
          // Without the whole UUID of its cluster, a clique would seem to be another.
          .clique_id = cluster.size() == 36 ? fabric["cliqueid|cliqueId"].number() : std::nullopt,
          .cluster_uuid = cluster,
          .summary = health["summary"].word(),
          .faults = {health["bandwidth"].word() == "degraded",
                     health["route_recovery_in_progress"].flag() == true,
                     health["route_unhealthy"].flag() == true,
                     health["access_timeout_recovery"].flag() == true,
                     health["incorrect_configuration"].word().value_or("none") != "none",
                     health["partition_assigned"].flag() == false}};
}

// An error can stand in place of any value. As in a scan, one "Unknown Error" is no fault.
void read_smi_errors(const SmiEntry& gpu, NvmlGpu& report) {
  const auto says = [](std::string_view value, std::string_view error) {
    take(value, "[");
    return value.starts_with(error);
  };
  const SmiEntry live[] = {gpu["temperature"]["gpu_current_temp|gpu_temp"],
                           smi_power(gpu)["*power_draw"], gpu["ecc_mode"]["current|current_ecc"]};
  const auto fails = [&](const SmiEntry& entry) { return says(entry.printed(), "Unknown Error"); };
  if (std::ranges::none_of(live, [](const SmiEntry& entry) { return entry.text().has_value(); }) &&
      std::ranges::count_if(live, fails) >= 2)
    note_error({nvml::kUnknownError, "Unknown Error"}, report);
  for (const DriverFault& error : {DriverFault{nvml::kNeedsReset, "GPU requires reset"},
                                   DriverFault{nvml::kGpuIsLost, "GPU is lost"}}) {
    const auto is_it = [&](const pugi::xml_node& node) { return says(node.value(), error.text); };
    if (!gpu.nodes.back().find_node(is_it).empty()) note_error(error, report);
  }
}

}  // namespace

NvmlGpu read_smi_gpu(const SmiEntry& gpu) {
  NvmlGpu report{{.nvidia = Nvidia{}}};
  Device& device = report.device;
  if (const auto address = parse_pci_address(gpu.nodes.back().attribute("id").value())) {
    device.pci = Pci{.address = *address};
    read_smi_pci(gpu["pci"], device);
  }
  read_smi_identity(gpu, device);
  read_smi_settings(gpu, device);
  read_smi_instances(gpu, device);
  read_smi_memory_health(gpu, device.readings, device.nvidia->memory_repair);
  read_smi_sensors(gpu, device);
  read_smi_power_and_properties(gpu, device);
  take_fabric(smi_fabric(gpu["fabric"]), *device.nvidia);
  device.nvidia->recovery_action = smi_recovery_action(gpu);
  read_smi_errors(gpu, report);
  return report;
}

std::vector<std::string> parts_missing_from(const SmiEntry& gpu) {
  constexpr std::pair<std::string_view, const char*> kParts[] = {
      {"product_name", "models"},
      {kSmiReasons, "slowdowns"},
      {"ecc_errors", "ECC errors"},
      {"remapped_rows|retired_pages", "memory repairs"},
      {"temperature", "temperatures"}};
  std::vector<std::string> missing;
  for (const auto& [names, part] : kParts) {
    if (!gpu[names].is_there()) missing.emplace_back(part);
  }
  return missing;
}

}  // namespace gpuinv
