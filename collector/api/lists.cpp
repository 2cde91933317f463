// The routes that answer with a list of the present, a page at a time.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/api/handlers.h"
#include "collector/api/views.h"

namespace gpuinv::collector {
namespace {

// A page of rows that are in the order of their host names. The cursor holds a host name and the
// number of its rows that were given, so nodes that come and go shift nothing.
class HostPage {
 public:
  explicit HostPage(Parameters& parameters) : limit_(parameters.limit()) {
    const OptionalText cursor = parameters.text("cursor");
    if (!cursor) return;
    const auto dot = std::min(cursor->find('.'), cursor->size());
    const auto given = parse_number<std::uint32_t>(cursor->substr(0, dot));
    if (!given) refuse_cursor();
    given_ = *given;
    for (auto at = dot + 1; at < cursor->size(); at += 2) {
      const auto byte = parse_number<unsigned char>(cursor->substr(at, 2), 16);
      if (!byte) refuse_cursor();
      host_ += static_cast<char>(*byte);
    }
    if (host_.empty()) refuse_cursor();
  }

  template <class Row>
  Response of(const std::vector<Row>& rows, const auto& host_of, const auto& view) const {
    auto row = std::ranges::lower_bound(rows, host_, {}, host_of);
    row += std::min(given_, std::ranges::upper_bound(rows, host_, {}, host_of) - row);
    Json::array_t items;
    while (row != rows.end() && std::ssize(items) < limit_) items.push_back(view(*row++));
    OptionalText next;
    if (row != rows.end()) {
      const std::string& host = host_of(row[-1]);
      next = fmt::format("{}.{}", row - std::ranges::lower_bound(rows, host, {}, host_of),
                         to_hex(std::vector<unsigned char>(host.begin(), host.end())));
    }
    return list_response(std::move(items), std::ssize(rows), next);
  }

 private:
  [[noreturn]] static void refuse_cursor() {
    throw Refusal(400, "cursor: it is not the 'next' of an earlier page");
  }

  std::int64_t limit_;
  std::string host_;
  std::ptrdiff_t given_ = 0;
};

const std::string& host_of_row(const auto& row) { return row.node->hostname; }

}  // namespace

Response list_nodes(const Call& call) {
  Parameters parameters(call.request);
  const HostPage page(parameters);
  const Filter filter = parameters.filter();
  parameters.finish();
  const Snapshot fleet = call.service.snapshot();
  return page.of(
      select_nodes(fleet, filter), [](const NodeSummary* node) -> auto& { return node->hostname; },
      [&](const NodeSummary* node) { return view_of(*node, fleet); });
}

Response list_devices(const Call& call) {
  Parameters parameters(call.request);
  const HostPage page(parameters);
  const Filter filter = parameters.filter();
  parameters.finish();
  const Snapshot fleet = call.service.snapshot();
  return page.of(select_devices(fleet, filter), &host_of_row<DeviceRow>,
                 [&](const DeviceRow& row) { return view_of(row, fleet); });
}

Response list_outliers(const Call& call) {
  Parameters parameters(call.request);
  const HostPage page(parameters);
  const OptionalText node = parameters.text("node");
  parameters.finish();
  const Snapshot fleet = call.service.snapshot();
  std::vector<Outlier> outliers = find_outliers(fleet);
  if (node)
    std::erase_if(outliers, [&](const Outlier& one) { return differs(host_of_row(one), node); });
  return page.of(outliers, &host_of_row<Outlier>, [](const Outlier& one) { return view_of(one); });
}

}  // namespace gpuinv::collector
