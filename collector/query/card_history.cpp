#include "collector/query/card_history.h"

#include <set>

#include "base/find.h"
#include "collector/model/refusal.h"
#include "collector/query/node_at.h"
#include "collector/store/entries.h"
#include "collector/store/events.h"
#include "collector/store/incidents.h"
#include "collector/store/placements.h"
#include "inventory/codec.h"
#include "inventory/fabric.h"
#include "inventory/inventory_fields.h"

namespace gpuinv::collector {
namespace {

// Few reports are read, since each takes milliseconds and adds only the faults that made no event.
constexpr std::size_t kMostReportsOfStay = 40;
constexpr std::size_t kMostReportsOfCard = 120;

struct CardDetails {
  ObservedCard card;  // With all that the node's earlier reports said of it.
  Chassis chassis;
};

// A GPU or an adapter, as it was known after that entry.
std::optional<CardDetails> card_details_at(Database& database, EntryId entry,
                                           const OptionalText& card) {
  const TimelineState state = load_state(database, entry).value_or(TimelineState());
  const KnownCard* known = find_card(state, card);
  return known != nullptr ? std::optional(CardDetails{known->card, state.chassis}) : std::nullopt;
}

// The last reports that began during the stay, the newest first.
std::vector<Entry> reports_during(Database& database, const Stay& stay) {
  const Placement& placement = stay.placement;
  std::vector<Entry> reports;
  auto entry = entry_at(database, placement.node_id, stay.until.value_or(kNow));
  while (entry && entry->first.at >= placement.since.at && reports.size() < kMostReportsOfStay) {
    if (entry->kind == EntryKind::report) reports.push_back(*entry);
    entry = last_entry(database, placement.node_id, entry->position.value_or(0));
  }
  return reports;
}

// The card as it was known at the end of that stay. The last reports may no longer have it.
std::optional<CardDetails> card_details_in(Database& database, const Stay& stay) {
  for (const Entry& entry : reports_during(database, stay)) {
    if (auto details = card_details_at(database, entry.id, stay.placement.card.id)) return details;
  }
  return std::nullopt;
}

// Takes what is not known yet, since a dead card tells little of itself.
void add_details(ObservedCard& card, const ObservedCard& was) {
  fill(card.part_number, was.part_number);
  fill(card.board_id, was.board_id);
  for (const auto field : {&DeviceModel::vendor, &DeviceModel::driver, &DeviceModel::vbios}) {
    fill(card.model.*field, was.model.*field);
  }
}

// A fault's time by the clock is worked out anew for each report.
void add_once(std::vector<Fault>& faults, const Fault& fault) {
  const auto is_same = [&](const Fault& known) {
    const bool is_at_once =
        known.uptime_ms ? known.uptime_ms == fault.uptime_ms && known.boot_id == fault.boot_id
                        : known.time == fault.time;
    return is_at_once && known.kind == fault.kind && known.code == fault.code;
  };
  if (std::ranges::none_of(faults, is_same)) faults.push_back(fault);
}

// Only a passed test is added, since a failed one is among the node's faults already.
void add_passed_test(ReturnedCard& returned, const Json& json) {
  const auto test = decode_as<std::optional<LastTest>>(json, "test");
  if (!test || test->result == TestVerdict::failed) return;
  const Fault fault{.time = test->time,
                    .kind = FaultKind::test,
                    .message = fmt::format("gpuinv test {}{}", name_of(test->result),
                                           test->detail ? ": " + *test->detail : "")};
  add_once(returned.faults, fault);
}

void add_reported_faults(ReturnedCard& returned, const Json& report) {
  const ObservedCard& card = returned.card;
  for (const Json& device : report.at("devices")) {
    if (device.at("id") == card.id) add_passed_test(returned, device.value("last_test", Json()));
  }
  for (const Json& json : report.value("faults", Json::array())) {
    auto fault = decode_as<Fault>(json, "fault");
    fault.process.reset();
    fault.detail.reset();
    // The serial alone could be that of the board's other GPU.
    const bool is_its_own =
        fault.device == card.id ||
        (fault.serial && fault.serial == card.serial && fault.pci_address == card.address);
    if (is_its_own) add_once(returned.faults, fault);
  }
}

// An event's message ends with the job in brackets, unless it was cut short within those.
std::string without_job(const std::string& message) {
  const bool may_name_a_job = message.ends_with(')') || message.ends_with("…");
  return message.substr(0, may_name_a_job ? message.rfind(" (") : std::string::npos);
}

// Serious faults outlive the reports as events. One that a report has listed is not added again.
void add_logged_faults(ReturnedCard& returned, const std::vector<Event>& events) {
  std::vector<std::string> told;
  for (const Fault& fault : returned.faults) {
    if (fault.severity != Severity::info) told.push_back(describe(fault));
  }
  for (const Event& event : events) {
    if (event.kind != EventKind(FleetChange::fault_logged)) continue;
    if (event.device != returned.card.id) continue;
    const auto same = std::ranges::find_if(told, [&](const std::string& text) {
      return event.message.find(text) != std::string::npos;
    });
    if (same != told.end()) {
      told.erase(same);
      continue;
    }
    returned.faults.push_back(
        {.time = format_stamp(event.occurred_at),
         .kind = event.after == name_of(FaultKind::test) ? FaultKind::test : FaultKind::driver,
         .severity = event.severity.value_or(Severity::warning),
         .message = without_job(event.message)});
  }
}

ReturnedCard returned_card(Database& database, const Stay& last_stay, const CardHistory& history) {
  const CardLabel& label = last_stay.placement.card;
  ReturnedCard returned{.card = {.id = label.id,
                                 .serial = label.serial,
                                 .address = parse_pci_address(label.address.value_or("")),
                                 .slot = label.slot,
                                 .model = {.name = label.name}},
                        .node = last_stay.placement.node};
  std::ranges::copy_if(history.speeds, std::back_inserter(returned.speeds),
                       [&](const Speed& speed) { return speed.device == label.id; });
  std::size_t reports_read = 0;
  for (const Stay& stay : history.stays) {
    if (stay.placement.card.id != label.id) continue;
    if (const auto details = card_details_in(database, stay)) {
      add_details(returned.card, details->card);
      if (&stay == &last_stay) {
        returned.chassis = details->chassis;
        returned.card.location = details->card.location;
      }
    }
    keep_highest(returned.error_counts, highest_counts(database, stay.placement.node_id, label));
    if (reports_read >= kMostReportsOfCard) continue;
    for (const Entry& entry : reports_during(database, stay)) {
      ++reports_read;
      if (const auto text = inventory_at(database, entry))
        add_reported_faults(returned, parse_json(*text));
    }
  }
  if (label.id.starts_with(kAdapterIdStart)) returned.firmware.swap(returned.card.model.vbios);
  add_logged_faults(returned, history.events);
  std::ranges::stable_sort(returned.faults, std::greater(), &Fault::time);
  const auto is_test = [](const Fault& fault) { return fault.kind == FaultKind::test; };
  std::ranges::copy_if(returned.faults, std::back_inserter(returned.tests), is_test);
  std::erase_if(returned.faults, is_test);
  return returned;
}

// Higher for a card that is more likely the reason for the return.
auto suspicion_of(const ReturnedCard& returned, const std::vector<Incident>& incidents) {
  std::pair<Severity, bool> worst{Severity::info, false};
  for (const Incident& incident : incidents) {
    if (incident.finding.device != returned.card.id) continue;
    worst = std::max(worst, {incident.finding.severity, incident.outcome != Ending::recovered});
  }
  double uncorrected = 0;
  double all = 0;
  for (const auto& [name, count] : returned.error_counts) {
    (name.starts_with("uncorrect") ? uncorrected : all) += static_cast<double>(count.value);
  }
  return std::tuple(worst.first == Severity::info ? decltype(worst)() : worst, uncorrected,
                    returned.faults.size(), all);
}

template <class Fact>
InMachine<Fact> in_machine(const Fact& fact, const std::optional<CardDetails>& then) {
  if (!then) return {fact};
  return {fact, then->chassis, then->card.model.driver};
}

// The history of the card and of the other chips on its board. Unrelated cards can share a
// placeholder serial, so those chips must also have been in its node.
CardHistory history_of_board(Database& database, CardQuery query) {
  query.most_rows = 100'000;
  CardHistory own = history_of_card(database, query);
  if (own.stays.empty()) return own;
  const Placement& last = own.stays.front().placement;
  if (last.card.id != query.name) return own;
  const auto is_elsewhere = [&](const Stay& stay) {
    return stay.placement.node_id != last.node_id;
  };
  if (!last.card.travels && std::ranges::any_of(own.stays, is_elsewhere)) {
    throw Refusal(400, "node: is needed, since several nodes have a device '{}'", last.card.id);
  }
  if (!last.card.serial) return own;
  query.name = *last.card.serial;
  CardHistory board = history_of_card(database, query);
  std::set<std::string> chips{last.card.id};
  for (const Stay& stay : board.stays) {
    if (!is_elsewhere(stay)) chips.insert(stay.placement.card.id);
  }
  const auto is_of_a_chip = [&](const Stay& stay) {
    return chips.contains(stay.placement.card.id);
  };
  return chips.size() > 1 && std::ranges::all_of(board.stays, is_of_a_chip) ? board : own;
}

}  // namespace

CardHistory history_of_card(Database& database, const CardQuery& query) {
  CardHistory history;
  std::map<std::int64_t, Event, std::greater<>> events;  // A replacement concerns two cards.
  for (const auto& [card, its_node] : cards_named(database, clip(query.name))) {
    if (query.node && its_node && its_node != query.node) continue;
    if (std::ssize(history.stays) + std::ssize(events) >= 2 * query.most_rows) break;
    const std::optional<NodeId> node = its_node ? its_node : query.node;
    Choice<NodeId> nodes;
    if (node) nodes.wanted.push_back(*node);
    // Only the reports of other nodes say that a card has gone to them.
    auto placements = placements_of(database, card, node, query.most_rows);
    if (node && !placements.empty() && placements.front().card.travels) {
      placements = placements_of(database, card, std::nullopt, query.most_rows);
    }
    for (Stay& stay : stays_of(std::move(placements), query.stale_after)) {
      if (!node || stay.placement.node_id == node) history.stays.push_back(std::move(stay));
    }
    const Window window{.limit = query.most_rows, .wants_total = false};
    for (const Event& event : list_events(database, {nodes, {{card}}}, window).rows) {
      events[event.id] = event;
    }
    std::ranges::move(list_incidents(database, {nodes, {{card}}}, window).rows,
                      std::back_inserter(history.incidents));
    if (!query.peers) continue;
    std::ranges::move(speeds_of(tests_of_card(database, card, node), *query.peers),
                      std::back_inserter(history.speeds));
  }
  for (auto& event : events) history.events.push_back(std::move(event.second));
  std::ranges::stable_sort(history.events, std::greater(), &Event::occurred_at);
  std::ranges::stable_sort(history.stays, std::greater(),
                           [](const Stay& stay) { return stay.placement.since.rank; });
  std::ranges::stable_sort(history.incidents, std::greater(), &Incident::started_at);
  return history;
}

std::optional<ReturnReport> return_report_of(Database& database, const CardQuery& query) {
  const CardHistory history = history_of_board(database, query);
  if (history.stays.empty()) return std::nullopt;
  std::vector<ReturnedCard> cards;
  std::set<std::string> ids;
  for (const Stay& stay : history.stays) {
    if (!ids.insert(stay.placement.card.id).second) continue;
    cards.push_back(returned_card(database, stay, history));
  }
  std::ranges::stable_sort(cards, std::greater(), [&](const ReturnedCard& card) {
    return suspicion_of(card, history.incidents);
  });
  const auto named = std::ranges::find(cards, query.name, [](auto& one) { return one.card.id; });
  ReturnReport report{named != cards.end() ? *named : cards.front(), now_stamp(), cards};
  for (Incident incident : history.incidents) {
    incident.acknowledgement.reset();
    const auto then =
        card_details_at(database, incident.key.entry.value_or(0), incident.finding.device);
    report.incidents.push_back(in_machine(incident, then));
  }
  for (const Stay& stay : history.stays) {
    report.stays.push_back(in_machine(stay, card_details_in(database, stay)));
  }
  return report;
}

}  // namespace gpuinv::collector
