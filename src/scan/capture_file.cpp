#include "scan/capture_file.h"

#include "inventory/codec.h"
#include "scan/report_fields.h"

namespace gpuinv {
namespace {

// Most of a report's Device is unknown to that source; a missing key reads the same as null.
void drop_unknown(Json& json) {
  if (json.is_primitive()) return;
  for (auto item = json.begin(); item != json.end();) {
    const bool keeps_nulls =
        json.is_object() && (item.key() == "attributes" || item.key() == "properties");
    if (!keeps_nulls) drop_unknown(*item);
    item = json.is_object() && item->is_null() ? json.erase(item) : std::next(item);
  }
}

void check_reports(const Capture& capture) {
  if (!capture.pci) throw Error("not a valid capture: it has no pci report");
  for (const PciFunction& function : capture.pci->report.functions) {
    if (!function.device.pci) throw Error("not a valid capture: a PCI function has no address");
  }
}

}  // namespace

std::string print_capture(const Capture& capture) {
  Json json = encode(capture);
  drop_unknown(json);
  return print_json(json);
}

Capture parse_capture(std::string_view text) {
  const Json json = parse_json(text);
  const auto version = json.find("capture_version");
  if (version == json.end()) {
    throw Error("not a capture{}",
                json.contains("schema_version") ? ", but an inventory: read it with --from" : "");
  }
  if (!version->is_string() || !version->get<std::string>().starts_with("1.")) {
    throw Error("this release reads captures of major version 1, not {:.40}",
                one_line(version->dump()));
  }
  Capture capture = decode_as<Capture>(json, "capture");
  check_reports(capture);
  return capture;
}

Capture read_capture(const Path& path) {
  const std::string text = read_file(path, kMaxJsonBytes);
  try {
    return parse_capture(text);
  } catch (const Error& error) {
    throw Error("{}: {}", input_name(path), error.what());
  }
}

}  // namespace gpuinv
