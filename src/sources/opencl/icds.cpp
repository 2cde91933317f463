#include "sources/opencl/icds.h"

#include <cstdlib>

#include "base/find.h"
#include "scan/sysfs.h"

namespace gpuinv {

std::vector<Icd> registered_icds() {
  const auto variable = [](const char* name, const char* otherwise) {
    const char* value = std::getenv(name);
    return value != nullptr && *value != '\0' ? value : otherwise;
  };
  std::vector<Icd> icds;
  const auto add_file = [&](const Path& file) {
    if (file.extension() != ".icd") return;
    const auto lines = read_lines(file);
    icds.push_back({one_line(file.filename().string()), lines.empty() ? "" : lines.front()});
  };
  const Path vendors = variable("OCL_ICD_VENDORS", "/etc/OpenCL/vendors");
  add_file(Path("/etc/OpenCL/vendors") / vendors);  // ocl-icd also takes a single file.
  for (const std::string& name : list_folder(vendors)) add_file(vendors / name);
  for (const std::string& library : split(variable("OCL_ICD_FILENAMES", ""), ":")) {
    if (find_by(icds, &Icd::library, library) != nullptr) continue;
    icds.push_back({one_line(Path(library).filename().string()), library});
  }
  return icds;
}

bool may_open(const Icd& icd, const Vendor& vendor) {
  const std::string name = to_lower(icd.file + " " + Path(icd.library).filename().string());
  return std::ranges::any_of(vendor.icd_words,
                             [&](std::string_view word) { return name.find(word) != name.npos; });
}

}  // namespace gpuinv
