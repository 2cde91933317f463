#include "collector/past/past_fleet.h"

#include "collector/past/past_node.h"
#include "collector/store/nodes.h"
#include "collector/store/parts.h"

namespace gpuinv::collector {
namespace {

// Makes the fleet of one time from the present one. A node reads from the database only a portrait
// that is not its present one.
class Retrospect {
 public:
  Retrospect(Database& database, Snapshot past, std::size_t most_nodes)
      : database_(database), past_(std::move(past)), disputants_(all_disputants(database)) {
    drafts_.reserve(most_nodes);
  }

  // Those that are in the present first, in its order.
  void add(NodeId id, const Chronicle& chronicle, SharedNode present) {
    const auto& eras = chronicle.eras;
    const auto era = std::find_if(eras.rbegin(), eras.rend(),
                                  [&](const Era& one) { return one.since <= past_.now; });
    if (era == eras.rend() || era->parts.portrait == 0) return;
    const Timestamp last_seen = last_seen_by(past_, chronicle, *era, present.get());
    const bool looks_the_same = present && present->stored_as.portrait == era->parts.portrait;
    // What it has not lost since its latest report, it had not lost then.
    const bool may_lack_cards = last_seen < past_.now && !(looks_the_same && era->is_latest) &&
                                std::ranges::binary_search(disputants_, id);
    const bool has_circumstances =
        may_lack_cards ||
        std::ranges::any_of(chronicle.remarks, [&](auto& one) { return one.holds(past_.now); });
    if (!looks_the_same) portrait_ids_.push_back(era->parts.portrait);
    model_ids_.insert(era->parts.models);
    drafts_.push_back({id, first_seen_by(chronicle, present.get()), last_seen, era->parts,
                       has_circumstances, std::move(present)});
  }

  Snapshot finish() {
    std::ranges::sort(portrait_ids_);
    portraits_ = load_parts<Portrait>(database_, portrait_ids_);
    const std::vector<std::int64_t> model_ids(model_ids_.begin(), model_ids_.end());
    for (auto& [id, list] : load_parts<std::vector<Model>>(database_, model_ids)) {
      models_.emplace(id, std::move(list));
    }
    std::vector<SharedNode> others;
    past_.nodes.reserve(drafts_.size());
    walk(
        drafts_,
        [](const Draft& draft) {
          if (draft.present) prefetch(*draft.present);
        },
        [](const Draft& draft) {
          if (draft.present) prefetch(*draft.present->portrait);
        },
        [&](Draft& slot) {
          const Draft draft = std::move(slot);  // So that it lets go of a node that is at hand.
          SharedNode node = is_as_now(draft) ? draft.present : summary_from(draft);
          if (!node) return;
          const bool has_its_place = draft.present && draft.present->hostname == node->hostname;
          (has_its_place ? past_.nodes : others).push_back(std::move(node));
        });
    const auto by_name = [](const SharedNode& one, const SharedNode& other) {
      return HostOrder()(one->hostname, other->hostname);
    };
    std::ranges::stable_sort(others, by_name);
    const auto middle = past_.nodes.insert(past_.nodes.end(), others.begin(), others.end());
    std::inplace_merge(past_.nodes.begin(), middle, past_.nodes.end(), by_name);
    return std::move(past_);
  }

 private:
  struct Draft {
    NodeId id = 0;
    Timestamp first_seen = 0;
    Timestamp last_seen = 0;
    PartIds parts;
    bool has_circumstances = false;
    SharedNode present;
  };

  bool is_as_now(const Draft& draft) const {
    const NodeSummary* now = draft.present.get();
    return now != nullptr && now->stored_as == draft.parts && !draft.has_circumstances &&
           !now->coverage.has_acknowledgement && past_.last_seen_of(*now) == draft.last_seen;
  }

