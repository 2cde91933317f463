#include "fleet/tables.h"

#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "render/columns.h"

namespace gpuinv::fleet {
namespace {

std::string text_of(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null() || (value.is_array() && value.empty())) return "-";
  if (!value.is_array()) return value.dump();
  std::vector<std::string> pieces;
  for (const Json& item : value) pieces.push_back(text_of(item));
  return join(pieces, ", ");
}

// An older collector may lack it.
Json member(const Json& item, const char* key) { return item.value(key, Json()); }

struct Column {
  Column(const char* title, const char* key)
      : heading(title), cell([key](const Json& item) { return text_of(member(item, key)); }) {}
  Column(const char* title, std::string (*read)(const Json&)) : heading(title), cell(read) {}

  const char* heading;
  std::function<std::string(const Json&)> cell;
};

std::string table_of(const Json& items, const std::vector<Column>& columns) {
  std::vector<Row> rows(1);
  for (const Column& column : columns) rows.front().emplace_back(column.heading);
  for (const Json& item : items) {
    Row& row = rows.emplace_back();
    for (const Column& column : columns) row.emplace_back(column.cell(item));
  }
  return align_columns(rows);
}

std::string section_of(std::string_view title, const Json& items,
                       const std::vector<Column>& columns) {
  return items.empty() ? "" : fmt::format("\n{}\n{}", title, table_of(items, columns));
}

std::string node_state(const Json& node) {
  const Json reported = member(node, "reported_state");
  const bool hides_a_fault = member(node, "stale") == true && reported != "ok";
  return text_of(node.at("state")) + (hides_a_fault ? ", was " + text_of(reported) : "") +
         (member(node, "acknowledged") == true ? " (acknowledged)" : "");
}

std::string node_gpus(const Json& node) {
  Json counts = Json::array();
  for (const Json& model : member(node, "gpus_by_model")) {
    counts.push_back(fmt::format("{} x {}", text_of(model.at("gpus")), text_of(model.at("name"))));
  }
  return text_of(counts.empty() ? node.at("gpus") : counts);
}

std::string device_state(const Json& device) {
  return text_of(device.at("state")) + (member(device, "stale") == true ? " (stale)" : "");
}

std::string device_memory(const Json& device) {
  const Json bytes = member(device, "memory_bytes");
  return bytes.is_number() ? format_size(bytes.get<Bytes>()) : "-";
}

std::string card_place(const Json& incident) {
  if (!member(incident, "slot").is_null()) return "slot " + text_of(incident["slot"]);
  return text_of(member(incident, member(incident, "address").is_null() ? "device" : "address"));
}

std::string acknowledged_by(const Json& incident) {
  const Json known = member(incident, "acknowledgement");
  return known.is_null() ? "-" : text_of(known.at("by"));
}

// A bar for each step, to the scale of the worst.
Json with_bars(Json steps) {
  constexpr double kWidest = 40;
  double most = 0;
  for (const Json& step : steps) most = std::max(most, step.at("gpu_days_lost").get<double>());
  if (most == 0) return Json::array();
  for (Json& step : steps) {
    const double width = std::ceil(kWidest * step["gpu_days_lost"].get<double>() / most);
    step["bar"] = std::string(static_cast<std::size_t>(std::max(width, 0.0)), '#');
  }
  return steps;
}

}  // namespace

std::string node_table(const Json& items) {
  return table_of(items, {{"NODE", "hostname"},
                          {"STATE", node_state},
                          {"GPUS", node_gpus},
                          {"DRIVER", "drivers"},
                          {"SEEN", "last_seen"},
                          {"PROBLEM", "problem"}});
}

std::string device_table(const Json& items) {
  return table_of(items, {{"NODE", "node"},
                          {"SLOT", "slot"},
                          {"ADDRESS", "address"},
                          {"STATE", device_state},
                          {"MODEL", "name"},
                          {"SERIAL", "serial"},
                          {"MEMORY", device_memory},
                          {"DRIVER", "driver"}});
}

std::string event_table(const Json& items) {
  return table_of(
      items, {{"WHEN", "occurred_at"}, {"NODE", "node"}, {"EVENT", "kind"}, {"WHAT", "message"}});
}

