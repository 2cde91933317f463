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

std::string hex_of(std::string_view text) {
  return to_hex(std::vector<unsigned char>(text.begin(), text.end()));
}

std::string text_of_hex(std::string_view hex) {
  std::string text;
  for (std::size_t at = 0; at < hex.size(); at += 2) {
    const auto byte = parse_number<unsigned char>(hex.substr(at, 2), 16);
    if (!byte) throw bad_cursor();
    text += static_cast<char>(*byte);
  }
  return text;
}

ListPosition read_cursor(Parameters& parameters) {
  const OptionalText cursor = parameters.text("cursor");
  if (!cursor) return {.urgency = -1};
  const std::vector<std::string> pieces = split(*cursor, ".");
  const auto urgency = pieces.size() == 3 ? parse_number<int>(pieces[0]) : std::nullopt;
  if (!urgency) throw bad_cursor();
  return {*urgency, text_of_hex(pieces[1]), text_of_hex(pieces[2].substr(1))};
}

// The x keeps the last piece from being empty.
Json cursor_of(const ListPosition& position) {
  return fmt::format("{}.{}.x{}", position.urgency, hex_of(position.host), hex_of(position.within));
}

// `rows_of` takes a span of the items, and gives their rows.
Response fleet_page(Call& call, const FleetView& fleet, const auto& items, const auto& position_of,
                    const auto& rows_of) {
  const ListPosition after = read_cursor(call.parameters);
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
  return {0, outlier.node->hostname,
          fmt::format("{} {}", name_of(outlier.property), outlier.subject.value_or(""))};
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
