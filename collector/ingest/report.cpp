#include "collector/ingest/report.h"

#include <nlohmann/json.hpp>
#include <tuple>

#include "base/text.h"
#include "collector/fleet/history.h"
#include "collector/http/message.h"
#include "collector/ingest/properties.h"
#include "gzip/gzip.h"
#include "inventory/document.h"
#include "inventory/validate.h"

namespace gpuinv::collector {
namespace {

// Three bytes of JSON can become a struct of hundreds, so the size alone does not bound memory.
// Signs within strings count too, which is far quicker than parsing and spares any real inventory.
void check_density(std::string_view text) {
  if (std::ssize(text) > kMaxJsonBytes) throw body_too_large();
  for (const auto& [sign, what, most] : {std::tuple('{', "objects", 200'000),
                                         {'[', "arrays", 200'000},
                                         {',', "values", 1'000'000}}) {
    if (std::ssize(text) > most && std::ranges::count(text, sign) > most) {
      throw Refusal(413, "more than the limit of {} JSON {}", most, what);
    }
  }
}

void check_counts(const Json& json) {
  for (const auto& [list, most] :
       {std::pair("devices", kMostDevices), {"findings", 4 * kMostDevices}, {"probes", 256}}) {
    if (json[list].size() > most) throw Refusal(413, "more than the limit of {} {}", most, list);
  }
}

Inventory read_inventory(std::string_view text) {
  check_density(text);
  Json json = parse_json(text);
  drop_repeated_properties(json);
  if (const auto faults = find_faults(json, 1); !faults.empty()) {
    throw Refusal(422, "not a valid inventory: {}", to_string(faults.front()));
  }
  check_counts(json);
  drop_unused_properties(json);
  return decode_inventory(json);
}

}  // namespace

Report read_report(std::string body, bool is_gzipped, const SlurmSettings& slurm) {
  Report report;
  try {
    if (is_gzipped) body = gunzip(body, kMaxJsonBytes);
    report.inventory = read_inventory(body);
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    throw Refusal(400, "the body is {}", error.what());
  }
  report.body = gzip(without_byte_order_mark(body));
  try {
    report.slurm = describe_slurm_node(report.inventory, slurm);
  } catch (const Error& error) {
    report.slurm_error = clip(error.what());
  }
  return report;
}

}  // namespace gpuinv::collector
