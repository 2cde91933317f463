#include "collector/fleet/summary.h"

#include "base/find.h"

namespace gpuinv::collector {
namespace {

int position_of(std::vector<Model>& models, const Model& model) {
  if (!contains(models, model)) models.push_back(model);
  return static_cast<int>(std::ranges::find(models, model) - models.begin());
}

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
  const Timestamp since = sighting ? sighting->since.at : 0;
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
      .last_known = !is_listed || (known.is_recalled && !known.stand_in),
      .partitions = card.partitions,
      .model = position_of(models, model)};
}

void worsen(Portrait& node, NodeState state, std::string_view problem) {
  if (state <= node.state) return;
  node.state = state;
  node.problem = clip(problem);
}

void add_code(Portrait& node, const Complaint& finding) {
  if (finding.severity == Severity::info || contains(node.findings, finding.code)) return;
  node.findings.push_back(finding.code);
}

void add_own_findings(Portrait& node, const std::vector<Complaint>& findings) {
  for (const Complaint& finding : findings) {
    add_code(node, finding);
    worsen(node, finding.severity == Severity::critical ? NodeState::critical : NodeState::warning,
           finding.message);
  }
}

void set_portrait(NodeSummary& node, Portrait portrait, std::vector<Model> models) {
  std::map<std::tuple<int, State, bool>, int> counts;
  for (const DeviceSummary& one : portrait.devices)
    ++counts[{one.model, one.state, one.is_offered}];
  portrait.batches.clear();
  for (const auto& [kind, count] : counts) {
    portrait.batches.push_back({get<int>(kind), get<State>(kind), get<bool>(kind), count});
  }
  portrait.device_names = trigrams_of(portrait.devices);
  node.portrait = std::make_shared<const Portrait>(std::move(portrait));
  node.models = std::move(models);
}

}  // namespace

Trigrams trigrams_of(const std::vector<DeviceSummary>& devices) {
  Trigrams names;
  for (const DeviceSummary& device : devices) {
    names.add(device.id);
    if (device.serial) names.add(*device.serial);
  }
  return names;
}

int NodeSummary::gpu_count() const {
  int count = 0;
  for (const Batch& batch : portrait->batches) {
    if (model_of(batch).type != DeviceType::cpu) count += batch.count;
  }
  return count;
}

void portray(NodeSummary& node, const Observation& seen, const Memory& memory) {
  Portrait portrait{.hostname = memory.hostname.value_or(""),
                    .state = seen.health.state,
                    .problem = seen.health.problem,
                    .blind = seen.blind,
                    .machine = seen.machine,
                    .labels = seen.labels};
  std::vector<Model> models;
  for (const KnownCard& known : memory.cards) {
    if (known.whereabouts == Whereabouts::gone) continue;
    portrait.devices.push_back(summary_of(models, known, seen));
  }
  std::ranges::sort(portrait.devices, {}, [](const DeviceSummary& device) {
    return std::tuple(!device.address, device.address, std::string_view(device.id));
  });
  for (const Complaint& finding : seen.findings) add_code(portrait, finding);
  add_own_findings(portrait, missed_cards(memory));
  if (const auto* unseen = find_by(memory.cards, &KnownCard::whereabouts, Whereabouts::unseen)) {
    worsen(portrait, NodeState::unknown, "the state of " + unseen->card.id + " is unknown");
  }
  set_portrait(node, std::move(portrait), std::move(models));
}

void retouch(NodeSummary& node, const std::vector<Complaint>& raised,
             const std::set<std::string>& elsewhere) {
  if (raised.empty() && elsewhere.empty()) return;
  Portrait portrait = *node.portrait;
  add_own_findings(portrait, raised);
  std::erase_if(portrait.devices,
                [&](const auto& device) { return elsewhere.contains(device.id); });
  std::vector<Model> models;
  for (DeviceSummary& device : portrait.devices) {
    device.model = position_of(models, node.model_of(device));
  }
  set_portrait(node, std::move(portrait), std::move(models));
}

}  // namespace gpuinv::collector
