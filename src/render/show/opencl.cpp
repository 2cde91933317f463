#include <fmt/format.h>

#include <set>

#include "base/find.h"
#include "inventory/opencl_properties.h"
#include "render/show/known_extensions.h"
#include "render/show/sections.h"

namespace gpuinv {
namespace {

using Names = std::vector<std::string>;

// Each feature by name. A device without the precision fails the query, or answers with no bit set.
void show_float_features(const OpenClProperty& row, const Names& features, Sheet& sheet) {
  constexpr std::string_view kLabels[] = {
      "Denormals",         "Infinity and NaN",
      "Round to nearest",  "Round to zero",
      "Round to infinity", "Fused multiply-add",
      "Done in software",  "Correctly rounded divide and square root"};
  sheet.row(row.label, std::optional(!features.empty()));
  for (std::size_t index = 0; index < std::min(row.names.size(), std::size(kLabels)); ++index) {
    sheet.row(fmt::format("  {}", kLabels[index]),
              std::optional(contains(features, row.names[index].name)));
  }
}

bool has_precision(std::string_view config, const OpenClProperties& properties) {
  if (config == "single_fp_config") return true;
  return lists(properties, "extensions",
               config == "half_fp_config" ? "cl_khr_fp16" : "cl_khr_fp64");
}

void show_property(const OpenClProperty& row, const OpenClProperties& properties, Sheet& sheet) {
  const auto names = property<Names>(properties, row.name);
  const auto number = property<std::uint64_t>(properties, row.name);
  if (row.name.ends_with("_fp_config")) {
    if (!names && has_precision(row.name, properties))
      return sheet.row(row.label, "features unknown");
    show_float_features(row, names.value_or(Names()), sheet);
  } else if (names) {
    sheet.list(row.label, *names);
  } else if (const auto numbers = property<std::vector<std::uint64_t>>(properties, row.name)) {
    sheet.row(row.label, numbers->empty() ? "none" : fmt::to_string(fmt::join(*numbers, ", ")));
  } else if (number && row.shape == OpenClShape::bytes) {
    sheet.size(row.label, number);
  } else if (number && row.name == "vendor_id") {
    sheet.row(row.label, fmt::format("{:#x}", *number));
  } else {  // At most one of these is known.
    sheet.optional_row(row.label, number);
    sheet.optional_row(row.label, property<bool>(properties, row.name));
    sheet.optional_row(row.label, property<std::string>(properties, row.name));
  }
}

void show_extension_matrix(const OpenClProperties& properties, Sheet& sheet) {
  const auto listed = property<Names>(properties, "extensions");
  if (!listed) return sheet.section("OpenCL extensions: unknown");
  const std::set<std::string_view> supported(listed->begin(), listed->end());
  std::set<std::string_view> all = supported;
  all.insert(std::begin(kKnownExtensions), std::end(kKnownExtensions));
  std::map<std::string, std::string, std::less<>> versions;
  for (const std::string& item :
       property<Names>(properties, "extensions_with_version").value_or(Names())) {
    if (const auto colon = item.rfind(':'); colon != std::string::npos)
      versions[item.substr(0, colon)] = item.substr(colon + 1);
  }
  sheet.section(fmt::format("OpenCL extensions: {} supported, {} not supported", supported.size(),
                            all.size() - supported.size()));
  for (const std::string_view name : all) {
    const auto version = versions.find(name);
    sheet.row(name, !supported.contains(name)   ? "no"
                    : version == versions.end() ? "yes"
                                                : "yes (" + version->second + ")");
  }
}

}  // namespace

void show_opencl_platform(const OpenClPlatform& platform, Sheet& sheet) {
  sheet.row("Name", platform.name);
  sheet.row("Vendor", platform.vendor);
  sheet.row("Version", platform.version);
  sheet.row("Profile", platform.profile);
  sheet.row("Library", platform.library);
  sheet.list("Extensions", platform.extensions);
}

void show_opencl_view(const Inventory& inventory, const OpenClView& view, Sheet& sheet) {
  sheet.section(fmt::format("OpenCL platform {}", view.platform));
  if (view.platform < std::ssize(inventory.opencl_platforms)) {
    show_opencl_platform(inventory.opencl_platforms[view.platform], sheet);
  }
  sheet.row("Position of this device", view.index);
  sheet.row("It is the default device", view.is_default);
  if (view.matched_by == "inferred")
    sheet.row("Taken to be this device", "as it is the only candidate");
  for (const OpenClGroup& group : opencl_property_groups()) {
    if (group.title == "Extensions") continue;
    Sheet rows;
    for (const OpenClProperty& row : group.properties) show_property(row, view.properties, rows);
    sheet.section_if_any(fmt::format("OpenCL: {}", group.title), rows);
  }
  show_extension_matrix(view.properties, sheet);
}

}  // namespace gpuinv
