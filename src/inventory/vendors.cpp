#include "inventory/vendors.h"

namespace gpuinv {

OptionalText vendor_name(const OptionalText& vendor_id) {
  constexpr std::pair<std::string_view, std::string_view> kVendors[] = {
      {"1002", "amd"},       {"1022", "amd"},    {"106b", "apple"},       {"10de", "nvidia"},
      {"10ee", "xilinx"},    {"1172", "altera"}, {"13b5", "arm"},         {"17cb", "qualcomm"},
      {"19e5", "huawei"},    {"1ae0", "google"}, {"1bcf", "nec"},         {"1d0f", "amazon"},
      {"1d95", "graphcore"}, {"1da3", "habana"}, {"1e52", "tenstorrent"}, {"1e60", "hailo"},
      {"5143", "qualcomm"},  {"8086", "intel"}};
  for (const auto& [id, name] : kVendors) {
    if (vendor_id == id) return OptionalText(name);
  }
  return std::nullopt;
}

}  // namespace gpuinv
