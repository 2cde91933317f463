// The routes that change the store. They answer only after the commit.

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/api/handlers.h"
#include "collector/log.h"

namespace gpuinv::collector {
namespace {

Response storage_failure(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const DatabaseError& fault) {
    const Refusal refusal(503, "nothing was stored: {}", fault.what());
    log_line(refusal.what());
    return error_response(std::make_exception_ptr(refusal));
  } catch (const std::exception&) {
    return error_response(error);
  }
}

void submit_report(Service& service, Report parsed, const Reply& reply) {
  const auto report = std::make_shared<const Report>(std::move(parsed));
  const auto result = std::make_shared<Ingested>();
  service.writer.submit(
      {[report, result](Store& store) { *result = ingest(store, *report, now_stamp()); },
       [&service, report, result, reply] {
         if (result->summary) service.fleet.put(*result->summary);
         ++service.counts.accepted[static_cast<std::size_t>(result->outcome)];
         reply(json_response({{"report_id", report->inventory.report_id},
                              {"node", report->inventory.node.hostname},
                              {"outcome", name_of(result->outcome)}}));
       },
       [&service, reply](const std::exception_ptr& error) {
         ++service.counts.failed;
         reply(storage_failure(error));
       }});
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
          grant = call.service.access.admit_writer(call.request),
          gzipped = is_gzipped(call.request)](Body& body, const Reply& reply) {
    service.parsers.post([&service, &body, client, grant, gzipped, reply] {
      try {
        Report report = read_report(body.take(), gzipped, service.config.slurm);
        grant.require(report.inventory.node.hostname);
        submit_report(service, std::move(report), reply);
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
  const std::string& node = call.arguments[0];
  call.service.access.admit_writer(call.request).require(node);
  return [&service = call.service, node](Body&, const Reply& reply) {
    const Write write{[node](Store& store) {
                        if (!retire(store, node, now_stamp())) throw no_such_node(node);
                      },
                      [&service, node, reply] {
                        service.fleet.remove(node);
                        reply(json_response({{"node", node}}));
                      },
                      [reply](const std::exception_ptr& error) { reply(storage_failure(error)); }};
    service.parsers.post([&service, write] { service.writer.submit(write); });
  };
}

}  // namespace gpuinv::collector
