// The routes that answer with a whole list as CSV. A file is made a piece at a time, as the client
// reads it, so that a client which stalls holds on to little memory.

#include "collector/api/columns.h"
#include "collector/api/filters.h"

namespace gpuinv::collector {
namespace {

// A name such as e001 does not, since an exponent needs digits before it.
bool looks_like_number(std::string_view text) {
  return text.find_first_of("0123456789.") == 0 &&
         text.find_first_not_of("0123456789.eE") == std::string_view::npos;
}

// Whether a spreadsheet would alter the number: it has a leading zero, an exponent, or more than 15
// digits.
bool loses_digits(std::string_view number) {
  return number.find('.') == std::string_view::npos &&
         (number.front() == '0' || number.size() > 15 || !parse_number<std::int64_t>(number));
}

// "a; b" of an array, and "a=1; b=2" of an object.
std::string joined_text(const Json& list) {
  std::vector<std::string> pieces;
  for (const auto& item : list.items()) {
    const std::string value = cell_text(item.value());
    pieces.push_back(list.is_object() ? item.key() + '=' + value : value);
  }
  return join(pieces, "; ");
}

// Quotes alone do not keep a spreadsheet from reading a cell as a formula or as a number.
std::string quoted_cell(std::string text, bool for_spreadsheet) {
  if (for_spreadsheet && looks_like_number(text)) {
    text = fmt::format(R"(="{}")", text);
  } else if (is_formula(text) || (looks_like_number(text) && loses_digits(text))) {
    text.insert(text.begin(), '\'');
  }
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string csv_cell(const Column& column, const Json& value, bool for_spreadsheet) {
  if (value.is_null()) return "";
  if (value.is_structured()) return quoted_cell(joined_text(value), for_spreadsheet);
  if (!value.is_string()) return value.dump();
  // Without the prefix, a spreadsheet takes 0000:18:00.0 for a time of day.
  const bool is_address = std::string_view(column.name) == "address";
  const std::string text = (is_address ? "pci-" : "") + value.get_ref<const std::string&>();
  return column.csv == Csv::bare ? text : quoted_cell(text, for_spreadsheet);
}

// `cell_of` takes a column and its getter.
template <class Item>
std::string csv_line(const auto& cell_of) {
  std::vector<std::string> cells;
  columns_of(Table<Item>(), [&](const Column& column, auto get) {
    if (column.csv != Csv::none) cells.push_back(cell_of(column, get));
  });
  return join(cells, ",") + "\r\n";
}

// `add_rows(add)` calls `add` with some more rows, and says whether there may be more.
template <class Item>
Response csv_file(Call& call, std::string_view name, auto add_rows) {
  const bool for_spreadsheet = call.parameters.flag("spreadsheet");
  const auto next_piece = std::make_shared<std::function<Response()>>(
      [add_rows = std::move(add_rows), for_spreadsheet, has_more = true]() mutable {
        Response piece;
        const auto add = [&](const Item& row) {
          piece.body += csv_line<Item>([&](const Column& column, auto get) {
            return csv_cell(column, as_json(std::invoke(get, row)), for_spreadsheet);
          });
        };
        while (has_more && piece.body.size() < 32 * kKiB) has_more = add_rows(add);
        return piece;
      });
  const std::string names = csv_line<Item>([](const Column& column, auto) { return column.name; });
  // Without the byte order mark, Excel does not read UTF-8.
  return {200,
          "text/csv; charset=utf-8",
          (for_spreadsheet ? "\xef\xbb\xbf" : "") + names,
          {{"Content-Disposition", fmt::format("attachment; filename={}.csv", name)}},
          [&service = call.service, next_piece](const Reply& reply) {
            answer_on(service.downloads, reply, [next_piece] { return (*next_piece)(); });
          }};
}

std::function<FleetView()> fleet_in_parts(Call& call) {
  const Timestamp time = call.parameters.as_of().value_or(kNow);
  return call.service.fleet.in_parts(call.service.stale_after(), time);
}

template <class Item, class ItemFilter>
Response history_file(Call& call, std::string_view name, const ItemFilter& filter,
                      Listing<Item> (*list)(Database&, const ItemFilter&, Window)) {
  Window window = first_window(256);
  window.wants_total = false;
  const auto add_rows = [&service = call.service, filter, list, window](auto& add) mutable {
    const std::vector<Item> rows = service.read(list, filter, window).rows;
    for (const Item& row : rows) add(row);
    if (!rows.empty()) std::tie(window.below_id, window.below_time) = place_of(rows.back());
    return std::ssize(rows) == window.limit;
  };
  return csv_file<Item>(call, name, add_rows);
}

}  // namespace

Response get_devices_csv(Call& call) {
  const auto add_rows = [&service = call.service, filter = read_fleet_filter(call),
                         parts = fleet_in_parts(call)](auto& add) {
    const FleetView part = parts();
    const std::vector<DeviceInNode> devices = select_devices(part, filter);
    for (const DeviceRow& row : service.read(device_rows, part, devices)) add(row);
    return !part.nodes.empty();
  };
  return csv_file<DeviceRow>(call, "devices", add_rows);
}

Response get_nodes_csv(Call& call) {
  const auto add_rows = [filter = read_fleet_filter(call),
                         parts = fleet_in_parts(call)](auto& add) {
    const FleetView part = parts();
    for (const NodeSummary* node : select_nodes(part, filter)) add(NodeRow{part, *node});
    return !part.nodes.empty();
  };
  return csv_file<NodeRow>(call, "nodes", add_rows);
}

Response get_events_csv(Call& call) {
  return history_file(call, "events", read_event_filter(call), list_events);
}

Response get_incidents_csv(Call& call) {
  return history_file(call, "incidents", read_incident_filter(call), list_incidents);
}

Response get_faults_csv(Call& call) {
  return history_file(call, "faults", read_fault_filter(call), list_faults);
}

}  // namespace gpuinv::collector
