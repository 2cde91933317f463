#include "fleet/tables.h"

#include <fmt/core.h>

#include <cmath>
#include <set>

#include "base/error.h"
#include "base/hostlist.h"

namespace gpuinv::fleet {
namespace {

using collector::cell_text;

template <class Item>
std::string section_of(std::string_view title, const Json& items) {
  return items.empty() ? "" : fmt::format("\n{}\n{}", title, table_of<Item>(items));
}

// Of a node or a device, with what that word alone would hide.
std::string state_of(const Json& item) {
  std::string text = cell_text(item.at("state"));
  const std::string reported = item.value("reported_state", "");
  const Json new_state = item.value("new_state", Json());
  if (item.value("stale", false)) {
    if (reported != "ok") text += reported.empty() ? " (stale)" : ", was " + reported;
  } else if (new_state.is_string() && new_state != reported) {
    text = fmt::format("{}, {} acknowledged", cell_text(new_state), reported);
  }
  const Json service = item.value("service", Json());
  const Json state = service.is_object() ? service.at("state") : service;
  if (state.is_string() && state != "in_service") text += ", " + cell_text(state);
  if (service.is_object() && service.at("drain_withheld").is_string()) text += ", DRAIN WITHHELD";
  return text + (item.value("acknowledged", false) ? " (acknowledged)" : "");
}

std::string node_gpus(const Json& node) {
  Json counts = Json::array();
  for (const Json& model : node.at("gpus_by_model")) {
    counts.push_back(
        fmt::format("{} x {}", cell_text(model.at("gpus")), cell_text(model.at("name"))));
  }
  return cell_text(counts.empty() ? node.at("gpus") : counts);
}

// Each step has a bar after its days, to the scale of the worst.
std::string losses_over_time(Json steps) {
  constexpr double kWidest = 40;
  double most = 0;
  for (const Json& step : steps) most = std::max(most, step.at("gpu_days_lost").get<double>());
  if (most == 0) return "";
  for (Json& step : steps) {
    Json& days = step["gpu_days_lost"];
    const double width = std::max(std::ceil(kWidest * days.get<double>() / most), 0.0);
    const std::string bar(static_cast<std::size_t>(width), '#');
    days = trim(fmt::format("{:<13}  {}", cell_text(days), bar));
  }
  return section_of<collector::StepLoss>("Over time", steps);
}

std::string drains_text(const Json& drains) {
  const std::string text =
      fmt::format("{}, {} GPU-days out of service\n", count_of(drains.at("count"), "drain"),
                  cell_text(drains.at("gpu_days")));
  if (drains.at("recoveries") == 0) return text;
  const auto time = [&](const char* key) {
    return format_duration(std::chrono::minutes(drains.at(key).get<int>() / 60));
  };
  return fmt::format("{}From fault to service: median {}, longest {}, of {}\n", text,
                     time("median_seconds"), time("longest_seconds"),
                     count_of(drains.at("recoveries"), "resume"));
}

}  // namespace

std::string cell_of(const Json& item, const collector::Column& column) {
  const std::string_view heading = column.shell.heading;
  const Json& value = item.at(column.name);
  if (heading == "STATE") return state_of(item);
  if (heading == "PROBLEM" && item.value("new_problem", Json()).is_string())
    return cell_text(item["new_problem"]);
  if (heading == "GPUS") return node_gpus(item);
  if (heading == "CARD" && !item.at("slot").is_null()) return "slot " + cell_text(item["slot"]);
  if (heading == "CARD" && !item.at("address").is_null()) return cell_text(item["address"]);
  if (heading == "MEMORY" && value.is_number()) return format_size(value.get<Bytes>());
  return cell_text(heading == "KNOWN TO" && value.is_object() ? value.at("by") : value);
}

std::string change_lines(const Json& answer) {
  std::string lines;
  for (const Json& change : answer.at("changes")) {
    lines += one_line(fmt::format("{}: {}", cell_text(change.at("kind")),
                                  cell_text(change.at("message")))) +
             '\n';
  }
  return lines;
}

std::string search_text(const Json& answer) {
  const std::string text =
      section_of<collector::FoundNode>("Nodes", answer.at("nodes")) +
      section_of<collector::FoundCard>("Cards", answer.at("devices")) +
      section_of<collector::ListedFault>("Faults of that job", answer.at("faults"));
  if (text.empty()) return "Nothing has that name, serial or UUID.\n";
  return text.substr(1) + (answer.at("has_more") == true ? "\nThere are more.\n" : "");
}

std::string period_text(const Json& report) {
  using collector::Event;
  using collector::OffenderRow;
  std::string text =
      fmt::format("From {} to {}\n{}, {} GPU-days lost\n", cell_text(report.at("from")),
                  cell_text(report.at("to")), count_of(report.at("failures"), "failure"),
                  cell_text(report.at("gpu_days_lost")));
  for (const auto& [title, key] : {std::pair("Came", "came"), {"Left", "left"}}) {
    text += fmt::format("{}: {}, and {} in known nodes\n", title,
                        count_of(report.at(key).at("nodes"), "node"),
                        count_of(report.at(key).at("devices"), "card"));
  }
  return text + drains_text(report.at("drains")) +
         section_of<collector::ModelLoss>("By model", report.at("by_model")) +
         section_of<OffenderRow>("By card", report.at("by_card")) +
         section_of<OffenderRow>("Of whole nodes", report.at("by_node")) +
         losses_over_time(report.at("over_time")) +
         section_of<Event>("The last that came", report.at("came").at("events")) +
         section_of<Event>("The last that left", report.at("left").at("events"));
}

std::string hostlist_of(const Json& items) {
  std::set<std::string> names;
  for (const Json& item : items) {
    const std::string host =
        cell_text(item.contains("hostname") ? item["hostname"] : item.at("node"));
    const std::string name = host.substr(0, host.find('.'));
    // It goes into commands, where a node's name must not become a list, a flag or more.
    if (!is_made_of(name, "-_") || name.front() == '-') {
      throw Error("'{}' cannot be in a host list; leave it out with --node '!NAME'", host);
    }
    names.insert(name);
  }
  return names.empty() ? "" : fold_hostlist({names.begin(), names.end()}) + '\n';
}

}  // namespace gpuinv::fleet