std::string incident_table(const Json& items) {
  return table_of(items, {{"FROM", "started_at"},
                          {"UNTIL", "ended_at"},
                          {"NODE", "node"},
                          {"CARD", card_place},
                          {"SERIAL", "serial"},
                          {"SEVERITY", "severity"},
                          {"FINDING", "code"},
                          {"OUTCOME", "outcome"},
                          {"KNOWN TO", acknowledged_by},
                          {"WHAT", "message"}});
}

std::string outlier_table(const Json& items) {
  return table_of(items, {{"NODE", "node"},
                          {"DIFFERS IN", "property"},
                          {"IT HAS", "value"},
                          {"MOST HAVE", "usual"},
                          {"AGREEING", "agreeing"},
                          {"OF", "peers"},
                          {"PRODUCT", "product"}});
}

std::string acknowledgement_table(const Json& items) {
  return table_of(items, {{"ID", "id"},
                          {"NODE", "node"},
                          {"DEVICE", "device"},
                          {"FINDING", "code"},
                          {"BY", "by"},
                          {"SINCE", "made_at"},
                          {"UNTIL", "until"},
                          {"NOTE", "note"}});
}

std::string state_table(const Json& items) {
  return table_of(
      items, {{"ID", "id"}, {"SINCE", "occurred_at"}, {"STATE", "state"}, {"PROBLEM", "problem"}});
}

std::string change_lines(const Json& answer) {
  std::string lines;
  for (const Json& change : answer.at("changes")) {
    lines +=
        one_line(fmt::format("{}: {}", text_of(change.at("kind")), text_of(change.at("message")))) +
        '\n';
  }
  return lines;
}

std::string search_text(const Json& answer) {
  const std::string text =
      section_of("Nodes", answer.at("nodes"), {{"NODE", "hostname"}, {"RETIRED", "retired"}}) +
      section_of("Cards", answer.at("devices"),
                 {{"SERIAL", "serial"},
                  {"ID", "device"},
                  {"MODEL", "name"},
                  {"LAST NODE", "node"},
                  {"SLOT", "slot"},
                  {"LEFT", "until"}});
  if (text.empty()) return "Nothing has that name, serial or UUID.\n";
  return text.substr(1) + (answer.at("has_more") == true ? "\nThere are more.\n" : "");
}

std::string period_text(const Json& report) {
  const Column failures("FAILURES", "failures");
  const Column lost("GPU-DAYS LOST", "gpu_days_lost");
  const std::vector<Column> of_event{
      {"WHEN", "occurred_at"}, {"NODE", "node"}, {"WHAT", "message"}};
  std::string text = fmt::format(
      "From {} to {}\n{}, {} GPU-days lost\n", text_of(report.at("from")), text_of(report.at("to")),
      count_of(report.at("failures"), "failure"), text_of(report.at("gpu_days_lost")));
  for (const auto& [title, key] : {std::pair("Came", "came"), {"Left", "left"}}) {
    text += fmt::format("{}: {}, and {} in known nodes\n", title,
                        count_of(report.at(key).at("nodes"), "node"),
                        count_of(report.at(key).at("devices"), "card"));
  }
  return text +
         section_of("By model", report.at("by_model"), {{"MODEL", "model"}, failures, lost}) +
         section_of("By card", report.at("by_card"),
                    {{"SERIAL", "serial"},
                     {"MODEL", "model"},
                     {"NODE", "node"},
                     {"CARD", card_place},
                     failures,
                     lost,
                     {"FINDINGS", "codes"}}) +
         section_of("Of whole nodes", report.at("by_node"),
                    {{"NODE", "node"}, failures, lost, {"FINDINGS", "codes"}}) +
         section_of("Over time", with_bars(report.at("over_time")),
                    {{"FROM", "from"}, failures, lost, {"", "bar"}}) +
         section_of("The last that came", report.at("came").at("events"), of_event) +
         section_of("The last that left", report.at("left").at("events"), of_event);
}

std::string hostlist_of(const Json& items) {
  std::set<std::string> names;
  for (const Json& item : items) {
    const std::string host =
        text_of(item.contains("hostname") ? item["hostname"] : item.at("node"));
    const std::string name = host.substr(0, host.find('.'));
    // It goes into commands, where a node's name must not become a list, a flag or more.
    if (name.empty() || name.front() == '-' ||
        to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_") !=
            std::string::npos) {
      throw Error("'{}' cannot be in a host list; leave it out with --node '!NAME'", host);
    }
    names.insert(name);
  }
  return names.empty() ? "" : fold_hostlist({names.begin(), names.end()}) + '\n';
}

}  // namespace gpuinv::fleet
