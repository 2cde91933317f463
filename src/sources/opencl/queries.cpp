#include "sources/opencl/queries.h"

#include <CL/cl_ext.h>
#include <fmt/core.h>

#include <cstring>

#include "base/find.h"
#include "base/ids.h"
#include "scan/vendor_values.h"

namespace gpuinv {
namespace {

using Words = std::vector<std::string>;

template <class Item>
std::vector<Item> items_in(std::string_view bytes) {
  std::vector<Item> items(bytes.size() / sizeof(Item));
  if (!items.empty()) std::memcpy(items.data(), bytes.data(), items.size() * sizeof(Item));
  return items;
}

// Drivers disagree on the width of some properties, so the size of the answer decides.
std::optional<std::uint64_t> number_in(std::string_view bytes) {
  if (bytes.size() == sizeof(cl_uint)) return items_in<cl_uint>(bytes).front();
  if (bytes.size() == sizeof(cl_ulong)) return items_in<cl_ulong>(bytes).front();
  return std::nullopt;
}

std::string name_of_value(std::span<const OpenClName> names, std::uint64_t value) {
  const OpenClName* name = find_by(names, &OpenClName::value, value);
  return name != nullptr ? std::string(name->name) : fmt::format("{:#x}", value);
}

template <class Item>
Words names_in(std::string_view bytes, std::span<const OpenClName> names) {
  Words words;
  for (const Item value : items_in<Item>(bytes)) {
    if (value != 0) words.push_back(name_of_value(names, value));
  }
  return words;
}

std::string version_text(std::uint64_t version) {
  return fmt::format("{}.{}.{}", CL_VERSION_MAJOR(version), CL_VERSION_MINOR(version),
                     CL_VERSION_PATCH(version));
}

template <std::size_t Size>
std::string fixed_text(const char (&text)[Size]) {
  return driver_text({text, Size}).value_or("");
}

OpenClValue decode_scalar(OpenClShape shape, std::span<const OpenClName> names,
                          std::uint64_t value) {
  if (shape == OpenClShape::boolean) return value != 0;
  if (shape == OpenClShape::choice) return name_of_value(names, value);
  if (shape == OpenClShape::version) return version_text(value);
  if (shape != OpenClShape::flags) return value;
  Words set;
  for (std::uint64_t bit = 1; bit != 0; bit <<= 1) {
    if ((value & bit) != 0) set.push_back(name_of_value(names, bit));
  }
  return set;
}

OpenClValue decode_bus_info(std::string_view bytes) {
  const auto info = items_in<cl_device_pci_bus_info_khr>(bytes);
  if (info.empty()) return {};
  // Some AMD drivers extend the sign of the bus number.
  return to_string(PciAddress{info[0].pci_domain, static_cast<std::uint8_t>(info[0].pci_bus),
                              static_cast<std::uint8_t>(info[0].pci_device),
                              static_cast<std::uint8_t>(info[0].pci_function & 7)});
}

OpenClValue decode_amd_topology(std::string_view bytes) {
  const auto topology = items_in<cl_device_topology_amd>(bytes);
  if (topology.empty() || topology[0].raw.type != CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD) return {};
  const auto& pcie = topology[0].pcie;
  return fmt::format("{:02x}:{:02x}.{:x}", pcie.bus & 0xff, pcie.device & 0xff, pcie.function & 7);
}

Words decode_dot_product_acceleration(std::string_view bytes) {
  constexpr std::string_view kMembers[] = {"signed",
                                           "unsigned",
                                           "mixed_signedness",
                                           "accumulating_saturating_signed",
                                           "accumulating_saturating_unsigned",
                                           "accumulating_saturating_mixed_signedness"};
  const auto members = items_in<cl_bool>(bytes);
  Words fast;
  for (std::size_t index = 0; index < std::min(members.size(), std::size(kMembers)); ++index) {
    if (members[index] != 0) fast.emplace_back(kMembers[index]);
  }
  return fast;
}

template <class Object>
OpenClValue query(cl_int (*info)(Object, cl_uint, std::size_t, void*, std::size_t*), Object object,
                  cl_uint id, OpenClShape shape, std::span<const OpenClName> names = {}) {
  std::size_t size = 0;
  if (info(object, id, 0, nullptr, &size) != CL_SUCCESS || size > kMiB) return {};
  std::string bytes(size, '\0');
  if (size != 0 && info(object, id, size, bytes.data(), nullptr) != CL_SUCCESS) return {};
  return decode_opencl_bytes(shape, names, bytes);
}

}  // namespace

OpenClValue decode_opencl_bytes(OpenClShape shape, std::span<const OpenClName> names,
                                std::string_view bytes) {
  const std::span raw(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  Words words;
  switch (shape) {
    case OpenClShape::boolean:
    case OpenClShape::number:
    case OpenClShape::bytes:
    case OpenClShape::flags:
    case OpenClShape::choice:
    case OpenClShape::version:
      return number_in(bytes) ? decode_scalar(shape, names, *number_in(bytes)) : OpenClValue();
    case OpenClShape::text:
      return driver_text(bytes) ? *driver_text(bytes) : OpenClValue();
    case OpenClShape::words:
      for (const std::string& word : split(bytes.substr(0, bytes.find('\0')), " ;\t\n")) {
        words.push_back(one_line(word));
      }
      return words;
    case OpenClShape::sizes: {
      const auto sizes = items_in<std::size_t>(bytes);
      return std::vector<std::uint64_t>(sizes.begin(), sizes.end());
    }
    case OpenClShape::numbers: {
      const auto numbers = items_in<cl_uint>(bytes);
      return std::vector<std::uint64_t>(numbers.begin(), numbers.end());
    }
    case OpenClShape::choices:
      return names_in<cl_uint>(bytes, names);
    case OpenClShape::wide_choices:
      return names_in<cl_ulong>(bytes, names);
    case OpenClShape::named_versions:
      for (const auto& item : items_in<cl_name_version>(bytes)) {
        words.push_back(fixed_text(item.name) + ":" + version_text(item.version));
      }
      return words;
    case OpenClShape::uuid:
      return raw.size() == CL_UUID_SIZE_KHR ? format_uuid(raw.first<CL_UUID_SIZE_KHR>())
                                            : OpenClValue();
    case OpenClShape::hex:
      return to_hex(raw);
    case OpenClShape::pci_bus_info:
      return decode_bus_info(bytes);
    case OpenClShape::amd_topology:
      return decode_amd_topology(bytes);
    case OpenClShape::dot_product_acceleration:
      return decode_dot_product_acceleration(bytes);
    case OpenClShape::intel_queue_families:
      for (const auto& family : items_in<cl_queue_family_properties_intel>(bytes)) {
        words.push_back(fmt::format("{}:{}", fixed_text(family.name), family.count));
      }
      return words;
  }
  return {};
}

const cl_icd_dispatch& table_of(cl_platform_id platform) {
  return **reinterpret_cast<cl_icd_dispatch**>(platform);
}

std::vector<cl_platform_id> platforms_of(GetPlatforms* get_platforms, const char* call) {
  if (get_platforms == nullptr)
    throw ProbeStop(ProbeStatus::failed, fmt::format("the library has no {}", call));
  announce(call);
  cl_uint count = 0;
  cl_int code = get_platforms(0, nullptr, &count);
  if (code == CL_PLATFORM_NOT_FOUND_KHR || (code == CL_SUCCESS && count == 0)) return {};
  std::vector<cl_platform_id> ids(std::min<cl_uint>(count, kMostDevices));
  if (code == CL_SUCCESS) code = get_platforms(ids.size(), ids.data(), nullptr);
  if (code != CL_SUCCESS)
    throw ProbeStop(ProbeStatus::failed, fmt::format("{} gave error {}", call, code), code);
  return ids;
}

std::vector<cl_platform_id> platforms_of_icd(const Library& icd) {
  constexpr Symbol<GetPlatforms> kGetPlatforms{"clIcdGetPlatformIDsKHR"};
  GetPlatforms* get_platforms = icd.find(kGetPlatforms);
  if (auto* const find = icd.find(Symbol<void*(const char*)>{"clGetExtensionFunctionAddress"})) {
    if (void* found = find(kGetPlatforms.name))
      get_platforms = reinterpret_cast<GetPlatforms*>(found);
  }
  return platforms_of(get_platforms, kGetPlatforms.name);
}

OpenClPlatform query_platform(const cl_icd_dispatch& api, cl_platform_id id) {
  announce("clGetPlatformInfo");
  const auto get = [&]<class T>(cl_uint name, OpenClShape shape, const T&) {
    const OpenClValue value = query(api.clGetPlatformInfo, id, name, shape);
    return std::holds_alternative<T>(value) ? std::optional(std::get<T>(value)) : std::nullopt;
  };
  const auto text = [&](cl_uint name) { return get(name, OpenClShape::text, std::string()); };
  const std::vector<std::string> none;
  return {
      .name = text(CL_PLATFORM_NAME),
      .vendor = text(CL_PLATFORM_VENDOR),
      .version = text(CL_PLATFORM_VERSION),
      .profile = text(CL_PLATFORM_PROFILE),
      .library = library_of(reinterpret_cast<const void*>(table_of(id).clGetDeviceIDs)),
      .icd_suffix = text(CL_PLATFORM_ICD_SUFFIX_KHR),
      .numeric_version = get(CL_PLATFORM_NUMERIC_VERSION, OpenClShape::version, std::string()),
      .host_timer_resolution_ns = not_negative<std::int64_t>(
          get(CL_PLATFORM_HOST_TIMER_RESOLUTION, OpenClShape::number, std::uint64_t())),
      .extensions = get(CL_PLATFORM_EXTENSIONS, OpenClShape::words, none).value_or(none),
      .extensions_with_version =
          get(CL_PLATFORM_EXTENSIONS_WITH_VERSION, OpenClShape::named_versions, none)
              .value_or(none),
  };
}

OpenClProperties query_device(const cl_icd_dispatch& api, cl_device_id id) {
  announce("clGetDeviceInfo");
  OpenClProperties properties{
      {"extensions", query(api.clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS, OpenClShape::words)}};
  for (const OpenClGroup& group : opencl_property_groups()) {
    for (const OpenClProperty& row : group.properties) {
      if (!row.extension.empty() && !lists(properties, "extensions", row.extension)) continue;
      properties[std::string(row.name)] =
          query(api.clGetDeviceInfo, id, row.id, row.shape, row.names);
    }
  }
  // NVIDIA answers with stray bytes where there is no LUID.
  if (property<bool>(properties, "luid_valid_khr") == false) properties["luid_khr"] = {};
  return properties;
}

std::vector<cl_device_id> devices_of(const cl_icd_dispatch& api, cl_platform_id platform,
                                     cl_device_type type) {
  announce("clGetDeviceIDs");
  cl_uint count = 0;
  if (api.clGetDeviceIDs(platform, type, 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_device_id> ids(std::min<cl_uint>(count, kMostDevices));
  if (api.clGetDeviceIDs(platform, type, ids.size(), ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

std::vector<cl_device_id> all_devices_of(const cl_icd_dispatch& api, cl_platform_id platform) {
  auto ids = devices_of(api, platform, CL_DEVICE_TYPE_ALL);
  // ALL leaves these out.
  for (cl_device_id custom : devices_of(api, platform, CL_DEVICE_TYPE_CUSTOM)) {
    if (!contains(ids, custom)) ids.push_back(custom);
  }
  return ids;
}

}  // namespace gpuinv
