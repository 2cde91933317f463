#pragma once

// Bytes for any struct that has a `fields` list, which are read many times as fast as JSON. They
// hold the members in order and without keys, so any change to such a list is a change of format.
// A number is seven bits a byte, the lowest first. A text is its length and its bytes as they are.

#include "base/enum_names.h"
#include "base/error.h"
#include "inventory/walk.h"

namespace gpuinv::collector {

template <class T>
void write_tersely(std::string& bytes, const T& value) {
  [[maybe_unused]] const auto write = [&](const auto&... parts) {
    (write_tersely(bytes, parts), ...);
  };
  if constexpr (std::is_integral_v<T>) {
    auto rest = static_cast<std::uint64_t>(value);
    for (; rest >= 0x80; rest >>= 7) bytes += static_cast<char>(rest | 0x80);
    bytes += static_cast<char>(rest);
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    write(value.size());
    bytes += value;
  } else if constexpr (NamedEnum<T>) {
    write(std::string_view(name_of(value)));
  } else if constexpr (std::same_as<T, PciAddress>) {
    write(value.domain, value.bus, value.device, value.function);
  } else if constexpr (kIsA<T, std::optional>) {
    value ? write(true, *value) : write(false);
  } else if constexpr (kIsA<T, std::pair>) {
    write(value.first, value.second);
  } else if constexpr (std::ranges::range<T>) {
    write(value.size());
    for (const auto& item : value) write(item);
  } else {
    fields(value, [&](const char*, const auto& member) { write(member); });
  }
}

class TerseReader {
 public:
  explicit TerseReader(std::string_view bytes) : rest_(bytes) {}

  // Throws Error.
  template <class T>
  T whole() {
    T value;
    read(value);
    if (!rest_.empty()) throw Error("it is too long");
    return value;
  }

 private:
  // Each item and each letter takes a byte at least.
  std::size_t room_for(std::uint64_t count) const {
    if (count > rest_.size()) throw Error("it is cut short");
    return count;
  }

  std::string_view take(std::uint64_t count) {
    const std::string_view taken = rest_.substr(0, room_for(count));
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    throw Error("a number is too long");
  }

  template <class T>
  void read(T& value) {
    [[maybe_unused]] const auto read_all = [&](auto&... parts) { (this->read(parts), ...); };
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(number());
    } else if constexpr (std::same_as<T, std::string>) {
      value = take(number());
    } else if constexpr (NamedEnum<T>) {
      const auto parsed = parse_enum<T>(take(number()));
      if (!parsed) throw Error("a name is unknown");
      value = *parsed;
    } else if constexpr (std::same_as<T, PciAddress>) {
      read_all(value.domain, value.bus, value.device, value.function);
    } else if constexpr (kIsA<T, std::optional>) {
      if (number() != 0) read(value.emplace());
    } else if constexpr (kIsA<T, std::vector>) {
      value.resize(room_for(number()));
      for (auto& item : value) read(item);
    } else if constexpr (kIsA<T, std::map>) {
      for (auto left = number(); left > 0; --left) read(value[std::string(take(number()))]);
    } else {
      fields(value, [&](const char*, auto& member) { read_all(member); });
    }
  }

  std::string_view rest_;
};

}  // namespace gpuinv::collector
