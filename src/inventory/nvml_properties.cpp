#include "inventory/nvml_properties.h"

#include "base/find.h"

namespace gpuinv {
namespace {

#define NUMBER(Call, name, label, rule) {name, label, rule, false, "nvmlDeviceGet" #Call},
#define TEXT(Call, name, label, rule) {name, label, rule, true, "nvmlDeviceGet" #Call},
#define FIELD(ID, number, name, label, rule) {name, label, rule, false, nullptr, number},
constexpr NvmlProperty kNvmlProperties[] = {GPUINV_NVML_PROPERTIES(NUMBER, TEXT, FIELD)};
#undef NUMBER
#undef TEXT
#undef FIELD

}  // namespace

std::span<const NvmlProperty> nvml_properties() { return kNvmlProperties; }

Rule rule_of_nvml_property(std::string_view name) {
  const NvmlProperty* row = find_by(kNvmlProperties, &NvmlProperty::name, name);
  return row != nullptr ? row->rule : Rule{};
}

}  // namespace gpuinv