  // None where a part is damaged.
  SharedNode summary_from(const Draft& draft) {
    const NodeSummary* now = draft.present.get();
    const bool looks_the_same = now != nullptr && now->stored_as.portrait == draft.parts.portrait;
    const auto models = models_.find(draft.parts.models);
    auto stored = looks_the_same ? decltype(portraits_)::node_type()
                                 : portraits_.extract(draft.parts.portrait);
    if (models == models_.end() || (!looks_the_same && !stored)) return nullptr;
    NodeSummary node{.id = draft.id,
                     .first_seen = draft.first_seen,
                     .last_seen = draft.last_seen,
                     .portrait = looks_the_same
                                     ? now->portrait
                                     : std::make_shared<const Portrait>(std::move(stored.mapped())),
                     .models = models->second};
    node.hostname = looks_the_same ? now->hostname : node.portrait->hostname;
    if (draft.has_circumstances) add_circumstances(database_, past_, node);
    return std::make_shared<const NodeSummary>(std::move(node));
  }

  Database& database_;
  Snapshot past_;
  std::vector<NodeId> disputants_;
  std::vector<Draft> drafts_;
  std::vector<std::int64_t> portrait_ids_;
  std::set<std::int64_t> model_ids_;
  std::unordered_map<std::int64_t, Portrait> portraits_;
  std::unordered_map<std::int64_t, Shared<std::vector<Model>>> models_;
};

}  // namespace

std::unique_lock<std::mutex> PastFleet::lock_and_catch_up() {
  std::unique_lock lock(mutex_);
  if (last_revision(*database_) < revision_) {  // The database was restored.
    chronicles_.clear();
    revision_ = -1;
  }
  std::int64_t reached = revision_;
  std::vector<NodeId> saved = nodes_saved_since(*database_, reached);
  std::ranges::sort(saved);
  if (!saved.empty() && saved.back() >= std::ssize(chronicles_)) {
    chronicles_.resize(saved.back() + 1);
  }
  // A copy has no spare capacity.
  for_each_chronicle(*database_, saved,
                     [&](NodeId id, const Chronicle& read) { chronicles_[id] = Chronicle(read); });
  revision_ = reached;
  return lock;
}

void PastFleet::catch_up() { lock_and_catch_up(); }

Snapshot PastFleet::snapshot(Timestamp time, Duration stale_after) {
  Snapshot now = present_.snapshot(stale_after);
  const auto lock = lock_and_catch_up();
  Retrospect retrospect(*database_, empty_past(time, stale_after), chronicles_.size());
  std::vector<bool> is_present(chronicles_.size());
  const auto is_known = [&](const SharedNode& node) { return node->id < std::ssize(chronicles_); };
  walk(
      now.nodes, [](const SharedNode& node) { prefetch(*node); },
      [&](const SharedNode& node) {
        if (is_known(node)) prefetch(chronicles_[node->id]);
      },
      [&](const SharedNode& node) {
        if (is_known(node)) prefetch_items(chronicles_[node->id].eras);
      },
      [&](SharedNode& node) {
        if (!is_known(node)) return;
        const NodeId id = node->id;
        is_present[id] = true;
        retrospect.add(id, chronicles_[id], std::move(node));
      });
  for (NodeId id = 0; id < std::ssize(chronicles_); ++id) {
    if (!is_present[id]) retrospect.add(id, chronicles_[id], nullptr);
  }
  return retrospect.finish();
}

Losses PastFleet::losses(Period period, std::size_t most_offenders) {
  const auto lock = lock_and_catch_up();
  std::vector<const Failure*> failures;
  for (const Chronicle& chronicle : chronicles_) {
    for (const Failure& failure : chronicle.failures) {
      if (failure.started_at < period.to && failure.ended_at.value_or(period.from) >= period.from) {
        failures.push_back(&failure);
      }
    }
  }
  return losses_in(failures, period, now_stamp(), most_offenders);
}

void PastFleet::for_each_card_like(const Needle& part,
                                   const std::function<bool(const CardKey&)>& visit) {
  const auto lock = lock_and_catch_up();
  std::set<CardKey> visited;
  for (NodeId id = 0; id < std::ssize(chronicles_); ++id) {
    const std::string& packed = chronicles_[id].card_names;
    if (!part.is_in(packed)) continue;  // Their texts stand in it as they are.
    using Names = std::vector<CardName>;
    const auto names = unpack<Names>(packed, "list of the cards of node", std::to_string(id));
    for (const CardName& card : names.value_or(Names())) {
      const CardKey key{card.id, card.travels ? std::nullopt : std::optional(id)};
      if (is_found_by(card, part) && visited.insert(key).second && !visit(key)) return;
    }
  }
}

}  // namespace gpuinv::collector
