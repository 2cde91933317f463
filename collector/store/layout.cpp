#include "collector/store/layout.h"

namespace gpuinv::collector {
namespace {

// Once released, these change only with kLayoutVersion and a migration. Times are seconds since
// 1970, ranks are milliseconds, and records.cpp says what the blobs hold.
constexpr std::string_view kTables = R"(
  -- A node without is_listed has been retired, and one without a name has been erased.
  CREATE TABLE nodes (id {key}, hostname TEXT NOT NULL, machine_serial TEXT,
                      is_listed BIGINT NOT NULL, first_seen BIGINT NOT NULL,
                      last_seen BIGINT NOT NULL, revision BIGINT NOT NULL, mark TEXT, state TEXT,
                      problem TEXT, gpus BIGINT, ledger {blob}, summary {blob});
  CREATE INDEX nodes_of_serial ON nodes (machine_serial) WHERE machine_serial IS NOT NULL;
  CREATE INDEX nodes_by_revision ON nodes (revision);
  -- Also the former ones, all in lower case.
  CREATE TABLE names (name TEXT PRIMARY KEY, short_name TEXT NOT NULL, node_id BIGINT NOT NULL);
  CREATE INDEX names_of_short_name ON names (short_name);

  -- The record: each node's timeline, what was observed, and the last report of each run.
  CREATE TABLE entries (id {number_key}, node_id BIGINT NOT NULL, place BIGINT, kind TEXT NOT NULL,
                        subject TEXT NOT NULL, report_id TEXT, boot_id TEXT,
                        first_at BIGINT NOT NULL, first_rank BIGINT NOT NULL, first_uptime BIGINT,
                        last_at BIGINT NOT NULL, last_rank BIGINT NOT NULL, last_uptime BIGINT,
                        longest_gap BIGINT NOT NULL, weight BIGINT NOT NULL,
                        arrived BIGINT NOT NULL, replaced BIGINT, has_body BIGINT NOT NULL,
                        is_inherited BIGINT NOT NULL, portrait_id BIGINT, models_id BIGINT);
  CREATE INDEX entries_in_order ON entries (node_id, place);
  CREATE INDEX entries_of_report ON entries (node_id, report_id);
  CREATE INDEX replaced_entries ON entries (replaced) WHERE has_body = 1 AND replaced IS NOT NULL;
  CREATE TABLE observations (entry_id {number_key}, packed {blob} NOT NULL);
  CREATE TABLE bodies (entry_id {number_key}, packed {blob} NOT NULL);
  CREATE TABLE moved_values (entry_id {number_key}, packed {blob} NOT NULL);
  CREATE TABLE pulses (id {key}, node_id BIGINT NOT NULL UNIQUE, mark TEXT NOT NULL,
                       entry_id BIGINT NOT NULL, report_id TEXT NOT NULL, arrived BIGINT NOT NULL,
                       collected_at TEXT NOT NULL, last_at BIGINT NOT NULL,
                       last_rank BIGINT NOT NULL, last_uptime BIGINT, longest_gap BIGINT NOT NULL,
                       moved {blob} NOT NULL);

  -- What is derived from it. A row without an entry is the collector's own word, or was inherited.
  CREATE TABLE memories (entry_id {number_key}, packed {blob} NOT NULL);
  -- Portraits, and lists of models, which all nodes share as node 0. An entry names one of each.
  CREATE TABLE parts (id {key}, node_id BIGINT NOT NULL, digest TEXT NOT NULL,
                      packed {blob} NOT NULL, UNIQUE (node_id, digest));
  CREATE TABLE events (id {key}, node_id BIGINT NOT NULL, entry_id BIGINT, time BIGINT NOT NULL,
                       occurred_at BIGINT NOT NULL, kind TEXT NOT NULL, device TEXT, before TEXT,
                       after TEXT, severity TEXT, from_node TEXT, message TEXT NOT NULL);
  CREATE INDEX events_of_node ON events (node_id, id);
  CREATE INDEX events_of_entry ON events (entry_id) WHERE entry_id IS NOT NULL;
  CREATE INDEX events_of_presence ON events (node_id, id, kind, occurred_at)
    WHERE kind IN ('node_silent', 'node_returned', 'node_first_seen');
  CREATE INDEX events_of_kind ON events (kind, id, time, occurred_at);
  CREATE INDEX events_of_device ON events (device) WHERE device IS NOT NULL;
  CREATE INDEX events_of_replaced ON events (before) WHERE kind = 'device_replaced';
  -- For each block of ids, by kind and severity. A row without a kind says that the block is tallied.
  CREATE TABLE event_tallies (block BIGINT NOT NULL, kind TEXT, severity TEXT, number BIGINT,
                              min_id BIGINT, max_id BIGINT, min_time BIGINT, max_time BIGINT,
                              min_occurred_at BIGINT, max_occurred_at BIGINT);
  CREATE INDEX tallies_of_block ON event_tallies (block);
  CREATE TABLE incidents (id {key}, node_id BIGINT NOT NULL, entry_id BIGINT, subject TEXT NOT NULL,
                          device TEXT, code TEXT NOT NULL, severity TEXT NOT NULL,
                          message TEXT NOT NULL, advice TEXT, started_at BIGINT NOT NULL,
                          ended_at BIGINT, outcome TEXT, model TEXT, serial TEXT, slot TEXT,
                          address TEXT, gpus BIGINT NOT NULL DEFAULT 0);
  CREATE UNIQUE INDEX incidents_of_source ON incidents (entry_id, subject);
  CREATE INDEX incidents_of_node ON incidents (node_id, ended_at);
  CREATE INDEX incidents_of_device ON incidents (device) WHERE device IS NOT NULL;
  CREATE INDEX incidents_of_severity ON incidents (severity, ended_at);
  CREATE INDEX incidents_by_end ON incidents (ended_at);
  CREATE TABLE sightings (node_id BIGINT NOT NULL, entry_id BIGINT, subject TEXT NOT NULL,
                          device TEXT NOT NULL, travels BIGINT NOT NULL, name TEXT, serial TEXT,
                          address TEXT, since_at BIGINT NOT NULL, since_rank BIGINT NOT NULL,
                          last_at BIGINT, last_rank BIGINT, until_at BIGINT, until_rank BIGINT,
                          claim TEXT NOT NULL, slot TEXT);
  CREATE UNIQUE INDEX sightings_of_source ON sightings (entry_id, subject);
  CREATE INDEX sightings_of_device ON sightings (device);
  CREATE INDEX sightings_of_serial ON sightings (serial) WHERE serial IS NOT NULL;
  CREATE INDEX disputed_sightings ON sightings (node_id) WHERE claim <> 'sole' AND until_at IS NULL;
  -- Every card that a node has shown, and the nodes that have shown a card which another has too.
  CREATE TABLE card_names (node_id {number_key}, packed {blob} NOT NULL);
  CREATE TABLE disputants (node_id {number_key});

