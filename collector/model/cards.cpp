// What became of each GPU and adapter from one report to the next: its events, its placements, and
// the end of its incidents when it leaves. inventory/cards.h decides which card is which.

#include "inventory/cards.h"

#include <fmt/core.h>

#include <set>

#include "base/find.h"
#include "base/text.h"
#include "collector/model/timeline_state.h"

namespace gpuinv::collector {
namespace {

Card identity_of(const ObservedCard& card, bool is_adapter, bool is_gone = false) {
  return {.id = card.id,
          .is_named = card.is_named || card.has_uuid,
          .address = card.address,
          .slot = card.slot,
          .serial = card.serial,
          .product = card.pci_device_id,
          .kind = is_adapter ? card.pci_device_id.value_or("")
                             : fmt::format("{} {}", card.model.vendor.value_or(""),
                                           name_of(card.model.type)),
          .is_gone = is_gone};
}

// The reported card, with what it does not say of itself taken from earlier reports.
ObservedCard recall(const KnownCard& known, ObservedCard card, const Card& identity) {
  const ObservedCard& before = known.card;
  card.has_uuid |= before.has_uuid && identity.id == before.id;
  card.id = identity.id;
  card.is_named = identity.is_named;
  card.address = identity.address;
  card.slot = identity.slot;
  card.serial = identity.serial;
  card.pci_device_id = identity.product;
  fill(card.part_number, before.part_number);
  fill(card.board_id, before.board_id);
  fill(card.location, before.location);
  for (const auto field : {&DeviceModel::vendor, &DeviceModel::name, &DeviceModel::driver,
                           &DeviceModel::vbios, &DeviceModel::capability}) {
    fill(card.model.*field, before.model.*field);
  }
  fill(card.model.memory_bytes, before.model.memory_bytes);
  card.model.memory_shared_with_host |= before.model.memory_shared_with_host;
  card.traits.insert(before.traits.begin(), before.traits.end());
  if (card.visibility == Visibility::unknown) card.is_for_jobs = before.is_for_jobs;
  // What its driver said earlier is better than what the bus and the other sources say now.
  if (known.has_answered && card.visibility != Visibility::answers) {
    card.model.name = before.model.name;
    card.model.memory_bytes = before.model.memory_bytes;
    card.model.profiles = before.model.profiles;
    card.partitions = before.partitions;
  }
  return card;
}

ChangeKind for_an_adapter(ChangeKind kind) {
  using enum ChangeKind;
  if (kind == device_added) return adapter_added;
  if (kind == device_removed) return adapter_removed;
  if (kind == device_replaced) return adapter_replaced;
  return kind == device_moved ? adapter_moved : kind;
}

// Follows either the GPUs or the adapters through one report.
class CardFold {
 public:
  CardFold(FoldStep& step, const Observation& seen, bool of_adapters)
      : step_(step), seen_(seen), of_adapters_(of_adapters) {}

  void run() {
    std::vector<KnownCard>& cards = of_adapters_ ? step_.state.adapters : step_.state.cards;
    const std::vector<ObservedCard>& reported = of_adapters_ ? seen_.adapters : seen_.cards;
    for (const Placement* open : open_placements(step_.state)) subjects_.insert(open->key.subject);
    std::vector<KnownCard> before = std::exchange(cards, {});
    for (const CardMatch& match : matches_of(before, reported)) {
      KnownCard* known = match.known ? &before[*match.known] : nullptr;
      const ObservedCard* card = match.seen ? &reported[*match.seen] : nullptr;
      if (known != nullptr && card != nullptr) {
        cards.push_back(match.fate == CardFate::same ? follow(std::move(*known), *card, match.card)
                                                     : replace(*known, *card));
      } else if (card != nullptr) {
        if (step_.state.hostname && !is_hidden(*card, step_.state.silent_probes)) tell_added(*card);
        cards.push_back(meet(*card));
      } else if (known != nullptr && follow_unlisted(*known, cards.size() < 2 * kMostDevices)) {
        cards.push_back(std::move(*known));
      }
    }
    if (!of_adapters_) adopt_vanished(cards);
    tell_states();
  }

