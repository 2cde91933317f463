#include "collector/api/filters.h"

#include "base/find.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "collector/store/nodes.h"
#include "collector/store/placements.h"
#include "health/health.h"
#include "inventory/vendors.h"
#include "sources/registry.h"

namespace gpuinv::collector {
namespace {

constexpr Window kFirstRow{.limit = 1, .wants_total = false};

// `parse` takes a word in lower case, and gives an optional.
auto read_words(Call& call, const std::string& name, std::string_view wanted, const auto& parse) {
  return call.parameters.choice(name).converted([&](const std::string& word) {
    if (auto value = parse(to_lower(word))) return *std::move(value);
    throw bad_value(name, word, wanted);
  });
}

// The same for words that stay text.
Filter::Texts read_known(Call& call, const std::string& name, std::string_view wanted,
                         const auto& is_known) {
  return read_words(call, name, wanted, [&](const std::string& word) {
    return is_known(word) ? OptionalText(word) : std::nullopt;
  });
}

// Refuses characters that suggest another kind of filter, and says what to use instead.
Filter::Texts read_without(Call& call, const std::string& name, std::string_view letters,
                           std::string_view advice, Commas commas = Commas::separate) {
  return call.parameters.choice(name, commas).converted([&](const std::string& text) {
    if (text.find_first_of(letters) == std::string::npos) return text;
    throw BadParameter(name, fmt::format("'{}' is taken letter by letter; {}", clip(text), advice));
  });
}

// A code that this release lacks is accepted if an incident has had it: newer agents may add codes.
Filter::Texts read_codes(Call& call, const std::string& name) {
  return call.parameters.choice(name).converted([&](const std::string& word) {
    std::string code = to_lower(word);
    if (finding_codes().contains(code) || call.service.read(is_code_in_use, code)) return code;
    const auto known = as_texts(finding_codes(), [](const auto& entry) { return entry.first; });
    throw bad_value(name, word, "the code of a finding" + did_you_mean(clip(code), known));
  });
}

bool is_only_ever_info(Call& call, const std::string& code) {
  const auto known = finding_codes().find(code);
  if (known != finding_codes().end() && known->second != Severity::info) return false;
  const IncidentFilter worse{.code = {{code}}, .severity = {.unwanted = {Severity::info}}};
  return call.service.read(list_incidents, worse, kFirstRow).rows.empty();
}

Filter::Texts read_findings(Call& call) {
  return read_codes(call, "finding").converted([&](const std::string& code) {
    if (code == kNodeSilent) throw BadParameter("finding", "for silent nodes, ask for stale");
    if (!is_only_ever_info(call, code)) return code;
    throw BadParameter("finding", fmt::format("{} is only an info; the open incidents with that "
                                              "code name its nodes",
                                              code));
  });
}

bool is_vendor(Call& call, const std::string& word) {
  const auto table = vendors();
  if (word == kUnknownValue || find_by(table, &Vendor::name, word) != nullptr) return true;
  return !select_devices(call.service.view(), {.vendor = {{word}}}).empty();
}

Filter::Texts read_vendors(Call& call) {
  // OpenCL's name for a maker can hold a comma.
  const std::string whole = to_lower(call.parameters.text("vendor").value_or(""));
  if (whole.find(", ") != std::string::npos && is_vendor(call, whole)) return {{whole}};
  return read_known(call, "vendor", "a vendor that gpuinv or this fleet knows",
                    std::bind_front(is_vendor, std::ref(call)));
}

// In "rack=a,b" the key holds for both.
auto read_labels(Call& call) {
  OptionalText key;
  return call.parameters.choice("label", Commas::may_be_in_a_name)
      .converted([&](const auto& label) {
        const auto equals = label.find('=');
        if (equals != std::string::npos) key = clip(label.substr(0, equals));
        if (!key || key->ends_with('!')) throw bad_value("label", label, "KEY=VALUE or !KEY=VALUE");
        return std::pair(*key, clip(label.substr(equals + 1)));
      });
}

std::optional<StateWord> parse_state(const std::string& word) {
  const StateWord state{parse_enum<NodeState>(word), parse_enum<State>(word)};
  return state.of_node || state.of_device ? std::optional(state) : std::nullopt;
}

bool is_service(const std::string& word) {
  return parse_enum<ServiceState>(word) || word == kUnknownValue;
}

std::string_view without_sign(std::string_view version) {
  return version.substr(std::min(version.find_first_not_of("<>= "), version.size()));
}

bool is_driver_version(std::string_view version) {
  return version.find_first_of("0123456789") == 0;
}

// "8" or "8.6", but not the 86 of sm_86.
bool is_capability(std::string_view version) {
  const auto dot = version.find('.');
  const auto major = parse_number<unsigned>(version.substr(0, dot));
  if (dot == std::string_view::npos) return major && *major < 20;
  return major && parse_number<unsigned>(version.substr(dot + 1));
}

// Plain versions are alternatives. Bounds hold together, as in a profile: ">=570,<580" is a range.
Choice<VersionDemand> read_versions(Call& call, const std::string& name,
                                    bool (*is_version)(std::string_view), std::string_view wanted) {
  const auto demands_of = [&](const std::vector<std::string>& items) {
    std::vector<VersionDemand> demands;
    std::vector<std::string> bounds;
    for (const std::string& item : items) {
      if (!is_version(without_sign(item))) throw bad_value(name, item, wanted);
      const VersionDemand demand = read_as(name, [&] { return VersionDemand(item); });
      if (item.find_first_of("<>") == 0) {
        bounds.push_back(item);
      } else {
        demands.push_back(demand);
      }
    }
    try {
      if (!bounds.empty()) demands.emplace_back(join(bounds, ","));
    } catch (const Error&) {
      throw bad_value(name, join(bounds, ","), "met by any version; ask for one range at a time");
    }
    return demands;
  };
  const Filter::Texts items = call.parameters.choice(name);
  return {demands_of(items.wanted), demands_of(items.unwanted)};
}

Choice<VersionDemand> read_min_capability(Call& call) {
  const OptionalText least = call.parameters.text("min_capability");
  if (!least) return {};
  if (!is_capability(*least)) throw bad_value("min_capability", *least, "a version such as 8.0");
  return {{VersionDemand(">=" + *least)}};
}

// The item is one name or a host list.
std::vector<NodeId> nodes_of_item(Database& database, const std::string& item) {
  if (const auto node = find_node(database, item)) return {*node};
  try {
    return nodes_called(database, Hostlist(item).names());
  } catch (const DatabaseError&) {
    throw;
  } catch (const Error& error) {
    throw bad_value("node", item, fmt::format("a host list: {}", error.what()));
  }
}

// A serial stands for each card that has it.
std::vector<std::string> with_ids_of_cards(Database& database,
                                           const std::vector<std::string>& names) {
  std::vector<std::string> ids = names;
  for (const std::string& name : names) {
    for (const CardKey& card : cards_named(database, name)) {
      if (card.node) throw bad_value("device", name, "of a card with a UUID; give " + card.id);
      ids.push_back(card.id);
    }
  }
  return ids;
}

Choice<std::string> read_cards(Call& call) {
  const Choice<std::string> names = call.parameters.choice("device");
  return call.service.read([&](Database& database) -> Choice<std::string> {
    for (const std::string& name : names.wanted) {
      if (cards_named(database, name).empty() &&
          list_events(database, {.device = {{name}}}, kFirstRow).rows.empty()) {
        throw bad_value("device", name, "the whole id or serial of a card that the fleet has had");
      }
    }
    return {with_ids_of_cards(database, names.wanted), with_ids_of_cards(database, names.unwanted)};
  });
}

// What the filters of events, incidents and faults have in common.
template <class HistoryFilter>
HistoryFilter read_history_filter(Call& call) {
  HistoryFilter filter{.node = read_nodes_for_sql(call), .device = read_cards(call)};
  filter.severity = read_words(call, "severity", "info, warning or critical", parse_enum<Severity>);
  filter.since = call.parameters.time("since", DayEdge::start);
  filter.until = call.parameters.time("until", DayEdge::end);
  if (filter.until && filter.since > filter.until) {
    throw BadParameter("since", "is later than the end of the period");
  }
  return filter;
}

}  // namespace

const std::map<std::string, Severity>& finding_codes() {
  static const auto kCodes = [] {
    std::map<std::string, Severity> codes{{"name_clash", Severity::warning},
                                          {"duplicate_uuid", Severity::warning},
                                          {"out_of_service", Severity::info},
                                          {"node_silent", Severity::critical}};
    for (const FindingKind* kind : kinds_of(all_rules())) {
      Severity& severity = codes[std::string(kind->code)];
      severity = std::max(severity, kind->severity);
    }
    return codes;
  }();
  return kCodes;
}

Filter read_fleet_filter(Call& call) {
  constexpr Commas kInNames = Commas::may_be_in_a_name;
  const auto spaced = [](const std::string& name) { return ' ' + name + ' '; };
  Filter filter{
      .node = read_nodes(call),
      .text = read_without(call, "q", "*[", "give a part of a name, or a host list as node"),
      .finding = read_findings(call),
      .label = read_labels(call),
      .state =
          read_words(call, "state",
                     "ok, unknown, warning, critical, stale, degraded or unavailable", parse_state),
      .service = read_known(call, "service",
                            "in_service, drained, repairing, needs_person or unknown", is_service),
      .stale = call.parameters.truth("stale"),
      .attention = call.parameters.truth("attention"),
      .acknowledged = call.parameters.truth("acknowledged"),
      .usable = call.parameters.truth("usable"),
      .type = read_words(call, "type", "gpu, accelerator or cpu", parse_enum<DeviceType>),
      .vendor = read_vendors(call),
      .model = read_without(call, "model", "*", "a part of the name is enough"),
      .name = read_without(call, "name", "*", "give a part of the name as model", kInNames),
      .driver = read_versions(call, "driver", is_driver_version,
                              "a version such as 580, or a bound such as <580.65"),
      .driver_version = read_without(call, "driver_version", "*<>",
                                     "give a bound or a release as driver", kInNames),
      .capability = read_versions(call, "capability", is_capability,
                                  "a version such as 8.0, or a bound such as <8.0"),
      .min_capability = read_min_capability(call),
      .extension = read_without(call, "extension", "*", "give a whole name").converted(spaced),
      .min_memory = call.parameters.size("min_memory"),
      .max_memory = call.parameters.size("max_memory")};
  if (filter.max_memory && filter.min_memory > filter.max_memory) {
    throw BadParameter("min_memory", "is more than max_memory");
  }
  return filter;
}

Choice<NodeId> read_nodes(Call& call) {
  Choice<std::string> items = call.parameters.choice("node", Commas::may_be_in_a_host_list);
  if (items.empty()) return {};
  Choice<NodeId> nodes;
  call.service.read([&](Database& database) {
    const std::string whole = call.parameters.text("node").value_or("");
    if (items.wanted.size() > 1 && find_node(database, whole)) items.wanted = {whole};
    for (const std::string& item : items.wanted) {
      const std::vector<NodeId> named = nodes_of_item(database, item);
      if (named.empty()) throw bad_value("node", item, "the name of a node that the fleet has had");
      std::ranges::copy(named, std::back_inserter(nodes.wanted));
    }
    for (const std::string& item : items.unwanted) {
      std::ranges::copy(nodes_of_item(database, item), std::back_inserter(nodes.unwanted));
    }
  });
  std::ranges::sort(nodes.wanted);
  std::ranges::sort(nodes.unwanted);
  return nodes;
}

Choice<NodeId> read_nodes_for_sql(Call& call) {
  constexpr std::size_t kMost = 16'384;
  Choice<NodeId> nodes = read_nodes(call);
  if (nodes.wanted.size() + nodes.unwanted.size() <= kMost) return nodes;
  throw BadParameter("node", fmt::format("names more than the limit of {} nodes", kMost));
}

EventFilter read_event_filter(Call& call) {
  auto filter = read_history_filter<EventFilter>(call);
  filter.kind =
      read_known(call, "kind", "a kind of event, such as device_removed", parse_event_kind);
  // Programs poll with `since` and a time, and want what has arrived since. A day, or an `until`,
  // asks what happened then.
  const std::string since = call.parameters.text("since").value_or("");
  const bool looks_back = filter.until || parse_stamp(since + "T00:00:00Z");
  const std::string by = call.parameters.text("by").value_or(looks_back ? "occurred_at" : "time");
  if (by != "time" && by != "occurred_at") throw bad_value("by", by, "time or occurred_at");
  filter.is_by_arrival = by == "time";
  return filter;
}

FaultFilter read_fault_filter(Call& call) {
  auto filter = read_history_filter<FaultFilter>(call);
  filter.job = call.parameters.choice("job");
  filter.blame = read_words(call, "blame", "job, hardware, software or unknown", parse_enum<Blame>);
  return filter;
}

IncidentFilter read_incident_filter(Call& call) {
  auto filter = read_history_filter<IncidentFilter>(call);
  filter.code = read_codes(call, "code");
  filter.outcome =
      read_words(call, "outcome", "recovered, replaced, removed or retired", parse_enum<Ending>);
  filter.is_open = call.parameters.truth("open");
  filter.is_acknowledged = call.parameters.truth("acknowledged");
  filter.has_silences =
      call.parameters.flag("silences") || contains(filter.code.wanted, kNodeSilent);
  const bool admits_info =
      filter.severity.admits([](Severity one) { return one == Severity::info; });
  for (const std::string& code : filter.code.wanted) {
    if (admits_info || !is_only_ever_info(call, code)) continue;
    throw BadParameter("code", fmt::format("{} is only an info, which severity leaves out", code));
  }
  return filter;
}

}  // namespace gpuinv::collector