  -- What admins have said, the incidents that it covers up to which severity, and who was told what.
  CREATE TABLE acknowledgements (id {key}, node_id BIGINT NOT NULL, device TEXT, code TEXT,
                                 note TEXT NOT NULL, made_by TEXT NOT NULL, made_at BIGINT NOT NULL,
                                 until_at BIGINT, ended_at BIGINT, covers_absence BIGINT NOT NULL,
                                 saw_absence BIGINT NOT NULL);
  CREATE INDEX acknowledgements_of_node ON acknowledgements (node_id, ended_at);
  CREATE INDEX acknowledgements_by_end ON acknowledgements (ended_at, until_at);
  CREATE TABLE covers (incident_id BIGINT NOT NULL, acknowledgement_id BIGINT NOT NULL,
                       severity TEXT NOT NULL, PRIMARY KEY (incident_id, acknowledgement_id));
  CREATE TABLE receivers (name TEXT PRIMARY KEY, turn BIGINT NOT NULL, held_until BIGINT NOT NULL,
                          mailbox {blob} NOT NULL);

  CREATE TABLE numbers (name TEXT PRIMARY KEY, value BIGINT NOT NULL);
)";

// Public interface: docs/postgresql.md describes them, and columns are only added.
constexpr const char* kViews = R"(
  CREATE VIEW fleet_nodes AS
    SELECT hostname AS node, state, problem, gpus, to_timestamp(first_seen) AS first_seen,
           to_timestamp(coalesce(arrived, last_seen)) AS last_seen
    FROM nodes LEFT JOIN pulses ON node_id = nodes.id WHERE is_listed = 1;
  CREATE VIEW fleet_devices AS
    SELECT hostname AS node, device, name, serial, address
    FROM sightings JOIN nodes ON nodes.id = node_id WHERE until_at IS NULL AND claim <> 'lapsed';
  CREATE VIEW fleet_incidents AS
    SELECT incidents.id, hostname AS node, device, code, severity, message,
           to_timestamp(started_at) AS started_at, to_timestamp(ended_at) AS ended_at, outcome
    FROM incidents JOIN nodes ON nodes.id = node_id;
  CREATE VIEW fleet_events AS
    SELECT events.id, to_timestamp(time) AS time, to_timestamp(occurred_at) AS occurred_at,
           hostname AS node, kind, device, before, after, severity, from_node, message
    FROM events JOIN nodes ON nodes.id = node_id;
)";

}  // namespace

void create_tables(Database& database, Dialect dialect) {
  const bool is_sqlite = dialect == Dialect::sqlite;
  database.script(fmt::format(
      kTables,
      fmt::arg("key", is_sqlite ? "INTEGER PRIMARY KEY AUTOINCREMENT" : "BIGSERIAL PRIMARY KEY"),
      fmt::arg("number_key", is_sqlite ? "INTEGER PRIMARY KEY" : "BIGINT PRIMARY KEY"),
      fmt::arg("blob", is_sqlite ? "BLOB" : "BYTEA")));
  if (!is_sqlite) database.script(kViews);
}

void require_known_version(std::int64_t version) {
  if (version <= kLayoutVersion) return;
  throw DatabaseError("it is version {}, from a newer release; this one reads up to version {}",
                      version, kLayoutVersion);
}

}  // namespace gpuinv::collector