 private:
  std::vector<CardMatch> matches_of(const std::vector<KnownCard>& before,
                                    const std::vector<ObservedCard>& reported) const {
    std::vector<Card> known;
    std::vector<Card> seen;
    known.reserve(before.size());
    seen.reserve(reported.size());
    for (const KnownCard& one : before) {
      known.push_back(identity_of(one.card, of_adapters_, one.status == CardStatus::gone));
    }
    for (const ObservedCard& card : reported) seen.push_back(identity_of(card, of_adapters_));
    return match_cards(known, seen);
  }

  static bool is_hidden(const ObservedCard& card, const std::vector<std::string>& silent_probes) {
    return std::ranges::find_first_of(card.shown_by, silent_probes) != card.shown_by.end();
  }

  void tell(ChangeKind kind, const ObservedCard& card, OptionalText before, OptionalText after,
            std::string_view what) {
    step_.tell({.kind = of_adapters_ ? for_an_adapter(kind) : kind,
                .device = card.id,
                .before = std::move(before),
                .after = std::move(after),
                .message = fmt::format("{}: {}", card.place(), what)});
  }

  void tell_added(const ObservedCard& card, std::string_view more = "") {
    tell(ChangeKind::device_added, card, {}, card.id,
         fmt::format("added {}{}", describe(card.label()), more));
  }

  void tell_removed(const ObservedCard& card) {
    tell(ChangeKind::device_removed, card, card.id, {}, "removed " + describe(card.label()));
  }

  // Opens the card's placement, or updates its label with what has become known of the card.
  void place(KnownCard& known, std::optional<Moment> last = std::nullopt) {
    const CardLabel label = known.card.label();
    if (known.placement && known.placement->card == label) return;
    if (!known.placement) {
      std::string subject = label.id;
      while (!subjects_.insert(subject).second) subject += '+';
      known.placement = {.key = {step_.entry, subject}, .since = step_.now, .last = last};
    }
    known.placement->card = label;
    known.last_shown.reset();
    step_.placements.push_back(*known.placement);
  }

  void close_placement(KnownCard& known) {
    if (known.placement) subjects_.erase(known.placement->key.subject);
    step_.close_placement(known);
  }

  // The card may still be there, but this report is no evidence of that.
  void stop_confirming(KnownCard& known) {
    if (!known.placement || known.placement->last) return;
    known.placement->last = step_.last_report;
    step_.placements.push_back(*known.placement);
  }

  KnownCard meet(const ObservedCard& card) {
    KnownCard known{.card = card,
                    .reported_id = card.id,
                    .has_answered = card.visibility == Visibility::answers,
                    .settled_state = card.state,
                    .boot_id = step_.boot_id};
    // The node remembers the UUID of a card that cannot answer.
    known.is_recalled = card.is_named && !card.has_uuid && !known.has_answered;
    known.card.has_uuid |= known.is_recalled;
    place(known, known.is_recalled ? std::optional(step_.now) : std::nullopt);
    return known;
  }

  void forget(KnownCard& known, Ending outcome) {
    close_placement(known);
    step_.end_incidents_of(known.card.id, outcome);
  }

  KnownCard replace(KnownCard& known, const ObservedCard& card) {
    const std::string old = describe(known.card.label());
    if (known.status == CardStatus::gone) {
      tell_added(card, " in place of " + old);
    } else if (known.card.has_uuid && card.has_uuid && known.card.address == card.address) {
      if (of_adapters_) tell_removed(known.card);  // For the old card's own history.
      tell(ChangeKind::device_replaced, card, known.card.id, card.id,
           fmt::format("replaced {} with {}", old, describe(card.label())));
    } else {  // device_replaced is only for two known UUIDs at one address.
      tell_removed(known.card);
      tell_added(card);
    }
    forget(known, Ending::replaced);
    return meet(card);
  }

