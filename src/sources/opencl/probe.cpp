#include <CL/cl_icd.h>

#include "base/find.h"
#include "scan/asker.h"
#include "scan/library.h"
#include "scan/vendor_values.h"
#include "sources/opencl/icds.h"
#include "sources/opencl/source.h"
#include "sources/opencl/values.h"

namespace gpuinv {
namespace {

using GetPlatforms = cl_int(cl_uint, cl_platform_id*, cl_uint*);

// The three calls that a query needs, from the loader or from an ICD's dispatch table.
struct OpenClApi {
  decltype(&clGetPlatformInfo) platform_info;
  decltype(&clGetDeviceIDs) device_ids;
  decltype(&clGetDeviceInfo) device_info;
};

// cl_khr_icd: every object starts with a pointer to its ICD's functions.
OpenClApi dispatch_of(cl_platform_id platform) {
  const cl_icd_dispatch& table = **reinterpret_cast<cl_icd_dispatch**>(platform);
  return {table.clGetPlatformInfo, table.clGetDeviceIDs, table.clGetDeviceInfo};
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

OpenClPlatform query_platform(const OpenClApi& api, cl_platform_id id) {
  announce("clGetPlatformInfo");
  const auto get = [&]<class T>(cl_uint name, OpenClShape shape, T) {
    const OpenClValue value = query(api.platform_info, id, name, shape);
    return std::holds_alternative<T>(value) ? std::optional(std::get<T>(value)) : std::nullopt;
  };
  const auto text = [&](cl_uint name) { return get(name, OpenClShape::text, std::string()); };
  const std::vector<std::string> none;
  return {
      .name = text(CL_PLATFORM_NAME),
      .vendor = text(CL_PLATFORM_VENDOR),
      .version = text(CL_PLATFORM_VERSION),
      .profile = text(CL_PLATFORM_PROFILE),
      .library = library_of(reinterpret_cast<const void*>(dispatch_of(id).device_ids)),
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

// Core properties are always there, null if unknown; an extension's only where it applies.
OpenClProperties query_device(const OpenClApi& api, cl_device_id id) {
  announce("clGetDeviceInfo");
  OpenClProperties properties{
      {"extensions", query(api.device_info, id, CL_DEVICE_EXTENSIONS, OpenClShape::words)}};
  for (const OpenClGroup& group : opencl_property_groups()) {
    for (const OpenClProperty& row : group.properties) {
      if (!row.extension.empty() && !lists(properties, "extensions", row.extension)) continue;
      properties[std::string(row.name)] = query(api.device_info, id, row.id, row.shape, row.names);
    }
  }
  // NVIDIA answers with stray bytes where there is no LUID.
  if (property<bool>(properties, "luid_valid_khr") == false) properties["luid_khr"] = {};
  return properties;
}

std::vector<cl_device_id> devices_of(const OpenClApi& api, cl_platform_id platform,
                                     cl_device_type type) {
  announce("clGetDeviceIDs");
  cl_uint count = 0;
  if (api.device_ids(platform, type, 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_device_id> ids(std::min<cl_uint>(count, kMostDevices));
  if (api.device_ids(platform, type, ids.size(), ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

void add_platform(Progress<OpenClReport>& progress, const OpenClApi& api, cl_platform_id id) {
  auto& platforms = progress.report.platforms;
  const std::string pointer = fmt::format("/platforms/{}/devices", platforms.size());
  auto& report = progress.append("/platforms", platforms, {query_platform(api, id)});
  auto ids = devices_of(api, id, CL_DEVICE_TYPE_ALL);
  for (cl_device_id custom : devices_of(api, id, CL_DEVICE_TYPE_CUSTOM)) {  // ALL leaves these out.
    if (!contains(ids, custom)) ids.push_back(custom);
  }
  const auto defaults = devices_of(api, id, CL_DEVICE_TYPE_DEFAULT);
  for (cl_device_id device : ids) {
    progress.append(pointer, report.devices,
                    {.index = static_cast<int>(report.devices.size()),
                     .is_default = !defaults.empty() && defaults.front() == device,
                     .properties = query_device(api, device)});
  }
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

// A loader passes over an ICD that fails, without a word.
std::vector<std::string> icds_without_platform(const OpenClReport& report) {
  std::vector<std::string> files;
  for (const Icd& icd : registered_icds()) {
    const auto library = Library::if_loaded(icd.library);
    if (!library || std::ranges::none_of(report.platforms, [&](const OpenClPlatformReport& shown) {
          return shown.platform.library == library->path();
        })) {
      files.push_back(icd.file);
    }
  }
  return files;
}

void probe_loader(Progress<OpenClReport>& progress) {
  const Library loader("libOpenCL.so.1");
  progress.probe.library = loader.path();
  progress.publish();
  const OpenClApi api{loader.find(Symbol<decltype(clGetPlatformInfo)>{"clGetPlatformInfo"}),
                      loader.find(Symbol<decltype(clGetDeviceIDs)>{"clGetDeviceIDs"}),
                      loader.find(Symbol<decltype(clGetDeviceInfo)>{"clGetDeviceInfo"})};
  constexpr Symbol<GetPlatforms> kGetPlatforms{"clGetPlatformIDs"};
  for (cl_platform_id id : platforms_of(loader.find(kGetPlatforms), kGetPlatforms.name)) {
    add_platform(progress, api, id);
  }
  if (progress.report.platforms.empty()) progress.probe.detail = "the loader has no platform";
  progress.report.icds_without_platform = icds_without_platform(progress.report);
}

void probe_icd(Progress<OpenClReport>& progress, const std::string& library) {
  if (library.empty()) throw ProbeStop(ProbeStatus::failed, "its file names no library");
  const auto icd = [&] {
    try {
      return Library(library);
    } catch (const ProbeStop& stop) {  // It is registered, so it ought to be there.
      throw ProbeStop(ProbeStatus::failed, stop.what());
    }
  }();
  progress.probe.library = icd.path();
  progress.publish();
  constexpr Symbol<GetPlatforms> kGetPlatforms{"clIcdGetPlatformIDsKHR"};
  GetPlatforms* get_platforms = icd.find(kGetPlatforms);
  if (auto* const find = icd.find(Symbol<void*(const char*)>{"clGetExtensionFunctionAddress"})) {
    if (void* found = find(kGetPlatforms.name))
      get_platforms = reinterpret_cast<GetPlatforms*>(found);
  }
  for (cl_platform_id id : platforms_of(get_platforms, kGetPlatforms.name)) {
    add_platform(progress, dispatch_of(id), id);
  }
  if (progress.report.platforms.empty())
    throw ProbeStop(ProbeStatus::absent, "it offers no platform");
}

}  // namespace

void probe_opencl(Progress<OpenClReport>& progress, const ProbeContext& context) {
  if (!context.argument.starts_with(kIcdArgument)) return probe_loader(progress);
  probe_icd(progress, context.argument.substr(kIcdArgument.size()));
}

}  // namespace gpuinv
