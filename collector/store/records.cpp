#include "collector/store/records.h"

#include <spdlog/spdlog.h>

#include "collector/model/news.h"
#include "inventory/codec.h"
#include "inventory/inventory_fields.h"
#include "net/gzip.h"

// Gives a struct a `fields` list (inventory/field.h) whose keys are the names of these members. So
// a member that a release has stored needs a line in `former_keys` when it is renamed.
#define GPUINV_MEMBER(member) field(#member, record.member);
#define GPUINV_RECORD(Type, ...)                                          \
  void fields(Is<Type> auto& record, auto&& field) {                      \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(GPUINV_MEMBER, __VA_ARGS__)) \
    collector::former_keys(record, field);                                \
  }

namespace gpuinv {
namespace collector {

// The keys of release 0.2.0. They are only read, since a record that is being written is const.
void former_keys(const auto&, auto&) {}
void former_keys(ObservedCard& card, auto& field) { field("sight", card.visibility); }
void former_keys(Observation& seen, auto& field) { field("machine", seen.chassis); }
void former_keys(Placement& placement, auto& field) { field("source", placement.key); }
void former_keys(RecentReports& recent, auto& field) { field("rivals", recent.other_boots); }
void former_keys(Incident& incident, auto& field) { field("source", incident.key); }

void former_keys(Alarm& alarm, auto& field) {
  field("casualty", alarm.affected);
  // That release knew a silence by the id of its event.
  if (alarm.finding.code == kNodeSilent) alarm.id = -std::abs(alarm.id);
}

void former_keys(KnownCard& known, auto& field) {
  field("whereabouts", known.status);
  field("sighting", known.placement);
}

}  // namespace collector

GPUINV_RECORD(SlurmType, name, model, from_settings)
GPUINV_RECORD(SlurmNode, name, cpus, real_memory_mib, gres, features, further_keys, autodetect,
              gres_lines, comments, types, warnings)

namespace collector {

// What a report showed.
GPUINV_RECORD(DeviceModel, type, vendor, name, driver, vbios, capability, memory_bytes,
              memory_shared_with_host, extensions, part_number, profiles)
GPUINV_RECORD(ObservedCard, id, has_uuid, is_named, serial, part_number, board_id, address, slot,
              location, pci_device_id, model, extensions, state, visibility, is_for_jobs,
              is_offered, partitions, traits, shown_by)
GPUINV_RECORD(Chassis, make, product, serial)
GPUINV_RECORD(Health, state, problem)
GPUINV_RECORD(StoredFinding, code, severity, device, message, advice)
GPUINV_RECORD(ReportedFault, key, code, severity, device, message, uptime_ms, time, active_as)
GPUINV_RECORD(Observation, hostname, chassis, labels, clique, traits, drivers, health, service,
              blind, remembers, broken_probes, skipped_probes, cards, adapters, vanished,
              meant_to_go, extensions, findings, faults)

// What was known of a node after an entry.
GPUINV_RECORD(Moment, at, rank, uptime_ms)
GPUINV_RECORD(RowKey, entry, subject)
GPUINV_RECORD(CardLabel, id, travels, name, serial, address, slot)
GPUINV_RECORD(Placement, key, card, since, last)
GPUINV_RECORD(AffectedDevice, model, serial, slot, address, gpus)
GPUINV_RECORD(Incident, key, finding, started_at, affected, further_faults)
GPUINV_RECORD(OpenIncident, incident, card_answered, broken_probes, faults)
GPUINV_RECORD(KnownCard, card, reported_id, status, has_answered, is_recalled, is_missed,
              settled_state, boot_id, placement, last_shown)
GPUINV_RECORD(TimelineState, hostname, chassis, traits, drivers, clique, is_in_repair,
              silent_probes, cards, adapters, incidents, told_faults)
GPUINV_RECORD(DeviceSummary, id, reported_id, serial, address, slot, since, is_offered, state,
              has_uuid, last_known, partitions, model)
GPUINV_RECORD(Snapshot, hostname, state, problem, findings, service, blind, devices, chassis,
              labels, rack, clique, bios, kernel)

// What is kept once for each node.
GPUINV_RECORD(Receipt, report_id, boot_id, moment)
GPUINV_RECORD(OtherBoot, boot_id, uptime_ms, heard, entry, is_contested, is_alive)
GPUINV_RECORD(RecentReports, receipts, other_boots)
GPUINV_RECORD(NodeDetails, collected_at, slurm, slurm_without_missing, slurm_error)
GPUINV_RECORD(Version1Node, slurm, first_seen, last_seen)
GPUINV_RECORD(ErrorCount, value, read_at)
GPUINV_RECORD(CardErrors, id, serial, counts)

// What a receiver has been told.
GPUINV_RECORD(Alarm, id, node, finding, affected, started_at, ended_at, outcome, is_acknowledged,
              further_faults)
GPUINV_RECORD(Notice, news, alarm, times)
GPUINV_RECORD(Watch, alarm, is_told, times)
GPUINV_RECORD(ReceiverState, last_incident, last_event, gathered_at, watches, unsent, message_id,
              sent_ms, most_notices, has_taken_one)

// It rises when a key changes its meaning. Releases before 0.3 stored the bare record.
constexpr int kRecordVersion = 1;

std::string as_text(const Observation& seen) { return compact_json(encode(seen)); }
std::string as_text(const TimelineState& state) { return compact_json(encode(state)); }

template <class Record>
std::string pack(const Record& record) {
  return gzip(compact_json({{"version", kRecordVersion}, {"record", encode(record)}}));
}

template <class Record>
std::optional<Record> unpack(const OptionalText& bytes, std::string_view what,
                             std::string_view id) {
  if (!bytes) return std::nullopt;
  try {
    const Json json = parse_json(gunzip(*bytes));
    if (!json.contains("version")) return decode_as<Record>(json, "record");
    if (json["version"] != kRecordVersion) throw Error("its version is unknown");
    return decode_as<Record>(json.at("record"), "record");
  } catch (const std::exception& error) {
    spdlog::warn("the {} {} is damaged: {}", what, id, error.what());
    return std::nullopt;
  }
}

#define GPUINV_STORED(Type)               \
  template std::string pack(const Type&); \
  template std::optional<Type> unpack(const OptionalText&, std::string_view, std::string_view)

GPUINV_STORED(Observation);
GPUINV_STORED(TimelineState);
GPUINV_STORED(Snapshot);
GPUINV_STORED(std::vector<DeviceModel>);
GPUINV_STORED(RecentReports);
GPUINV_STORED(NodeDetails);
GPUINV_STORED(Version1Node);
GPUINV_STORED(std::vector<CardErrors>);
GPUINV_STORED(LastTest);
GPUINV_STORED(ReceiverState);

}  // namespace collector
}  // namespace gpuinv
