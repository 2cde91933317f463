#include "base/text.h"
#include "collector/api/handlers.h"

namespace gpuinv::collector {
namespace {

constexpr std::string_view kCsvHeader =
    "node,id,type,vendor,name,uuid,serial,address,state,stale,last_known,memory_bytes,"
    "memory_shared_with_host,compute_capability,driver,vbios,partitions,last_seen\r\n";

// Quotes do not keep a spreadsheet from reading a cell as a formula or as a number.
class CsvText {
 public:
  explicit CsvText(bool for_spreadsheet) : for_spreadsheet_(for_spreadsheet) {}

  void operator()(std::string& row, std::string_view text) const {
    const auto in_number = [](char letter) {
      return (letter >= '0' && letter <= '9') || letter == '.' || letter == 'e' || letter == 'E';
    };
    const bool is_number = !text.empty() && std::ranges::all_of(text, in_number);
    if (is_number && for_spreadsheet_) {
      row.append(R"("="")").append(text).append(R"(""",)");
      return;
    }
    row += '"';
    if (is_formula(text) || (is_number && loses_digits(text))) row += '\'';
    for (auto quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
      row.append(text.substr(0, quote + 1)) += '"';
      text.remove_prefix(quote + 1);
    }
    row.append(text).append("\",");
  }

  void known(std::string& row, const OptionalText& text) const {
    if (text) return (*this)(row, *text);
    row += ',';
  }

 private:
  static bool is_formula(std::string_view text) {
    const auto first = text.find_first_not_of(' ');
    return first != std::string_view::npos &&
           std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos;
  }

  // A leading zero, an exponent, or more than the 15 digits that a spreadsheet keeps.
  static bool loses_digits(std::string_view text) {
    return text.find('.') == std::string_view::npos &&
           (text.front() == '0' || text.size() > 15 || !parse_number<std::int64_t>(text));
  }

  bool for_spreadsheet_;
};

void append_csv_row(std::string& row, const DeviceRow& entry, bool stale, const std::string& seen,
                    const CsvText& text) {
  const DeviceSummary& device = *entry.device;
  const Model& model = entry.node->model_of(device);
  const auto plain = [&](std::string_view value) { row.append(value) += ','; };
  const auto truth = [&](bool value) { plain(value ? "true" : "false"); };
  text(row, entry.node->hostname);
  text(row, device.id);
  plain(name_of(model.type));
  text.known(row, model.vendor);
  text.known(row, model.name);
  device.has_uuid ? text(row, device.id) : plain("");
  text.known(row, device.serial);
  // As text, or 0000:18:00.0 becomes a time of day.
  device.address ? plain("pci-" + to_string(*device.address)) : plain("");
  plain(name_of(device.state));
  truth(stale);
  truth(device.last_known);
  plain(model.memory_bytes ? std::to_string(*model.memory_bytes) : "");
  truth(model.memory_shared_with_host);
  text.known(row, model.capability);
  text.known(row, model.driver);
  text.known(row, model.vbios);
  plain(std::to_string(device.partitions));
  row.append(seen).append("\r\n");
}

}  // namespace

Response get_devices_csv(const Call& call) {
  Parameters parameters(call.request);
  const Filter filter = parameters.filter();
  const bool for_spreadsheet = parameters.flag("spreadsheet");
  parameters.finish();
  // Without the byte order mark, Excel does not read UTF-8.
  return {200,
          "text/csv; charset=utf-8",
          (for_spreadsheet ? "\xef\xbb\xbf" : "") + std::string(kCsvHeader),
          {{"Content-Disposition", "attachment; filename=devices.csv"}},
          // A few nodes at a time, so that a reader who stalls holds on to no fleet.
          [&service = call.service, filter, text = CsvText(for_spreadsheet),
           after = std::string()]() mutable {
            std::string piece;
            while (piece.size() < 16 * kKiB) {
              const Snapshot part = service.fleet.snapshot(service.stale_after(), after, 8);
              if (part.nodes.empty()) break;
              after = part.nodes.back()->hostname;
              const NodeSummary* node = nullptr;
              std::string seen;
              for (const DeviceRow& row : select_devices(part, filter)) {
                if (std::exchange(node, row.node) != row.node) seen = format_stamp(node->last_seen);
                append_csv_row(piece, row, part.is_stale(*node), seen, text);
              }
            }
            return piece;
          }};
}

}  // namespace gpuinv::collector
