#include "collector/store/layout.h"

namespace gpuinv::collector {
namespace {

// Once released, these change only with kLayoutVersion and a migration. Times are seconds since
// 1970, ranks are milliseconds, and records.cpp says what the blobs hold.
constexpr std::string_view kTables = R"(
  -- A node without is_listed has been retired, and one without a name has been erased.
  CREATE TABLE IF NOT EXISTS nodes (
    id {key}, hostname TEXT NOT NULL, machine_serial TEXT, is_listed BIGINT NOT NULL,
    first_seen BIGINT NOT NULL, last_seen BIGINT NOT NULL, revision BIGINT NOT NULL,
    state TEXT, problem TEXT, gpus BIGINT, recent_reports {blob}, details {blob});
  -- Each node's present and former names, in lower case.
  CREATE TABLE IF NOT EXISTS names (
    name TEXT PRIMARY KEY, short_name TEXT NOT NULL, node_id BIGINT NOT NULL);

  -- What was reported: each node's timeline, what each entry showed, and its last report.
  CREATE TABLE IF NOT EXISTS entries (
    id {number_key}, node_id BIGINT NOT NULL, place BIGINT, kind TEXT NOT NULL,
    subject TEXT NOT NULL, report_id TEXT, boot_id TEXT,
    first_at BIGINT NOT NULL, first_rank BIGINT NOT NULL, first_uptime BIGINT,
    last_at BIGINT NOT NULL, last_rank BIGINT NOT NULL, last_uptime BIGINT,
    longest_gap BIGINT NOT NULL, weight BIGINT NOT NULL, arrived BIGINT NOT NULL, replaced BIGINT,
    has_body BIGINT NOT NULL, is_inherited BIGINT NOT NULL, snapshot_id BIGINT, models_id BIGINT);
  CREATE TABLE IF NOT EXISTS observations (entry_id {number_key}, packed {blob} NOT NULL);
  CREATE TABLE IF NOT EXISTS bodies (entry_id {number_key}, packed {blob} NOT NULL);
  CREATE TABLE IF NOT EXISTS moved_values (entry_id {number_key}, packed {blob} NOT NULL);
  CREATE TABLE IF NOT EXISTS heartbeats (
    id {key}, node_id BIGINT NOT NULL UNIQUE, mark TEXT NOT NULL, entry_id BIGINT NOT NULL,
    report_id TEXT NOT NULL, arrived BIGINT NOT NULL, collected_at TEXT NOT NULL,
    last_at BIGINT NOT NULL, last_rank BIGINT NOT NULL, last_uptime BIGINT,
    longest_gap BIGINT NOT NULL, moved {blob} NOT NULL);
  CREATE TABLE IF NOT EXISTS error_counts (node_id {number_key}, packed {blob} NOT NULL);
  -- A card has one latest test for each of the conditions that it was tested under.
  CREATE TABLE IF NOT EXISTS tests (
    id {key}, node_id BIGINT NOT NULL, device TEXT NOT NULL, ended TEXT NOT NULL,
    tested_at BIGINT NOT NULL, conditions TEXT NOT NULL, is_latest BIGINT NOT NULL,
    packed {blob} NOT NULL, UNIQUE (device, node_id, ended));
  CREATE TABLE IF NOT EXISTS faults (
    id {key}, node_id BIGINT NOT NULL, subject TEXT NOT NULL, occurred_at BIGINT NOT NULL,
    code TEXT NOT NULL, severity TEXT NOT NULL, blame TEXT NOT NULL, job TEXT, device TEXT,
    serial TEXT, slot TEXT, address TEXT, message TEXT NOT NULL, lines BIGINT NOT NULL,
    UNIQUE (node_id, subject));

  -- What is derived from it. A row without an entry was made by the collector itself, as for a
  -- silence, or was taken over from release 0.1.0.
  CREATE TABLE IF NOT EXISTS states (entry_id {number_key}, packed {blob} NOT NULL);
  -- Each entry names a snapshot and a list of models here. Nodes share those lists, as node 0's.
  CREATE TABLE IF NOT EXISTS snapshots (
    id {key}, node_id BIGINT NOT NULL, digest TEXT NOT NULL, packed {blob} NOT NULL,
    UNIQUE (node_id, digest));
  CREATE TABLE IF NOT EXISTS events (
    id {key}, node_id BIGINT NOT NULL, entry_id BIGINT, time BIGINT NOT NULL,
    occurred_at BIGINT NOT NULL, kind TEXT NOT NULL, device TEXT, before TEXT, after TEXT,
    severity TEXT, from_node TEXT, message TEXT NOT NULL);
  -- The reported end is that of the node's own timeline. A move of the card can end it earlier.
  -- A row with an id below 0 is a silence, and has the negative of the id of its event.
  CREATE TABLE IF NOT EXISTS incidents (
    id {key}, node_id BIGINT NOT NULL, entry_id BIGINT, subject TEXT NOT NULL, device TEXT,
    code TEXT NOT NULL, severity TEXT NOT NULL, message TEXT NOT NULL, advice TEXT,
    started_at BIGINT NOT NULL, ended_at BIGINT, outcome TEXT, model TEXT, serial TEXT, slot TEXT,
    address TEXT, gpus BIGINT NOT NULL DEFAULT 0, further_faults BIGINT NOT NULL DEFAULT 0,
    reported_end BIGINT, reported_outcome TEXT, moved_at BIGINT);
  CREATE UNIQUE INDEX IF NOT EXISTS incidents_of_source ON incidents (entry_id, subject);
  CREATE TABLE IF NOT EXISTS placements (
    node_id BIGINT NOT NULL, entry_id BIGINT, subject TEXT NOT NULL, device TEXT NOT NULL,
    travels BIGINT NOT NULL, name TEXT, serial TEXT, address TEXT,
    since_at BIGINT NOT NULL, since_rank BIGINT NOT NULL, last_at BIGINT, last_rank BIGINT,
    until_at BIGINT, until_rank BIGINT, ownership TEXT NOT NULL, slot TEXT, lapsed_at BIGINT);
  CREATE UNIQUE INDEX IF NOT EXISTS placements_of_key ON placements (entry_id, subject);
  -- For the search: each card that a node has had, once, with its UUID and serial in lower case.
  CREATE TABLE IF NOT EXISTS cards (
    node_id BIGINT NOT NULL, device TEXT NOT NULL, travels BIGINT NOT NULL, names TEXT NOT NULL,
    UNIQUE (node_id, device, names));

