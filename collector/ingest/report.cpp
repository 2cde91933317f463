#include "collector/ingest/report.h"

#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "base/ids.h"
#include "base/text.h"
#include "collector/store/records.h"
#include "health/health.h"
#include "health/peers.h"
#include "inventory/document.h"
#include "inventory/moving.h"
#include "net/gzip.h"
#include "sources/registry.h"

namespace gpuinv::collector {
namespace {

void require_at_most(std::size_t count, std::size_t most, std::string_view what) {
  if (count > most) throw Refusal(413, "more than the limit of {} {}", most, what);
}

// Three bytes of JSON can become a struct of hundreds, so the size alone does not bound memory.
// Brackets within strings count too, which is far quicker than parsing and refuses no real
// inventory.
void check_density(std::string_view text) {
  if (std::ssize(text) > kMaxJsonBytes) throw body_too_large();
  for (const auto& [sign, what, most] : {std::tuple('{', "JSON objects", 200'000),
                                         {'[', "JSON arrays", 200'000},
                                         {',', "JSON values", 1'000'000}}) {
    if (std::ssize(text) > most) require_at_most(std::ranges::count(text, sign), most, what);
  }
}

// This runs before the check against the schema, which takes longer.
void check_counts(const Json& json) {
  const auto size_of = [](const Json& parent, const char* key) {
    const auto found = parent.find(key);
    return found == parent.end() ? 0 : found->size();
  };
  require_at_most(size_of(json, "devices"), kMostDevices, "devices");
  require_at_most(size_of(json, "findings"), kMostFindings, "findings");
  require_at_most(size_of(json, "probes"), 256, "probes");
  if (json.contains("node")) require_at_most(size_of(json["node"], "labels"), 256, "labels");
}

// Each of these becomes series of /metrics, or lines of Slurm's files.
void check_variety(const Inventory& inventory) {
  std::set<std::tuple<OptionalText, OptionalText, OptionalText>> models;
  std::size_t partitions = 0;
  for (const Device& device : inventory.devices) {
    models.emplace(device.vendor, device.name, driver_of(device, inventory.software));
    partitions += device.partitions.size();
  }
  std::set<FindingCode> codes;
  for (const Finding& finding : inventory.findings) codes.insert(finding.code);
  require_at_most(models.size(), 32, "models of device");
  require_at_most(partitions, 2048, "partitions");
  require_at_most(codes.size(), 128, "kinds of finding");
}

Inventory read_inventory(std::string_view text) {
  check_density(text);
  Json json = parse_json(text);
  check_counts(json);
  Inventory inventory;
  try {
    inventory = validated_inventory(json);
  } catch (const Error& error) {
    throw Refusal(422, "{}", error.what());
  }
  check_variety(inventory);
  return inventory;
}

// What the profiles find can be ignored here or by the node. All else is the node's own verdict.
void hold_to_profiles(Inventory& inventory, const Config& config) {
  if (profiles_for(config.profiles, inventory.node.hostname).empty()) return;
  Policy policy{.ignore = config.ignore, .profiles = config.profiles};
  for (const Finding& finding : inventory.ignored_findings) {
    policy.ignore.push_back(finding.code.text + (finding.device ? "@" + *finding.device : ""));
  }
  add_findings_under(inventory, all_rules(), policy);
}

// The observation counts beside the sender's fingerprint, so that a wrong one hides no change.
std::string digest_of(const std::string& fingerprint, Observation seen) {
  seen.hostname = to_lower(seen.hostname);
  seen.health.problem.reset();
  for (StoredFinding& finding : seen.findings)
    finding = {finding.code, finding.severity, finding.device};
  for (ObservedCard& card : seen.cards) {
    if (card.model.type == DeviceType::cpu) card.model.memory_bytes.reset();
  }
  const auto memory = seen.traits.find(name_of(FleetChange::host_memory_changed));
  if (memory != seen.traits.end()) {
    memory->second =
        std::to_string((parse_number<Bytes>(memory->second).value_or(0) / (kGiB / 2) + 1) / 2);
  }
  return hash_text(fingerprint + as_text(seen));
}

std::vector<CardTest> tests_in(const Inventory& inventory) {
  std::vector<CardTest> tests;
  for (const Device& device : inventory.devices) {
    const std::optional<LastTest>& last = device.last_test;
    if (!last || !last->conditions || !last->time) continue;
    LastTest kept{.time = clip_known(last->time), .conditions = last->conditions};
    for (OptionalText* text : {&kept.conditions->model, &kept.conditions->back_end})
      *text = clip_known(*text);
    for (const TestName name : kSteadySpeeds) {
      if (const auto speed = last->speeds.find(name_of(name)); speed != last->speeds.end())
        kept.speeds.insert(*speed);
    }
    if (!kept.speeds.empty()) tests.push_back({device.id, std::move(kept)});
  }
  return tests;
}

Json read_values(const PostedHeartbeat& posted) {
  constexpr Bytes kLargest = 64 * kKiB;
  Json values;
  try {
    const std::string text = posted.is_gzipped ? gunzip(posted.body, kLargest) : posted.body;
    if (std::max(std::ssize(text), std::ssize(posted.body)) <= kLargest) values = parse_json(text);
  } catch (const Error& error) {
    throw Refusal(400, "the body is {}", error.what());
  }
  if (!values.contains("/report_id")) {
    throw needs_whole_report("this is no object of at most 64 KiB with a /report_id");
  }
  for (const auto& [pointer, value] : values.get_ref<const Json::object_t&>()) {
    // Tests and error counts are no change of the node, but they are kept for good.
    const bool is_kept = pointer.find("/last_test/") != pointer.npos || points_to_errors(pointer);
    if (is_mere_reading(pointer, value) && !is_kept) continue;
    throw needs_whole_report(clip(pointer) + " is no mere reading, or cannot have that value");
  }
  return values;
}

}  // namespace

Report read_report(std::string body, bool is_gzipped, const Config& config) {
  Inventory inventory;
  try {
    if (is_gzipped) body = gunzip(body, kMaxJsonBytes);
    inventory = read_inventory(body);
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    throw Refusal(400, "the body is {}", error.what());
  }
  hold_to_profiles(inventory, config);
  return make_report(inventory, gzip(without_byte_order_mark(body)), config.slurm);
}

Report make_report(const Inventory& inventory, std::string gzipped, const SlurmSettings& slurm) {
  const Node& node = inventory.node;
  Report report{.id = inventory.report_id,
                .origin = {clip_known(node.boot_id), std::nullopt, inventory.collected_at},
                .seen = observe(inventory),
                .body = std::move(gzipped),
                .errors = errors_in(inventory),
                .faults = all_faults_in(inventory),
                .tests = tests_in(inventory),
                .skips_failed_gpus = slurm.skip_failed};
  if (node.uptime_ms < kLongestUptime) report.origin.uptime_ms = node.uptime_ms;
  report.packed = pack(report.seen);
  report.digest = digest_of(inventory.fingerprint, report.seen);
  try {
    report.slurm = describe_slurm_node(inventory, slurm);
  } catch (const Error& error) {
    report.slurm_error = clip(error.what(), 512);
  }
  return report;
}

Refusal needs_whole_report(std::string_view cause) {
  return {409, "send the whole report: {}", cause};
}

std::string base_token(NodeId node, const std::string& mark, const Config& config) {
  return fmt::format("{}-{}-{:.8}", node, mark, config.judging_digest);
}

NodeId node_of_token(const std::string& token) {
  return parse_number<NodeId>(token.substr(0, token.find('-'))).value_or(0);
}

Heartbeat read_heartbeat(PostedHeartbeat posted, const Heartbeat& last, const Config& config) {
  if (base_token(last.node, last.mark, config) != posted.token) throw needs_whole_report();
  const Json values = read_values(posted);
  const std::string report_id = values["/report_id"];
  if (report_id == last.report_id) return last;

  // A base and its heartbeats are of one boot, so any id will do for that boot.
  ReportClock origin{last.mark, last.moment.uptime_ms,
                     values.value("/collected_at", last.collected_at)};
  if (const auto uptime = values.find("/node/uptime_ms"); uptime != values.end()) {
    origin.uptime_ms =
        uptime->is_null() ? std::nullopt : std::optional(uptime->get<std::int64_t>());
  }
  const ReportTime report_time = date_report(origin, posted.arrival);
  Entry run = no_later_than(
      {.boot_id = origin.boot_id, .last = last.moment, .longest_gap = last.longest_gap},
      posted.arrival);
  if (origin.uptime_ms < last.moment.uptime_ms || origin.uptime_ms >= kLongestUptime ||
      order_of(report_time, {run}, std::nullopt, {}) != ReportOrder::current) {
    throw needs_whole_report("it does not follow the node's latest");
  }
  extend(run, moment_after(run, report_time));
  std::string moved = posted.is_gzipped ? std::move(posted.body) : gzip(posted.body);
  return {last.node,           last.mark, last.entry,      report_id,       posted.arrival.time(),
          origin.collected_at, run.last,  run.longest_gap, std::move(moved)};
}

}  // namespace gpuinv::collector
