#include "base/text.h"
#include "sources/rdma/details.h"

namespace gpuinv {
namespace {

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

}  // namespace gpuinv
