#include "collector/model/summary.h"

#include "base/find.h"
#include "health/peers.h"

namespace gpuinv::collector {
namespace {

int position_of(std::vector<DeviceModel>& models, const DeviceModel& model) {
  if (!contains(models, model)) models.push_back(model);
  return static_cast<int>(std::ranges::find(models, model) - models.begin());
}

DeviceSummary summary_of(std::vector<DeviceModel>& models, const KnownCard& known,
                         const Observation& seen) {
  const ObservedCard& card = known.card;
  const bool is_listed = known.status == CardStatus::listed;
  DeviceModel model = card.model;
  model.part_number = card.part_number;
  if (is_listed && card.extensions < std::ssize(seen.extensions)) {
    model.extensions = seen.extensions[card.extensions];
  }
  const Timestamp since = known.placement ? known.placement->since.at : 0;
  return {
      .id = card.id,
      .reported_id = is_listed && known.reported_id != card.id ? known.reported_id : OptionalText(),
      .serial = card.serial,
      .address = card.address,
      .slot = card.slot,
      .since = card.travels() ? std::nullopt : std::optional(since),
      .state = is_listed ? card.state : State::unknown,
      .is_offered = is_listed && card.is_offered,
      .has_uuid = card.has_uuid,
      .last_known = !is_listed || known.is_recalled,
      .partitions = card.partitions,
      .model = position_of(models, model)};
}

void worsen(Snapshot& node, NodeState state, std::string_view problem) {
  if (state <= node.state) return;
  node.state = state;
  node.problem = clip(problem);
}

void add_code(Snapshot& node, const StoredFinding& finding) {
  if (finding.severity == Severity::info || contains(node.findings, finding.code)) return;
  node.findings.push_back(finding.code);
}

void add_own_findings(Snapshot& node, const std::vector<StoredFinding>& findings) {
  for (const StoredFinding& finding : findings) {
    add_code(node, finding);
    // As in a node's own verdict, a warning does not hide that its state is unknown.
    if (finding.severity == Severity::critical) {
      worsen(node, NodeState::critical, finding.message);
    } else if (node.state != NodeState::unknown) {
      worsen(node, NodeState::warning, finding.message);
    }
  }
}

void set_snapshot(NodeSummary& node, Snapshot snapshot, std::vector<DeviceModel> models) {
  node.snapshot = std::make_shared<const Snapshot>(std::move(snapshot));
  node.models = std::make_shared<const std::vector<DeviceModel>>(std::move(models));
}

}  // namespace

int NodeSummary::gpu_count() const {
  const auto is_gpu = [&](const DeviceSummary& one) {
    return model_of(one).type != DeviceType::cpu;
  };
  return static_cast<int>(std::ranges::count_if(devices(), is_gpu));
}

void take_snapshot(NodeSummary& node, const Observation& seen, const TimelineState& state) {
  const auto trait = [&](FleetChange kind) {
    const auto found = state.traits.find(name_of(kind));
    return found != state.traits.end() ? OptionalText(found->second) : std::nullopt;
  };
  Snapshot snapshot{.hostname = state.hostname.value_or(""),
                    .state = seen.health.state,
                    .problem = seen.health.problem,
                    .service = seen.service,
                    .blind = seen.blind,
                    .chassis = seen.chassis,
                    .labels = seen.labels,
                    .clique = state.clique,
                    .bios = trait(FleetChange::bios_changed),
                    .kernel = trait(FleetChange::kernel_changed)};
  std::vector<DeviceModel> models;
  for (const KnownCard& known : state.cards) {
    if (known.card.location) fill(snapshot.rack, known.card.location->chassis_serial);
    if (known.status == CardStatus::gone) continue;
    snapshot.devices.push_back(summary_of(models, known, seen));
  }
  std::ranges::sort(snapshot.devices, {}, [](const DeviceSummary& device) {
    return std::tuple(!device.address, device.address, std::string_view(device.id));
  });
  for (const StoredFinding& finding : seen.findings) add_code(snapshot, finding);
  add_own_findings(snapshot, missed_cards(state));
  if (const auto* unseen = find_by(state.cards, &KnownCard::status, CardStatus::unseen)) {
    worsen(snapshot, NodeState::unknown, "the state of " + unseen->card.id + " is unknown");
  }
  set_snapshot(node, std::move(snapshot), std::move(models));
}

void add_fleet_findings(NodeSummary& node, const std::vector<StoredFinding>& raised,
                        const std::set<std::string>& elsewhere) {
  if (raised.empty() && elsewhere.empty()) return;
  Snapshot snapshot = *node.snapshot;
  add_own_findings(snapshot, raised);
  std::erase_if(snapshot.devices,
                [&](const auto& device) { return elsewhere.contains(device.id); });
  std::vector<DeviceModel> models;
  for (DeviceSummary& device : snapshot.devices) {
    const auto is_slow = [&](const StoredFinding& finding) {
      return finding.code == kSlowerThanPeers.code && finding.device == device.id;
    };
    if (device.state == State::ok && std::ranges::any_of(raised, is_slow))
      device.state = State::degraded;
    device.model = position_of(models, node.model_of(device));
  }
  set_snapshot(node, std::move(snapshot), std::move(models));
}

}  // namespace gpuinv::collector