  KnownCard follow(KnownCard known, const ObservedCard& reported, const Card& identity) {
    const ObservedCard before = std::exchange(known.card, recall(known, reported, identity));
    const ObservedCard& card = known.card;
    const bool has_moved = before.address && before.address != card.address;
    if (known.status == CardStatus::gone) {
      tell_added(card);
    } else if (has_moved) {
      tell(ChangeKind::device_moved, card, before.place(), card.place(),
           fmt::format("{} moved here from {}", describe(card.label()), before.place()));
    }
    tell_traits(before, card);
    if (before.id != card.id) rename_incidents(before.id, card.id);
    follow_placement(known, before.travels(), reported.has_uuid, has_moved);
    // An unknown state is no change of state.
    if (card.state != State::unknown) {
      const State was = std::exchange(known.settled_state, card.state);
      if (was != State::unknown && was != card.state) {
        new_states_[{card.model.vendor, was, card.state}].push_back(card);
      }
    }
    const bool answers = card.visibility == Visibility::answers;
    known.is_recalled = card.id != reported.id || card.serial != reported.serial ||
                        ((known.has_answered || known.is_recalled) && !answers);
    known.has_answered |= answers;
    known.reported_id = reported.id;
    known.status = CardStatus::listed;
    known.is_missed = false;
    return known;
  }

  void rename_incidents(const std::string& before, const std::string& after) {
    for (OpenIncident& open : step_.state.incidents) {
      if (open.incident.finding.device != before) continue;
      open.incident.finding.device = after;
      step_.incidents.push_back(open.incident);
    }
  }

  // Between two boots a card may have been anywhere, so each boot has a placement of its own. Until
  // the card gives its UUID in that boot it is only presumed to be there, and any node to which it
  // does give it has the better claim.
  void follow_placement(KnownCard& known, bool travels, bool gives_uuid, bool has_moved) {
    const bool is_anew = travels && known.boot_id != step_.boot_id;
    if (is_anew && !gives_uuid) {
      stop_confirming(known);
      if (has_moved) close_placement(known);
      return place(known, known.last_shown.value_or(step_.now));
    }
    const bool was_unconfirmed = known.placement && known.placement->last;
    if (is_anew || has_moved || was_unconfirmed) close_placement(known);
    known.boot_id = step_.boot_id;
    place(known);
  }

  void tell_traits(const ObservedCard& before, const ObservedCard& after) {
    static constexpr Watched kOfAdapters[] = {{ChangeKind::firmware_changed, "firmware", nullptr}};
    for (const Watched& watched :
         of_adapters_ ? std::span<const Watched>(kOfAdapters) : watched_values()) {
      const auto was = before.traits.find(name_of(watched.kind));
      const auto is = after.traits.find(name_of(watched.kind));
      if (was == before.traits.end() || !differs(was->second, is->second)) continue;
      tell(watched.kind, after, was->second, is->second,
           fmt::format("{} changed from {} to {}", watched.label, was->second, is->second));
    }
  }

  // For a known card that the report lacks. False if the node can forget it.
  bool follow_unlisted(KnownCard& known, bool has_room) {
    if (known.status != CardStatus::gone) {
      if (has_room && (is_hidden(known.card, seen_.broken_probes) ||
                       is_hidden(known.card, seen_.skipped_probes))) {
        known.status = CardStatus::unseen;
        stop_confirming(known);
        return true;
      }
      tell_removed(known.card);
      close_placement(known);
      known.status = CardStatus::gone;
    }
    const Card identity = identity_of(known.card, of_adapters_);
    const auto is_it = [&](const std::string& id) { return is_called(identity, id); };
    const bool node_misses_it = std::ranges::any_of(seen_.findings, [&](const StoredFinding& one) {
      return one.device && is_it(*one.device) && (of_adapters_ || one.code == kCardMissing);
    });
    known.is_missed =
        !node_misses_it && is_needed(known.card) && std::ranges::none_of(seen_.meant_to_go, is_it);
    if (has_room && (node_misses_it || known.is_missed)) return true;
    forget(known, Ending::removed);
    return false;
  }

