#pragma once

#include "base/find.h"
#include "inventory/field.h"

// NVML's answers that gpuinv only records. A row is all that one takes: the probe, the schema,
// `show`, the ABI test and the fake driver each expand this list.
//
// NUMBER and TEXT name the CALL of nvmlDeviceGetCALL, and FIELD the ID of NVML_FI_DEV_ID.
// clang-format off
#define GPUINV_NVML_PROPERTIES(NUMBER, TEXT, FIELD) \
  NUMBER(MemoryBusWidth, "memory_bus_width_bits", "Memory bus width (bits)", {}) \
  NUMBER(PowerManagementDefaultLimit, "default_power_limit_milliwatts", "Default power limit (mW)", {}) \
  NUMBER(PowerManagementLimit, "chosen_power_limit_milliwatts", "Chosen power limit (mW)", {}) \
  NUMBER(PerformanceState, "performance_state", "Performance state (0 is the fastest)", kMoves) \
  TEXT(InforomImageVersion, "inforom_version", "InfoROM version", {}) \
  FIELD(TOTAL_ENERGY_CONSUMPTION, 83, "energy_millijoules", "Energy since the driver started (mJ)", kMoves)
// clang-format on

namespace gpuinv {

struct NvmlProperty {
  std::string_view name;  // The key in the inventory.
  std::string_view label;
  Rule rule;
  bool is_text = false;
  const char* function = nullptr;  // Null for a property that is read by its field id.
  unsigned field = 0;
};

#define NUMBER(Call, name, label, rule) {name, label, rule, false, "nvmlDeviceGet" #Call},
#define TEXT(Call, name, label, rule) {name, label, rule, true, "nvmlDeviceGet" #Call},
#define FIELD(ID, number, name, label, rule) {name, label, rule, false, nullptr, number},
inline constexpr NvmlProperty kNvmlProperties[] = {GPUINV_NVML_PROPERTIES(NUMBER, TEXT, FIELD)};
#undef NUMBER
#undef TEXT
#undef FIELD

inline Rule rule_of_nvml_property(std::string_view name) {
  const NvmlProperty* row = find_by(kNvmlProperties, &NvmlProperty::name, name);
  return row != nullptr ? row->rule : Rule{};
}

}  // namespace gpuinv