  -- What admins have said, the incidents that it covers as they were then, and who was told what.
  CREATE TABLE IF NOT EXISTS acknowledgements (
    id {key}, node_id BIGINT NOT NULL, device TEXT, code TEXT, note TEXT NOT NULL,
    made_by TEXT NOT NULL, made_at BIGINT NOT NULL, until_at BIGINT, ended_at BIGINT,
    covers_absence BIGINT NOT NULL, saw_absence BIGINT NOT NULL, silent_since BIGINT,
    absence_ended_at BIGINT);
  CREATE TABLE IF NOT EXISTS covers (
    incident_id BIGINT NOT NULL, acknowledgement_id BIGINT NOT NULL, severity TEXT NOT NULL,
    further_faults BIGINT NOT NULL DEFAULT 0, PRIMARY KEY (incident_id, acknowledgement_id));
  CREATE TABLE IF NOT EXISTS receivers (
    name TEXT PRIMARY KEY, turn BIGINT NOT NULL, held_until BIGINT NOT NULL,
    packed {blob} NOT NULL);

  CREATE TABLE IF NOT EXISTS numbers (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
)";

constexpr const char* kIndexes[] = {
    "nodes_of_serial ON nodes (machine_serial) WHERE machine_serial IS NOT NULL",
    "nodes_by_revision ON nodes (revision)",
    "names_of_short_name ON names (short_name)",
    "entries_in_order ON entries (node_id, place)",
    "entries_of_report ON entries (node_id, report_id)",
    "replaced_entries ON entries (replaced) WHERE has_body = 1 AND replaced IS NOT NULL",
    "latest_tests ON tests (id) WHERE is_latest = 1",
    "faults_by_time ON faults (occurred_at, id)",
    "faults_of_job ON faults (job) WHERE job IS NOT NULL",
    "events_of_node ON events (node_id, id)",
    "events_of_entry ON events (entry_id) WHERE entry_id IS NOT NULL",
    "events_of_kind ON events (kind, id, time, occurred_at)",
    "events_by_time ON events (occurred_at, id, time, severity, kind, node_id)",
    "events_of_device ON events (device) WHERE device IS NOT NULL",
    "events_of_replaced ON events (before) WHERE kind = 'device_replaced'",
    "incidents_of_node ON incidents (node_id, ended_at)",
    "incidents_of_device ON incidents (device) WHERE device IS NOT NULL",
    "incidents_of_severity ON incidents (severity, ended_at)",
    "incidents_by_start ON incidents (started_at, id)",
    "incidents_by_end ON incidents (ended_at)",
    "disputed_placements ON placements (node_id) WHERE ownership <> 'sole'",
    "placements_of_card ON placements (device)",
    "placements_of_board ON placements (serial) WHERE serial IS NOT NULL",
    "acknowledgements_of_node ON acknowledgements (node_id, ended_at)",
    "acknowledgements_by_end ON acknowledgements (ended_at, until_at)"};

// Public interface: docs/api.md describes them, and columns are only added.
constexpr const char* kViews = R"(
  CREATE OR REPLACE VIEW fleet_nodes AS
    SELECT hostname AS node, state, problem, gpus, to_timestamp(first_seen) AS first_seen,
           to_timestamp(coalesce(arrived, last_seen)) AS last_seen
    FROM nodes LEFT JOIN heartbeats ON node_id = nodes.id WHERE is_listed = 1;
  CREATE OR REPLACE VIEW fleet_devices AS
    SELECT hostname AS node, device, name, serial, address
    FROM placements JOIN nodes ON nodes.id = node_id WHERE until_at IS NULL AND ownership <> 'lapsed';
  CREATE OR REPLACE VIEW fleet_incidents AS
    SELECT incidents.id, hostname AS node, device, code, severity, message,
           to_timestamp(started_at) AS started_at, to_timestamp(ended_at) AS ended_at, outcome
    FROM incidents JOIN nodes ON nodes.id = node_id WHERE incidents.id > 0;
  CREATE OR REPLACE VIEW fleet_events AS
    SELECT events.id, to_timestamp(time) AS time, to_timestamp(occurred_at) AS occurred_at,
           hostname AS node, kind, device, before, after, severity, from_node, message
    FROM events JOIN nodes ON nodes.id = node_id;
)";

}  // namespace

void create_tables(Database& database) {
  const bool is_sqlite = database.is_sqlite();
  database.script(fmt::format(
      kTables,
      fmt::arg("key", is_sqlite ? "INTEGER PRIMARY KEY AUTOINCREMENT" : "BIGSERIAL PRIMARY KEY"),
      fmt::arg("number_key", is_sqlite ? "INTEGER PRIMARY KEY" : "BIGINT PRIMARY KEY"),
      fmt::arg("blob", is_sqlite ? "BLOB" : "BYTEA")));
  for (const char* index : kIndexes) {
    database.script(fmt::format("CREATE INDEX IF NOT EXISTS {}", index));
  }
  if (!is_sqlite) database.script(kViews);
}

}  // namespace gpuinv::collector
