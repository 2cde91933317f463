#include "collector/fleet/summary.h"

#include "base/find.h"

namespace gpuinv::collector {
namespace {

DeviceSummary summary_of(std::vector<Model>& models, const KnownCard& known,
                         const Observation& seen) {
  const Card& card = known.in_slot();
  const bool is_listed = known.whereabouts == Whereabouts::listed;
  Model model = card.model;
  model.part_number = card.part_number;
  const auto& sighting = known.stand_in ? known.stand_in_sighting : known.sighting;
  if (is_listed && card.extensions < std::ssize(seen.extensions)) {
    model.extensions = seen.extensions[card.extensions];
  }
  if (!contains(models, model)) models.push_back(model);
  return {
      .id = card.id,
      .reported_id = is_listed && known.reported_id != card.id ? known.reported_id : OptionalText(),
      .serial = card.serial,
      .address = card.address,
      .slot = card.slot,
      .since = sighting ? sighting->since.at : 0,
      .state = is_listed ? card.state : State::unknown,
      .is_offered = is_listed && card.is_offered,
      .has_uuid = card.has_uuid,
      .last_known = !is_listed || (known.is_recalled && !known.stand_in),
      .partitions = card.partitions,
      .model = static_cast<int>(std::ranges::find(models, model) - models.begin())};
}

void worsen(NodeSummary& node, NodeState state, std::string_view problem) {
  if (state <= node.reported_state) return;
  node.reported_state = state;
  node.problem = clip(problem);
}

void add_code(NodeSummary& node, const Complaint& finding) {
  if (finding.severity == Severity::info || contains(node.findings, finding.code)) return;
  node.findings.push_back(finding.code);
}

}  // namespace

int NodeSummary::gpu_count() const {
  return static_cast<int>(std::ranges::count_if(
      devices, [&](const auto& device) { return model_of(device).type != DeviceType::cpu; }));
}

void summarize(NodeSummary& node, const Observation& seen, const Memory& memory,
               std::vector<Complaint> raised, const std::set<std::string>& elsewhere) {
  node.reported_state = seen.health.state;
  node.problem = seen.health.problem;
  node.blind = seen.blind;
  node.make = seen.machine.make;
  node.product = seen.machine.product;
  node.machine_serial = seen.machine.serial;
  node.labels = seen.labels;
  node.findings.clear();
  std::vector<DeviceSummary> devices;
  std::vector<Model> models;
  for (const KnownCard& known : memory.cards) {
    if (known.whereabouts == Whereabouts::gone || elsewhere.contains(known.in_slot().id)) continue;
    devices.push_back(summary_of(models, known, seen));
  }
  node.models = std::move(models);
  std::ranges::sort(devices, {}, [](const DeviceSummary& device) {
    return std::tuple(!device.address, device.address, std::string_view(device.id));
  });
  node.devices = devices;  // A copy has no spare capacity.
  for (const Complaint& finding : seen.findings) add_code(node, finding);
  std::ranges::move(missed_cards(memory), std::back_inserter(raised));
  for (const Complaint& finding : raised) {
    add_code(node, finding);
    worsen(node, finding.severity == Severity::critical ? NodeState::critical : NodeState::warning,
           finding.message);
  }
  if (const auto* unseen = find_by(memory.cards, &KnownCard::whereabouts, Whereabouts::unseen)) {
    worsen(node, NodeState::unknown, "the state of " + unseen->card.id + " is unknown");
  }
}

}  // namespace gpuinv::collector
