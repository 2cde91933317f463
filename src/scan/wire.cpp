#include "scan/wire.h"

#include "inventory/codec.h"
#include "scan/report_fields.h"

namespace gpuinv {

template <class Report>
std::string encode_answer(const Answer<Report>& answer) {
  return encode(answer).dump(-1, ' ', false, Json::error_handler_t::replace);
}

template <class Report>
Answer<Report> decode_answer(std::string_view text) {
  return decode_as<Answer<Report>>(parse_json(text), "report");
}

#define GPUINV_INSTANTIATE(Report)                           \
  template std::string encode_answer(const Answer<Report>&); \
  template Answer<Report> decode_answer(std::string_view)
GPUINV_INSTANTIATE(HostReport);
GPUINV_INSTANTIATE(PciReport);
GPUINV_INSTANTIATE(KfdReport);
GPUINV_INSTANTIATE(NvmlReport);
GPUINV_INSTANTIATE(CudaReport);
GPUINV_INSTANTIATE(OpenClReport);
#undef GPUINV_INSTANTIATE

}  // namespace gpuinv
