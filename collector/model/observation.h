#pragma once

// What the history takes from one report. It is small, and outlives the report itself.

#include <span>

#include "collector/model/facts.h"

namespace gpuinv::collector {

// From best to worst. `stale` comes of silence, and never of a report.
enum class NodeState { ok, unknown, warning, critical, stale };
constexpr auto names_of(NodeState) {
  return enum_names("ok", "unknown", "warning", "critical", "stale");
}

// The verdict on a node, as the fleet's lists show it.
struct Health {
  NodeState state = NodeState::ok;
  OptionalText problem;
};

// What the equal devices of a node share. An adapter's firmware stands in `vbios`.
struct DeviceModel {
  DeviceType type = DeviceType::gpu;
  OptionalText vendor;
  OptionalText name;
  OptionalText driver;
  OptionalText vbios;
  OptionalText capability;
  std::optional<Bytes> memory_bytes;
  bool memory_shared_with_host = false;
  // Only summaries have these two.
  std::string extensions;  // OpenCL's, with a space before and after each.
  OptionalText part_number;
  std::string profiles;  // Those of its partitions, each once, with a space before and after each.

  auto operator<=>(const DeviceModel&) const = default;  // NOLINT(modernize-use-nullptr)
};

// How much a scan could learn of a card.
enum class Visibility { answers, unknown, failed, unclaimed, set_aside };
constexpr auto names_of(Visibility) {
  return enum_names("answers", "unknown", "failed", "unclaimed", "set_aside");
}

// Values whose change is an event, each under the name of that kind of event.
using TrackedValues = std::map<std::string, std::string, std::less<>>;

// A GPU or an adapter, as one report shows it.
struct ObservedCard {
  std::string id;
  bool has_uuid = false;  // Then the id is that.
  bool is_named = false;  // The id names this card and not its place, if only by the node's memory.
  OptionalText serial;
  OptionalText part_number;
  OptionalText board_id;  // An adapter's.
  std::optional<PciAddress> address;
  OptionalText slot;
  std::optional<gpuinv::Location> location;
  OptionalText pci_device_id;
  DeviceModel model;
  int extensions = 0;  // A position in the observation's `extensions`.
  State state = State::ok;
  Visibility visibility = Visibility::answers;
  bool is_for_jobs = true;
  bool is_offered = false;
  int partitions = 0;
  TrackedValues traits;
  // The probes that show it. A scan in which they did not answer is no evidence that it has gone.
  std::vector<std::string> shown_by;

  // Whether its id follows it from node to node. Processors of one model can share a UUID.
  bool travels() const { return has_uuid && model.type != DeviceType::cpu; }
  CardLabel label() const;
  std::string place() const { return address ? to_string(*address) : id; }
};

struct Chassis {
  OptionalText make;
  OptionalText product;
  OptionalText serial;  // Unset for a placeholder that firmware gives many machines.
};

struct ReportedFault {
  std::string key;   // The same in every report.
  std::string code;  // "xid 48", or only the kind.
  Severity severity = Severity::info;
  OptionalText device;
  std::string message;
  std::optional<std::int64_t> uptime_ms;  // For one of the report's own boot.
  std::optional<Timestamp> time;          // For the others, by the node's clock.
  OptionalText active_as;                 // Its description, while it is active.
};

// A row of the list of faults, which has the jobs' own too.
struct ListedFault : ReportedFault {
  Blame blame = Blame::unknown;
  OptionalText job;
  OptionalText serial;
  OptionalText slot;
  OptionalText address;
  std::int64_t count = 1;
  // These are set when it is read from the store.
  std::int64_t id = 0;
  Timestamp occurred_at = 0;
  std::string node;
};

struct Observation {
  std::string hostname;
  Chassis chassis;
  Labels labels;
  OptionalText clique;
  TrackedValues traits;
  TrackedValues drivers;  // By the driver's name.
  Health health;
  std::optional<ServiceStatus> service;
  bool blind = false;
  bool remembers = false;  // The node had a memory. Only 0.2.0 stored this, for upgrade.cpp.
  std::vector<std::string> broken_probes;
  std::vector<std::string> skipped_probes;
  std::vector<ObservedCard> cards;
  std::vector<ObservedCard> adapters;
  std::vector<ObservedCard> vanished;    // The cards that the node remembers and misses.
  std::vector<std::string> meant_to_go;  // The ids of the cards that were removed on purpose.
  std::vector<std::string> extensions;   // Each different list of OpenCL extensions.
  std::vector<StoredFinding> findings;   // Each code once for each device.
  std::vector<ReportedFault> faults;
};

inline bool is_out_of_service(const std::optional<ServiceStatus>& service) {
  return service && service->state != ServiceState::in_service;
}

inline constexpr std::string_view kCardMissing = "device_missing";
inline constexpr std::string_view kAdapterMissing = "adapter_missing";

// Far above any real node, and so low that no node can hold up the rest.
inline constexpr std::size_t kMostDevices = 256;
inline constexpr std::size_t kMostFindings = 512;
inline constexpr std::size_t kMostFaults = 128;

// What is past those limits is left out.
Observation observe(const Inventory& inventory);

// Adds to an observation that 0.2.0 stored what that release did not take from its report.
void complete_observation(Observation& seen, const Inventory& inventory);

std::vector<ListedFault> all_faults_in(const Inventory& inventory);

// When it happened, by the collector's clock.
Timestamp time_of(const ReportedFault& fault, const Moment& report);

// The version of the driver that runs it.
OptionalText driver_of(const Device& device, const Software& software);

// A value of the node itself whose change is an event.
struct TrackedNodeValue {
  FleetChange kind;
  std::string_view label;
  OptionalText (*read)(const Node&);
};
std::span<const TrackedNodeValue> tracked_node_values();

// One report must not fill the memory, or every list, with a name of megabytes.
std::string clip(std::string_view text, std::size_t longest = 255);
OptionalText clip_known(const OptionalText& text);

}  // namespace gpuinv::collector
