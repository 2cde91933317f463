// The routes that change the store. They answer only after the commit.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/api/handlers.h"
#include "collector/ingest/actions.h"
#include "collector/log.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {
namespace {

Response storage_failure(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const DatabaseError& fault) {
    const Refusal refusal(503, "nothing was stored: {}", fault.what());
    return error_response(std::make_exception_ptr(refusal));
  } catch (const std::exception&) {
    return error_response(error);
  }
}

void submit_report(Service& service, Report parsed, Arrival arrival, const Reply& reply) {
  const auto report = std::make_shared<const Report>(std::move(parsed));
  const auto result = std::make_shared<Ingested>();
  service.writer.submit({[&service, report, arrival, result](Database& database) {
                           *result =
                               ingest(service.transaction(database, arrival.as_of_now()), *report);
                         },
                         [&service, report, result, reply] {
                           ++service.counts.accepted[static_cast<std::size_t>(result->outcome)];
                           Json receipt{{"report_id", report->id},
                                        {"node", report->seen.hostname},
                                        {"outcome", name_of(result->outcome)}};
                           if (result->warning) receipt["warning"] = *result->warning;
                           reply(json_response(receipt));
                         },
                         [&service, reply](const std::exception_ptr& error) {
                           ++service.counts.failed;
                           reply(storage_failure(error));
                         }});
}

std::optional<Duration> time_waited(const Request& request) {
  const std::string value = request.header("gpuinv-waited-ms");
  if (value.empty()) return std::nullopt;
  const auto waited = parse_number<std::int64_t>(value);
  if (!waited || *waited < 0)
    throw Refusal(400, "Gpuinv-Waited-Ms: '{}' is no whole number", clip(value));
  return Duration(std::min(*waited, std::int64_t{1} << 50));
}

// Applies a change to the node that the path names, and answers with that name.
Action change_node(const Call& call, std::function<void(const Transaction&, NodeId)> change) {
  const std::string& name = call.arguments[0];
  const Grant grant = call.service.settings()->access.admit_writer(call.request);
  grant.require(name);
  return [&service = call.service, name, grant, change = std::move(change)](Body&,
                                                                            const Reply& reply) {
    const Write write{[&service, name, grant, change](Database& database) {
                        const NodeId node = require_node(database, name);
                        grant.require(load_node(database, node).hostname);  // It may be renamed.
                        change(service.transaction(database), node);
                      },
                      [name, reply] {
                        reply(json_response({{"node", name}}));
                      },
                      [reply](const std::exception_ptr& error) { reply(storage_failure(error)); }};
    service.parsers.post([&service, write] { service.writer.submit(write); });
  };
}

bool is_gzipped(const Request& request) {
  const std::string encoding = to_lower(request.header("content-encoding"));
  if (encoding.empty() || encoding == "identity") return false;
  if (encoding == "gzip" || encoding == "x-gzip") return true;
  throw Refusal(415, "the only Content-Encoding is gzip, not '{}'", clip(encoding));
}

void note_refusal(Service& service, const std::string& client, const std::exception& cause) {
  ++service.counts.refused;
  log_line(fmt::format("refused a report from {}: {}", client, clip(cause.what(), kKiB)));
}

}  // namespace

Action post_inventory(const Call& call) try {
  return [&service = call.service, client = call.request.client,
          grant = call.service.settings()->access.admit_writer(call.request),
          arrival = arrival_now(time_waited(call.request)),
          gzipped = is_gzipped(call.request)](Body& body, const Reply& reply) {
    service.parsers.post([&service, &body, client, grant, arrival, gzipped, reply] {
      try {
        Report report = read_report(body.take(), gzipped, service.settings()->config.slurm);
        grant.require(report.seen.hostname);
        report.bound_names = grant.hostnames;
        submit_report(service, std::move(report), arrival, reply);
      } catch (const std::exception& error) {
        note_refusal(service, client, error);
        reply(error_response(std::current_exception()));
      }
    });
  };
} catch (const Refusal& refusal) {
  note_refusal(call.service, call.request.client, refusal);
  throw;
}

Action delete_node(const Call& call) {
  Parameters parameters(call.request);
  const bool purges = parameters.flag("purge");
  return change_node(
      call, [purges, name = call.arguments[0]](const Transaction& transaction, NodeId node) {
        if (purges) return purge_node(transaction, node);
        if (!retire_node(transaction, node)) throw no_such_node(name);
      });
}

Action delete_missing_device(const Call& call) {
  return change_node(call, [card = call.arguments[1]](const Transaction& transaction, NodeId node) {
    if (dismiss_card(transaction, node, card)) return;
    throw Refusal(404, "the collector misses no device '{}' in that node", clip(card));
  });
}

}  // namespace gpuinv::collector
