#pragma once

// What the history says: events, incidents, and where cards have been.

#include "collector/model/entry.h"
#include "inventory/diff.h"
#include "inventory/fabric.h"
#include "inventory/queries.h"

namespace gpuinv::collector {

// The kinds of event that `gpuinv diff` does not know.
enum class FleetChange {
  node_first_seen,
  node_removed,
  node_renamed,
  node_silent,
  node_returned,
  node_repaired,
  kernel_changed,
  bios_changed,
  cpu_changed,
  host_memory_changed,
  finding_raised,
  finding_cleared,
  finding_closed,
  fault_logged,
  acknowledged,
  acknowledgement_ended,
};
constexpr auto names_of(FleetChange) {
  return enum_names("node_first_seen", "node_removed", "node_renamed", "node_silent",
                    "node_returned", "node_repaired", "kernel_changed", "bios_changed",
                    "cpu_changed", "host_memory_changed", "finding_raised", "finding_cleared",
                    "finding_closed", "fault_logged", "acknowledged", "acknowledgement_ended");
}

using EventKind = std::variant<FleetChange, ChangeKind>;

inline std::string_view kind_name(const EventKind& kind) {
  return std::visit([](auto held) { return name_of(held); }, kind);
}

inline std::optional<EventKind> parse_event_kind(std::string_view name) {
  if (const auto kind = parse_enum<FleetChange>(name)) return *kind;
  return parse_enum<ChangeKind>(name);
}

// One change, as the API lists it.
struct Event {
  EventKind kind;
  OptionalText device;
  OptionalText before;
  OptionalText after;
  std::optional<Severity> severity;  // A finding's or a fault's.
  OptionalText from_node;            // Where a device was before.
  std::string message;
  Timestamp occurred_at = 0;
  std::optional<EntryId> entry;  // The one that it was derived from.
  // These are set when it is stored.
  std::int64_t id = 0;
  Timestamp time = 0;  // When it became known.
  NodeId node_id = 0;
  std::string node;
};

// Names a row by the entry that began it, so that folding again finds the same row. What the
// collector raises by itself, or has inherited, has no entry. A row keeps its subject when its card
// gets another id, and no two open rows of a node have the same.
struct RowKey {
  std::optional<EntryId> entry;
  std::string subject;

  auto operator<=>(const RowKey&) const = default;
};

// A finding, with no more than the history keeps of it.
struct StoredFinding {
  std::string code;
  Severity severity = Severity::info;
  OptionalText device;
  std::string message;
  OptionalText advice;
};

// The same for one finding on one card or node, whatever its words.
inline std::string subject_of(const StoredFinding& finding) {
  return finding.code + ' ' + finding.device.value_or("");
}

enum class Ending { recovered, replaced, removed, retired };
constexpr auto names_of(Ending) {
  return enum_names("recovered", "replaced", "removed", "retired");
}

// An incident's card, as it was known when the incident began.
struct AffectedDevice {
  OptionalText model;
  OptionalText serial;
  OptionalText slot;
  OptionalText address;
  int gpus = 0;  // For an incident of the node itself: how many were out of use.
};

// An admin's statement that a node's present faults are known.
struct Acknowledgement {
  std::int64_t id = 0;
  NodeId node_id = 0;
  std::string node;
  OptionalText device;
  OptionalText code;
  std::string note;
  std::string by;
  Timestamp made_at = 0;
  std::optional<Timestamp> until;
  std::optional<Timestamp> ended_at;
  bool covers_absence = false;            // That the node is silent, or its state unknown.
  bool saw_absence = false;               // The node has been absent since it was made.
  std::optional<Timestamp> silent_since;  // The last report before the silence that it covers.
  std::optional<Timestamp> absence_ended_at;

  bool still_covers_absence() const { return covers_absence && !absence_ended_at; }
};

inline constexpr std::string_view kNodeSilent = "node_silent";

// An info that lasts from a node's drain to its resume.
inline constexpr std::string_view kOutOfService = "out_of_service";

// One finding on one card or node, from its start to its end.
struct Incident {
  RowKey key;
  StoredFinding finding;
  Timestamp started_at = 0;
  std::optional<Timestamp> ended_at;
  std::optional<Ending> outcome;
  AffectedDevice affected;
  int further_faults = 0;  // Other faults that have joined it since its start.
  // These are set when it is read from the store.
  std::int64_t id = 0;
  NodeId node_id = 0;
  std::string node;
  std::optional<Acknowledgement> acknowledgement;  // The last that covered it.

  // It rises whenever the incident becomes more severe, or another fault joins it.
  int revision() const { return static_cast<int>(finding.severity) + further_faults; }
};

// Such an id names a card only together with its node. Any other is the same card in any node.
inline bool is_made_from_address(std::string_view id) {
  return !names_a_card(id) || id.starts_with(adapter_id_at(""));
}

// What tells one card from another for a person.
struct CardLabel {
  std::string id;
  bool travels = false;  // The id is a UUID that follows the card from node to node.
  OptionalText name;
  OptionalText serial;
  OptionalText address;
  OptionalText slot;

  bool operator==(const CardLabel&) const = default;
};

// "NVIDIA L4 (GPU-..., serial 123)".
inline std::string describe(const CardLabel& card) {
  const std::string serial = card.serial ? ", serial " + *card.serial : "";
  return card.name.value_or("a device") + " (" + card.id + serial + ")";
}

// What other nodes' reports make of a card that a node still counts as its own.
enum class Ownership {
  sole,
  lapsed,  // Another node has reported it since.
  shared,  // Another running node reports it too.
};
constexpr auto names_of(Ownership) { return enum_names("sole", "lapsed", "shared"); }

// One node's claim that a card was in one slot, during one boot.
struct Placement {
  RowKey key;
  CardLabel card;
  Moment since;
  std::optional<Moment> last;   // The last report that confirmed it. Unset while all do.
  std::optional<Moment> until;  // The first report that no longer had it.
  // These are set when it is read from the store.
  NodeId node_id = 0;
  std::string node;
  Ownership ownership = Ownership::sole;
  std::optional<Timestamp> lapsed_at;  // From then on the card was no longer here.
  bool is_inherited = false;
};

}  // namespace gpuinv::collector
