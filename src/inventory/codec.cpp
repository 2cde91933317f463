#include "inventory/codec.h"

namespace gpuinv {

OpenClValue decode_opencl_value(const Json& json) {
  const auto is_list_of = [&](auto predicate) {
    return json.is_array() && std::all_of(json.begin(), json.end(), std::mem_fn(predicate));
  };
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_unsigned()) return json.get<std::uint64_t>();
  if (json.is_string()) return json.get<std::string>();
  if (is_list_of(&Json::is_string)) return json.get<std::vector<std::string>>();
  if (is_list_of(&Json::is_number_unsigned)) return json.get<std::vector<std::uint64_t>>();
  return {};
}

void rethrow_under(std::string_view key) {
  try {
    throw;
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("{}: {}", key, one_line(cause.substr(cause.find("] ") + 2)));
  } catch (const Error& error) {
    throw Error("{}: {}", key, error.what());
  }
}

}  // namespace gpuinv
