#include "sources/opencl/source.h"

#include "base/find.h"
#include "base/process.h"
#include "inventory/vendors.h"
#include "scan/asker.h"
#include "scan/library.h"
#include "scan/sysfs.h"
#include "sources/opencl/queries.h"
#include "sources/pci/source.h"

namespace gpuinv {
namespace {

// An OpenCL installable client driver.
struct Icd {
  std::string file;     // The name of its .icd file, or of its library if the environment names it.
  std::string library;  // Empty if the file names none.
};

// A probe whose argument is this and a library asks that one ICD directly, and not the loader.
constexpr std::string_view kIcdArgument = "icd=";

// What an ICD loader looks at: /etc/OpenCL/vendors or OCL_ICD_VENDORS, and OCL_ICD_FILENAMES.
std::vector<Icd> registered_icds() {
  std::vector<Icd> icds;
  const auto add_file = [&](const Path& file) {
    if (file.extension() != ".icd") return;
    const auto lines = read_lines(file);
    icds.push_back({one_line(file.filename().string()), lines.empty() ? "" : lines.front()});
  };
  Path vendors = environment_variable("OCL_ICD_VENDORS");
  if (vendors.empty()) vendors = "/etc/OpenCL/vendors";
  add_file(Path("/etc/OpenCL/vendors") / vendors);  // ocl-icd also takes a single file.
  for (const std::string& name : list_folder(vendors)) add_file(vendors / name);
  for (const std::string& library : split(environment_variable("OCL_ICD_FILENAMES"), ":")) {
    if (find_by(icds, &Icd::library, library) != nullptr) continue;
    icds.push_back({one_line(Path(library).filename().string()), library});
  }
  return icds;
}

void add_platform(Progress<OpenClReport>& progress, const cl_icd_dispatch& api, cl_platform_id id) {
  auto& platforms = progress.report.platforms;
  const std::string pointer = fmt::format("/platforms/{}/devices", platforms.size());
  auto& report = progress.append("/platforms", platforms, {query_platform(api, id)});
  const auto defaults = devices_of(api, id, CL_DEVICE_TYPE_DEFAULT);
  for (cl_device_id device : all_devices_of(api, id)) {
    progress.append(pointer, report.devices,
                    {.index = static_cast<int>(report.devices.size()),
                     .is_default = !defaults.empty() && defaults.front() == device,
                     .properties = query_device(api, device)});
  }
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
  const cl_icd_dispatch api{
      .clGetPlatformInfo = loader.find(Symbol<decltype(clGetPlatformInfo)>{"clGetPlatformInfo"}),
      .clGetDeviceIDs = loader.find(Symbol<decltype(clGetDeviceIDs)>{"clGetDeviceIDs"}),
      .clGetDeviceInfo = loader.find(Symbol<decltype(clGetDeviceInfo)>{"clGetDeviceInfo"})};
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
  for (cl_platform_id id : platforms_of_icd(icd)) add_platform(progress, table_of(id), id);
  if (progress.report.platforms.empty())
    throw ProbeStop(ProbeStatus::absent, "it offers no platform");
}

void probe_opencl(Progress<OpenClReport>& progress, const ProbeContext& context) {
  if (!context.argument.starts_with(kIcdArgument)) return probe_loader(progress);
  probe_icd(progress, context.argument.substr(kIcdArgument.size()));
}

// Whether loading it may open the GPUs that are bound to this vendor's drivers.
bool may_open(const Icd& icd, const Vendor& vendor) {
  const std::string name = to_lower(icd.file + " " + Path(icd.library).filename().string());
  return std::ranges::any_of(vendor.icd_words,
                             [&](std::string_view word) { return name.find(word) != name.npos; });
}

OptionalText why_spare_icd(const Capture& so_far, const Icd& icd) {
  OptionalText reason;
  const auto look_at = [&](const Vendor& vendor) {
    if (may_open(icd, vendor)) fill(reason, why_spare(so_far, vendor));
  };
  for (const Vendor& vendor : vendors()) look_at(vendor);
  look_at(vendor_with_driver({}));  // For GPUs on any other driver.
  return reason;
}

std::vector<Request> ask_loader(const Capture& so_far) {
  Request request{.name = kOpenClProbe, .is_dispensable = true};
  for (const Icd& icd : registered_icds()) fill(request.why_skip, why_spare_icd(so_far, icd));
  return {request};
}

// Asks separately each ICD that may be to blame for a fault, stray output or a missing platform.
std::vector<Request> isolate_icds(const Capture& so_far) {
  const Answer& loader = *so_far.answer(kOpenClProbe);
  const ProbeStatus status = loader.probe.status;
  if (status == ProbeStatus::absent || status == ProbeStatus::unfinished) return {};
  const bool all = status != ProbeStatus::ok || loader.probe.diagnostics;
  std::vector<Request> requests;
  for (const Icd& icd : registered_icds()) {
    if (!all && !contains(loader.as<OpenClReport>().icds_without_platform, icd.file)) continue;
    requests.push_back({{kOpenClProbe.text + ':' + icd.file},
                        why_spare_icd(so_far, icd),
                        std::string(kIcdArgument) + icd.library});
  }
  return requests;
}

std::string list_icds(const Capture&) {
  std::string text;
  for (const Icd& icd : registered_icds()) text += fmt::format("{} {}\n", icd.file, icd.library);
  return text;
}

}  // namespace

Source opencl_source() {
  return {.name = kOpenClProbe,
          .serves = need::kOpenCl,
          .opens_driver = true,
          .starting_calls = {"clGetPlatformIDs", "clIcdGetPlatformIDsKHR"},
          .stored_as_list = true,
          .stages = {{{kPciProbe}, ask_loader}, {{kPciProbe, kOpenClProbe}, isolate_icds}},
          .ask = asked_by(probe_opencl),
          .merge = merge_opencl,
          .rules = {&kIcdRule},
          .circumstances = list_icds};
}

}  // namespace gpuinv
