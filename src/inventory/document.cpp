#include "inventory/document.h"

#include "base/ids.h"
#include "inventory/codec.h"
#include "inventory/validate.h"

namespace gpuinv {
namespace {

void drop_opencl_readings(std::vector<OpenClView>& views) {
  for (OpenClView& view : views) {
    view.properties.erase("global_free_memory_amd");
    view.properties.erase("profiling_timer_offset_amd");
  }
}

std::string fingerprint_of(Inventory stable) {
  stable.report_id = stable.collected_at = stable.fingerprint = {};
  stable.node.uptime_ms.reset();
  for (Probe& probe : stable.probes) {
    probe = {.name = probe.name,
             .status = probe.status,
             .error_code = probe.error_code,
             .library = probe.library};
  }
  for (Finding& finding : stable.findings) finding.advice = finding.message = {};
  for (Device& device : stable.devices) {
    device.readings = {};
    device.presence_detail.reset();
    drop_opencl_readings(device.opencl);
  }
  drop_opencl_readings(stable.unmatched_opencl_views);
  return hash_text(encode(stable).dump());
}

}  // namespace

Document make_document(Inventory inventory) {
  inventory.fingerprint = fingerprint_of(inventory);
  auto json = std::make_shared<const Json>(encode(inventory));
  return {std::move(inventory), std::move(json)};
}

Document parse_document(std::string_view text) {
  auto json = std::make_shared<const Json>(parse_json(text));
  const auto faults = find_faults(*json, 1);
  if (!faults.empty()) throw Error("not a valid inventory: {}", to_string(faults.front()));
  return {decode_inventory(*json), std::move(json)};
}

Document read_document(const Path& path) {
  const std::string text = read_file(path, kMaxJsonBytes);
  try {
    return parse_document(text);
  } catch (const Error& error) {
    throw Error("{}: {}", input_name(path), error.what());
  }
}

Inventory decode_inventory(const Json& json) { return decode_as<Inventory>(json, "inventory"); }

Json encode_findings(const std::vector<Finding>& findings) { return encode(findings); }

}  // namespace gpuinv
