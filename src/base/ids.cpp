#include "base/ids.h"

#include <sys/random.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace gpuinv {

std::string format_uuid(std::span<const unsigned char, 16> bytes) {
  std::string text = to_hex(bytes);
  for (const std::size_t position : {20, 16, 12, 8}) text.insert(position, 1, '-');
  return text;
}

std::string random_uuid() {
  std::array<unsigned char, 16> bytes{};
  if (getentropy(bytes.data(), bytes.size()) != 0) throw Error("the kernel gave no random bytes");
  bytes[6] = 0x40 | (bytes[6] & 0x0f);  // Version 4.
  bytes[8] = 0x80 | (bytes[8] & 0x3f);  // The RFC 4122 variant.
  return format_uuid(bytes);
}

std::string hash_text(std::string_view text) {
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace gpuinv
