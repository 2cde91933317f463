#include "scan/answer.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "scan/capture_file.h"
#include "scan/shortage.h"

namespace gpuinv {
namespace {

Answer reported_by(const Child& child, const Source& source) {
  try {
    Json json = child.last_report.empty() ? Json::object() : parse_json(child.last_report);
    for (const std::string_view part : child.parts) {
      const auto space = part.find(' ');
      json["report"][Json::json_pointer(std::string(part.substr(0, space)))] =
          parse_json(part.substr(space + 1));
    }
    return decode_answer(json, source);
  } catch (const std::exception& error) {
    return {{.status = ProbeStatus::failed, .detail = one_line(error.what())},
            source.ask.decode({})};
  }
}

}  // namespace

Answer answer_of(const Child& child, const Source& source) {
  Answer answer = reported_by(child, source);
  Probe& probe = answer.probe;
  if (child.end && child.end != ProbeStatus::ok) {
    probe.status = *child.end;
    probe.detail = one_line(*child.end_detail);
    probe.stopped_at = child.last_device;
  }
  const bool is_blamed =
      probe.status == ProbeStatus::failed || probe.status == ProbeStatus::crashed;
  if (const auto limit = is_blamed ? tight_limit() : std::nullopt) {
    probe.status = ProbeStatus::unfinished;
    probe.detail = fmt::format("{}, under {}", probe.detail.value_or("it failed"), *limit);
  }
  probe.name = {child.name};
  probe.duration_ms = child.duration.count();
  probe.age_seconds = 0;
  probe.diagnostics = driver_text(child.noise);
  return answer;
}

}  // namespace gpuinv
