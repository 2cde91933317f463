// The routes that answer with a list of the fleet, a page at a time. A cursor is the position of
// the last row that was given, so rows that come and go shift nothing.

#include "base/hostlist.h"
#include "collector/api/columns.h"
#include "collector/api/filters.h"

namespace gpuinv::collector {
namespace {

// Where a row stands in a list.
struct ListPosition {
  int urgency = 0;
  std::string host;
  std::string within;  // Orders the rows of one node.

  bool operator<(const ListPosition& other) const {
    if (urgency != other.urgency) return urgency < other.urgency;
    return host == other.host ? within < other.within : HostOrder()(host, other.host);
  }
};

// A cursor is in hexadecimal, so that a script can put it into an address as it is.
Json cursor_of(const ListPosition& position) {
  const std::string text = compact_json({position.urgency, position.host, position.within});
  return to_hex(std::vector<unsigned char>(text.begin(), text.end()));
}

ListPosition position_at(std::string_view cursor) try {
  std::string text;
  for (std::size_t at = 0; at < cursor.size(); at += 2) {
    text += static_cast<char>(parse_number<unsigned char>(cursor.substr(at, 2), 16).value_or(0));
  }
  const Json parts = parse_json(text);
  return {parts.at(0).get<int>(), parts.at(1).get<std::string>(), parts.at(2).get<std::string>()};
} catch (const std::exception&) {
  throw bad_cursor();
}

// The items must be in the order of their positions. `rows_of` takes a span of them, and gives
// their rows.
Response fleet_page(Call& call, const FleetView& fleet, const auto& items, const auto& position_of,
                    const auto& rows_of) {
  const OptionalText cursor = call.parameters.text("cursor");
  const ListPosition after = cursor ? position_at(*cursor) : ListPosition{.urgency = -1};
  const auto first = std::ranges::partition_point(
      items, [&](const auto& item) { return !(after < position_of(item)); });
  const auto end = first + std::min<std::int64_t>(call.parameters.limit(), items.end() - first);
  return json_response({{"items", as_json(rows_of(std::span(first, end)))},
                        {"total", items.size()},
                        {"next", end == items.end() ? Json() : cursor_of(position_of(end[-1]))},
                        {"as_of", format_stamp(fleet.now)}});
}

// Devices are ordered by their address, since a card's id can change when it fails.
ListPosition position_of_device(const DeviceInNode& item) {
  const DeviceSummary& device = *item.device;
  if (!device.address) return {0, item.node->hostname, '~' + device.id};
  const bool shares_slot =
      item.device != item.node->devices().data() && item.device[-1].address == device.address;
  return {0, item.node->hostname,
          fmt::format("{:0>16}{}", to_string(*device.address), shares_slot ? device.id : "")};
}

ListPosition position_of_outlier(const Outlier& outlier) {
  const int property = static_cast<int>(outlier.property);
  return {0, outlier.node->hostname,
          fmt::format("{:02}{}", property, outlier.subject.value_or(""))};
}

}  // namespace

Response list_nodes(Call& call) {
  const Filter filter = read_fleet_filter(call);
  const std::string order = call.parameters.text("sort").value_or("name");
  if (order != "name" && order != "severity") throw bad_value("sort", order, "name or severity");
  const FleetView fleet = call.service.view(call.parameters.as_of());
  const bool is_by_severity = order == "severity";
  // Of the nodes that need no attention, the acknowledged ones come first.
  const auto urgency_of = [&](const NodeSummary* node) {
    if (!is_by_severity) return 0;
    return fleet.urgency_of(*node) +
           (fleet.needs_attention(*node) || fleet.is_acknowledged(*node) ? 0 : 1);
  };
  std::vector<const NodeSummary*> nodes = select_nodes(fleet, filter);
  if (is_by_severity) std::ranges::stable_sort(nodes, {}, urgency_of);
  const auto position_of = [&](const NodeSummary* node) {
    return ListPosition{urgency_of(node), node->hostname};
  };
  return fleet_page(call, fleet, nodes, position_of, [&](const auto& some) {
    std::vector<NodeRow> rows;
    rows.reserve(some.size());
    for (const NodeSummary* node : some) rows.push_back({fleet, *node});
    return rows;
  });
}

Response list_devices(Call& call) {
  const Filter filter = read_fleet_filter(call);
  const FleetView fleet = call.service.view(call.parameters.as_of());
  return fleet_page(call, fleet, select_devices(fleet, filter), position_of_device,
                    [&](const auto& some) { return call.service.read(device_rows, fleet, some); });
}

Response list_outliers(Call& call) {
  const Choice<NodeId> nodes = read_nodes(call);
  const FleetView fleet = call.service.view(call.parameters.as_of());
  std::vector<Outlier> outliers = find_outliers(fleet);
  std::erase_if(outliers, [&](const Outlier& one) { return !admits_node(nodes, one.node->id); });
  return fleet_page(call, fleet, outliers, position_of_outlier,
                    [](const auto& some) { return std::vector(some.begin(), some.end()); });
}

}  // namespace gpuinv::collector
