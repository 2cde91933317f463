// The routes about one card: its history, and its return report as JSON and as text.

#include "collector/api/columns.h"
#include "collector/api/handlers.h"
#include "inventory/queries.h"

namespace gpuinv::collector {
namespace {

CardQuery read_card_query(Call& call) {
  CardQuery query{.name = call.arguments[0],
                  .stale_after = call.service.stale_after(),
                  .peers = call.service.peers};
  if (const OptionalText name = call.parameters.text("node"))
    query.node = call.service.read(require_node, *name);
  return query;
}

Refusal no_such_card(Call& call) {
  return {404, "no device has the id or serial '{}'", clip(call.arguments[0])};
}

ReturnReport require_return_report(Call& call) {
  auto report = call.service.read(return_report_of, read_card_query(call));
  if (!report) throw no_such_card(call);
  return *std::move(report);
}

// Each is a heading, and the member of the JSON that stands under or beside it.
using Headings = std::vector<std::pair<const char*, const char*>>;

std::string section_text(std::string_view title, const Json& items, const Headings& columns) {
  if (items.empty()) return fmt::format("\n{}\nNone recorded.\n", title);
  std::vector<Row> rows(1);
  for (const auto& column : columns) rows.front().emplace_back(column.first);
  for (const Json& item : items) {
    Row& row = rows.emplace_back();
    for (const auto& column : columns) row.emplace_back(cell_text(item.at(column.second)));
  }
  return fmt::format("\n{}\n{}", title, align_columns(rows));
}

std::string card_text(const ReturnedCard& returned) {
  Json card = as_json(returned);
  if (returned.card.location) card["location"] = describe(*returned.card.location);
  const Headings labels{
      {"Model", "model"},       {"Serial", "serial"},       {"Part number", "part_number"},
      {"Id", "device"},         {"VBIOS", "vbios"},         {"Firmware", "firmware"},
      {"Board id", "board_id"}, {"Driver", "driver"},       {"Last node", "node"},
      {"Slot", "slot"},         {"PCI address", "address"}, {"Location", "location"},
      {"Chassis make", "make"}, {"Chassis", "product"},     {"Chassis serial", "chassis_serial"}};
  std::vector<Row> facts;
  for (const auto& [label, key] : labels) {
    const bool is_rare =
        std::set<std::string_view>{"firmware", "board_id", "location"}.contains(key);
    if (!is_rare || !card[key].is_null()) facts.push_back({label, cell_text(card[key])});
  }
  Json counts = Json::array();
  for (const auto& count : card["error_counts"].items()) {
    counts.emplace_back(count.value())["name"] = count.key();
  }
  std::vector<Speed> speeds = returned.speeds;
  std::erase_if(speeds, [&](const Speed& one) {
    return one.tested_at != returned.speeds.front().tested_at &&
           one.tested_at != returned.speeds.back().tested_at;
  });
  const Headings of_fault{
      {"FIRST", "time"}, {"LAST", "last_time"}, {"TIMES", "count"}, {"WHAT", "message"}};
  return align_columns(facts) +
         section_text("Error counts", counts,
                      {{"NAME", "name"}, {"HIGHEST", "value"}, {"READ", "read_at"}}) +
         section_text("Faults", card["faults"], of_fault) +
         section_text("Tests", card["tests"], of_fault) +
         section_text("Speeds, in the last test and the first", as_json(speeds),
                      {{"WHEN", "tested_at"},
                       {"TEST", "name"},
                       {"SPEED", "text"},
                       {"LIKE GPUS", "peer_text"}});
}

}  // namespace

Response get_device_history(Call& call) {
  const CardHistory history = call.service.read(history_of_card, read_card_query(call));
  if (history.stays.empty()) throw no_such_card(call);
  return json_response({{"placements", as_json(history.stays)},
                        {"events", as_json(history.events)},
                        {"incidents", as_json(history.incidents)},
                        {"speeds", as_json(history.speeds)}});
}

Response get_return_report(Call& call) {
  return json_response(as_json(require_return_report(call)));
}

Response get_return_text(Call& call) {
  const ReturnReport whole = require_return_report(call);
  const Json report = as_json(whole);
  const std::vector<ReturnedCard>& cards = whole.cards;
  std::string text = fmt::format("Return report, {}\n", cell_text(report["made_at"]));
  for (int number = 1; const ReturnedCard& card : cards) {
    if (cards.size() > 1)
      text += fmt::format("\nDevice {} of {} on the board\n", number++, cards.size());
    text += '\n' + card_text(card);
  }
  text += section_text("Incidents", report["incidents"],
                       {{"FROM", "started_at"},
                        {"UNTIL", "ended_at"},
                        {"NODE", "node"},
                        {"ADDRESS", "address"},
                        {"CHASSIS SERIAL", "chassis_serial"},
                        {"DRIVER", "driver"},
                        {"FINDING", "code"},
                        {"OUTCOME", "outcome"},
                        {"WHAT", "message"}});
  text += section_text("Where it has been", report["placements"],
                       {{"FROM", "since"},
                        {"UNTIL", "until"},
                        {"NODE", "node"},
                        {"SLOT", "slot"},
                        {"ADDRESS", "address"},
                        {"CHASSIS", "product"},
                        {"CHASSIS SERIAL", "chassis_serial"},
                        {"DRIVER", "driver"}});
  return {200, "text/plain; charset=utf-8", text};
}

}  // namespace gpuinv::collector