  // Whether the node is incomplete without this card. For an adapter only the node can tell, but
  // once it has reported one as missing, forgetting it does not end that.
  bool is_needed(const ObservedCard& card) const {
    const Chassis& was = step_.state.chassis;
    if (differs(was.product, seen_.chassis.product) || differs(was.serial, seen_.chassis.serial)) {
      return false;
    }
    if (!of_adapters_) return card.is_for_jobs && card.address;
    return std::ranges::any_of(step_.state.incidents, [&](const OpenIncident& open) {
      const StoredFinding& finding = open.incident.finding;
      return finding.code == kAdapterMissing && finding.device == card.id &&
             finding.severity == Severity::critical;
    });
  }

  // The node can report a card as missing that went before the collector first heard of the node.
  void adopt_vanished(std::vector<KnownCard>& cards) const {
    for (const ObservedCard& card : seen_.vanished) {
      const bool is_known = std::ranges::any_of(cards, [&](const KnownCard& known) {
        return known.card.id == card.id || known.card.address == card.address;
      });
      if (is_known || cards.size() >= 2 * kMostDevices) continue;
      cards.push_back({.card = card, .status = CardStatus::gone});
    }
  }

  // What happens to most of a driver's cards at once has one cause, and is one event.
  void tell_states() {
    for (const auto& [change, cards] : new_states_) {
      const OptionalText& vendor = std::get<0>(change);
      const std::string before(name_of(std::get<1>(change)));
      const std::string after(name_of(std::get<2>(change)));
      const std::string what = fmt::format("state changed from {} to {}", before, after);
      const auto all = std::ranges::count_if(seen_.cards, [&](const ObservedCard& card) {
        return card.model.vendor == vendor && card.model.type != DeviceType::cpu;
      });
      if (cards.size() > 1 && 2 * std::ssize(cards) > all) {
        step_.tell({.kind = ChangeKind::state_changed,
                    .before = before,
                    .after = after,
                    .message = fmt::format("{}: {}", count_of(cards.size(), "GPU"), what)});
        continue;
      }
      for (const ObservedCard& card : cards)
        tell(ChangeKind::state_changed, card, before, after, what);
    }
  }

  FoldStep& step_;
  const Observation& seen_;
  bool of_adapters_;
  std::set<std::string> subjects_;  // The subjects of the open placements.
  std::map<std::tuple<OptionalText, State, State>, std::vector<ObservedCard>> new_states_;
};

}  // namespace

void follow_cards(FoldStep& step, const Observation& seen) {
  CardFold(step, seen, true).run();
  CardFold(step, seen, false).run();
}

const KnownCard* find_card(const TimelineState& state, const OptionalText& id) {
  for (const auto* cards : {&state.cards, &state.adapters}) {
    for (const KnownCard& known : *cards) {
      if (known.card.id == id) return &known;
    }
  }
  return nullptr;
}

OptionalText known_id_of(const TimelineState& state, const OptionalText& reported_id) {
  if (!reported_id) return std::nullopt;
  const bool is_address = is_made_from_address(*reported_id);
  for (const auto* cards : {&state.cards, &state.adapters}) {
    for (const KnownCard& known : *cards) {
      const bool is_it =
          known.status == CardStatus::listed
              ? known.reported_id == reported_id
              : is_address && is_called(identity_of(known.card, false), *reported_id);
      if (is_it) return known.card.id;
    }
  }
  return reported_id;
}

}  // namespace gpuinv::collector
