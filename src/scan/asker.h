#pragma once

// The child's side of a source. Slow to compile: for src/sources alone.

#include "inventory/codec.h"
#include "scan/anonymize.h"
#include "scan/progress.h"
#include "scan/source.h"

namespace gpuinv {

// A probe's answer as it grows. What has been published survives a later hang or crash.
template <class Report>
struct Progress {
  Probe probe;
  Report report;

  void publish() const {
    tell_parent("report", compact_json({{"probe", encode(probe)}, {"report", encode(report)}}));
  }

  // Only what stands at this JSON pointer in the report, such as "/gpus/3".
  void publish(const std::string& pointer, const auto& part) const {
    tell_parent("part " + pointer, compact_json(encode(part)));
  }

  // Adds an item to the list that stands at this pointer, and publishes it.
  template <class Item>
  Item& append(std::string_view pointer, std::vector<Item>& list,
               std::type_identity_t<Item> item) const {
    publish(fmt::format("{}/{}", pointer, list.size()), item);
    return list.emplace_back(std::move(item));
  }
};

// The probe fills in its report, and may throw ProbeStop.
template <class Report>
Asker asked_by(void (*probe)(Progress<Report>&, const ProbeContext&)) {
  const auto run = [probe](const ProbeContext& context) {
    Progress<Report> progress;
    try {
      probe(progress, context);
    } catch (const ProbeStop& stop) {
      progress.probe.status = stop.status;
      progress.probe.detail = one_line(stop.what());
      progress.probe.error_code = stop.code;
    }
    progress.publish();
  };
  return {run,
          [](const Json& json, std::string_view what) {
            return std::any(json.is_null() ? Report() : decode_as<Report>(json, what));
          },
          [](const std::any& report) { return encode(std::any_cast<const Report&>(report)); },
          [](std::any& report, Anonymizer& anonymizer) {
            walk(std::any_cast<Report&>(report), {}, anonymizer);
          }};
}

// For Source::circumstances: all in the report that does not drift.
template <class Report>
std::string steady_part_of(const Capture& capture) {
  const Report* report = capture.report<Report>();
  return report != nullptr ? fingerprint_of(*report) : "";
}

}  // namespace gpuinv
