// The routes that answer with a whole list as CSV. A file is made a piece at a time, as the client
// reads it, so that a client which stalls holds on to little memory.

#include "collector/api/columns.h"
#include "collector/api/filters.h"

namespace gpuinv::collector {
namespace {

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

class CsvWriter {
 public:
  // Adds some rows, and says whether there may be more.
  using RowSource = std::function<bool(CsvWriter&)>;

  CsvWriter(bool for_spreadsheet, RowSource add_rows)
      : for_spreadsheet_(for_spreadsheet), add_rows_(std::move(add_rows)) {}

  Response next_piece() {
    while (add_rows_ && text_.size() < 32 * kKiB) {
      if (!add_rows_(*this)) add_rows_ = nullptr;
    }
    return {.body = std::exchange(text_, {})};
  }

  template <class Item>
  void add(const Item& row) {
    columns_of(Table<Item>(), [&](const Column& column, auto get) {
      if (column.csv == Csv::none) return;
      add_cell(column, as_json(std::invoke(get, row)));
      text_ += ',';
    });
    text_.replace(text_.size() - 1, 1, "\r\n");
  }

 private:
  void add_cell(const Column& column, const Json& value) {
    if (value.is_null()) return;
    if (value.is_structured()) return add_quoted(joined_text(value));
    if (!value.is_string()) {
      text_ += value.dump();
      return;
    }
    // Without the prefix, a spreadsheet takes 0000:18:00.0 for a time of day.
    const bool is_address = std::string_view(column.name) == "address";
    const std::string cell = (is_address ? "pci-" : "") + value.get_ref<const std::string&>();
    if (column.csv != Csv::bare) return add_quoted(cell);
    text_ += cell;
  }

  // Quotes alone do not keep a spreadsheet from reading a cell as a formula or as a number.
  void add_quoted(std::string_view cell) {
    const bool is_number =
        !cell.empty() && cell.find_first_not_of("0123456789.eE") == std::string_view::npos;
    if (is_number && for_spreadsheet_) {
      text_.append(R"("="")").append(cell).append(R"(""")");
      return;
    }
    text_ += '"';
    if (is_formula(cell) || (is_number && loses_digits(cell))) text_ += '\'';
    for (auto quote = cell.find('"'); quote != std::string_view::npos; quote = cell.find('"')) {
      text_.append(cell.substr(0, quote + 1)) += '"';
      cell.remove_prefix(quote + 1);
    }
    text_.append(cell) += '"';
  }

  bool for_spreadsheet_;
  RowSource add_rows_;
  std::string text_;
};

template <class Item>
Response csv_file(Call& call, std::string_view name, CsvWriter::RowSource add_rows) {
  const bool for_spreadsheet = call.parameters.flag("spreadsheet");
  std::vector<std::string> names;
  columns_of(Table<Item>(), [&](const Column& column, auto) {
    if (column.csv != Csv::none) names.emplace_back(column.name);
  });
  const auto download = std::make_shared<CsvWriter>(for_spreadsheet, std::move(add_rows));
  // Without the byte order mark, Excel does not read UTF-8.
  return {200,
          "text/csv; charset=utf-8",
          (for_spreadsheet ? "\xef\xbb\xbf" : "") + join(names, ",") + "\r\n",
          {{"Content-Disposition", fmt::format("attachment; filename={}.csv", name)}},
          [&service = call.service, download](const Reply& reply) {
            answer_on(service.downloads, reply, [download] { return download->next_piece(); });
          }};
}

std::function<FleetView()> fleet_in_parts(Call& call) {
  const Timestamp time = call.parameters.as_of().value_or(kNow);
  return call.service.fleet.in_parts(call.service.stale_after(), time);
}

template <class Item, class ItemFilter>
Response history_file(Call& call, std::string_view name, const ItemFilter& filter,
                      Listing<Item> (*list)(Database&, const ItemFilter&, Window)) {
  return csv_file<Item>(call, name,
                        [&service = call.service, filter, list,
                         window = first_window(256)](CsvWriter& writer) mutable {
                          window.wants_total = false;
                          const std::vector<Item> rows = service.read(list, filter, window).rows;
                          for (const Item& row : rows) writer.add(row);
                          if (!rows.empty())
                            std::tie(window.below_id, window.below_time) = place_of(rows.back());
                          return std::ssize(rows) == window.limit;
                        });
}

}  // namespace

Response get_devices_csv(Call& call) {
  const auto add_rows = [&service = call.service, filter = read_fleet_filter(call),
                         parts = fleet_in_parts(call)](auto& writer) {
    const FleetView part = parts();
    const std::vector<DeviceInNode> devices = select_devices(part, filter);
    for (const DeviceRow& row : service.read(device_rows, part, devices)) writer.add(row);
    return !part.nodes.empty();
  };
  return csv_file<DeviceRow>(call, "devices", add_rows);
}

Response get_nodes_csv(Call& call) {
  const auto add_rows = [filter = read_fleet_filter(call),
                         parts = fleet_in_parts(call)](auto& writer) {
    const FleetView part = parts();
    for (const NodeSummary* node : select_nodes(part, filter)) writer.add(NodeRow{part, *node});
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
