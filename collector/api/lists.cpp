// The routes that answer with a list, a page at a time.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/api/handlers.h"
#include "collector/api/views.h"

namespace gpuinv::collector {
namespace {

Response list_response(Json::array_t items, std::int64_t total, const OptionalText& next) {
  return json_response(
      {{"items", std::move(items)}, {"total", total}, {"next", next ? Json(*next) : Json()}});
}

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

// A page of rows with falling ids. The cursor is the last id that was given.
class IdPage {
 public:
  explicit IdPage(Parameters& parameters)
      : limit(parameters.limit()),
        below(parameters.number("cursor").value_or(std::numeric_limits<std::int64_t>::max())) {}

  Response of(const auto& rows, std::int64_t total) const {
    Json::array_t items;
    for (const auto& row : rows) {
      if (row.id >= below) continue;
      if (std::ssize(items) == limit) {
        const std::string last = items.back()["id"].dump();
        return list_response(std::move(items), total, last);
      }
      items.push_back(view_of(row));
    }
    return list_response(std::move(items), total, std::nullopt);
  }

  std::int64_t limit;
  std::int64_t below;
};

const std::string& host_of_row(const auto& row) { return row.node->hostname; }

}  // namespace

Response list_nodes(const Call& call) {
  Parameters parameters(call.request);
  const HostPage page(parameters);
  const Filter filter = parameters.filter();
  parameters.finish();
  const Snapshot fleet = call.service.fleet.snapshot();
  return page.of(
      select_nodes(fleet, filter), [](const NodeSummary* node) -> auto& { return node->hostname; },
      [&](const NodeSummary* node) { return view_of(*node, fleet); });
}

Response list_devices(const Call& call) {
  Parameters parameters(call.request);
  const HostPage page(parameters);
  const Filter filter = parameters.filter();
  parameters.finish();
  const Snapshot fleet = call.service.fleet.snapshot();
  return page.of(select_devices(fleet, filter), &host_of_row<DeviceRow>,
                 [&](const DeviceRow& row) { return view_of(row, fleet); });
}

Response list_outliers(const Call& call) {
  Parameters parameters(call.request);
  const HostPage page(parameters);
  const OptionalText node = parameters.text("node");
  parameters.finish();
  const Snapshot fleet = call.service.fleet.snapshot();
  std::vector<Outlier> outliers = find_outliers(fleet);
  if (node) std::erase_if(outliers, [&](const Outlier& one) { return host_of_row(one) != *node; });
  return page.of(outliers, &host_of_row<Outlier>, [](const Outlier& one) { return view_of(one); });
}

Response list_events(const Call& call) {
  Parameters parameters(call.request);
  const IdPage page(parameters);
  const EventFilter filter{parameters.text("node"), parameters.text("device"),
                           parameters.event_kind(), parameters.time("since")};
  parameters.finish();
  return call.service.read([&](Store& store) {
    return page.of(store.events(filter, page.below, page.limit + 1), store.count_events(filter));
  });
}

Response list_inventories(const Call& call) {
  Parameters parameters(call.request);
  const IdPage page(parameters);
  parameters.finish();
  const std::string& node = call.arguments[0];
  const auto rows = call.service.read([&](Store& store) { return store.inventories(node); });
  if (rows.empty()) throw no_such_node(node);
  return page.of(rows, std::ssize(rows));
}

}  // namespace gpuinv::collector
