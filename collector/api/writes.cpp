// The route that takes reports. It answers only after the commit.

#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "collector/api/handlers.h"
#include "collector/ingest/report.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {
namespace {

// Adds the header that tells an agent that it may send gzip and heartbeats.
Response with_offer(Response response) {
  response.headers["Gpuinv-Accepts"] = "gzip, repeats";
  return response;
}

Response receipt_for(Service& service, Outcome outcome, const std::string& report_id,
                     const std::string& node, const OptionalText& base,
                     const OptionalText& warning) {
  ++service.counts.accepted[static_cast<std::size_t>(outcome)];
  Json receipt{{"report_id", report_id}, {"node", node}, {"outcome", name_of(outcome)}};
  if (warning) receipt["warning"] = *warning;
  Response response = with_offer(json_response(receipt));
  if (base) response.headers["Gpuinv-Base"] = *base;
  return response;
}

auto failure_to(Service& service, const Reply& reply) {
  return [&service, reply](const std::exception_ptr& error) {
    ++service.counts.failed;
    reply(error_response(error));
  };
}

void submit_report(Service& service, Report parsed, std::shared_ptr<const Settings> settings,
                   Arrival arrival, const Reply& reply) {
  const auto report = std::make_shared<const Report>(std::move(parsed));
  const auto result = std::make_shared<Ingested>();
  service.writer.submit({[&service, report, arrival, result](Database& database) {
                           *result =
                               ingest(service.transaction(database, arrival.as_of_now()), *report);
                         },
                         [&service, report, settings = std::move(settings), result, reply] {
                           OptionalText base = result->base_mark;
                           if (base) base = base_token(result->node, *base, settings->config);
                           reply(receipt_for(service, result->outcome, report->id,
                                             report->seen.hostname, base, result->warning));
                         },
                         failure_to(service, reply)});
}

void submit_heartbeat(Service& service, PostedHeartbeat posted, const auto& grant,
                      const Reply& reply) {
  const std::string token = posted.token;
  const auto node = service.fleet.index_of(node_of_token(token));
  if (!node->heartbeat) throw needs_whole_report();
  Heartbeat heartbeat =
      read_heartbeat(std::move(posted), *node->heartbeat, service.settings()->config);
  grant.require(node->record->hostname);
  const auto accept = [&service, token, reply, node, id = heartbeat.report_id](Outcome outcome) {
    reply(receipt_for(service, outcome, id, node->record->hostname, token, {}));
  };
  if (heartbeat.report_id == node->heartbeat->report_id) return accept(Outcome::duplicate);
  const auto is_saved = std::make_shared<bool>();
  service.writer.submit(
      {[heartbeat = std::move(heartbeat), is_saved](Database& database) {
         *is_saved = replace_heartbeat(database, heartbeat);
       },
       [is_saved, accept, reply] {
         if (*is_saved) return accept(Outcome::unchanged);
         reply(with_offer(error_response(std::make_exception_ptr(needs_whole_report()))));
       },
       failure_to(service, reply), true});
}

std::optional<Duration> time_waited(const Request& request) {
  const std::string value = request.header("gpuinv-waited-ms");
  if (value.empty()) return std::nullopt;
  const auto waited = parse_number<std::int64_t>(value);
  if (!waited || *waited < 0)
    throw Refusal(400, "Gpuinv-Waited-Ms: '{}' is no whole number", clip(value));
  return Duration(std::min(*waited, std::int64_t{1} << 50));
}

bool is_gzipped(const Request& request) {
  const std::string encoding = to_lower(request.header("content-encoding"));
  if (encoding.empty() || encoding == "identity") return false;
  if (encoding == "gzip" || encoding == "x-gzip") return true;
  throw Refusal(415, "the only Content-Encoding is gzip, not '{}'", clip(encoding));
}

void note_refusal(Service& service, const std::string& client, const std::exception& cause) {
  ++service.counts.refused;
  spdlog::info("refused a report from {}: {}", client, clip(cause.what(), kKiB));
}

}  // namespace

Action post_inventory(Call& call) try {
  return [&service = call.service, client = call.request.client,
          grant = call.service.settings()->access.admit_writer(call.request),
          arrival = arrival_now(time_waited(call.request)), gzipped = is_gzipped(call.request),
          base = call.request.header("gpuinv-base")](Body& body, const Reply& reply) {
    service.parsers.post([&service, &body, client, grant, arrival, gzipped, base, reply] {
      try {
        if (!base.empty()) {
          return submit_heartbeat(service, {base, body.take(), gzipped, arrival.as_of_now()}, grant,
                                  reply);
        }
        auto settings = service.settings();
        Report report = read_report(body.take(), gzipped, settings->config);
        grant.require(report.seen.hostname);
        report.bound_names = grant.hostnames;
        submit_report(service, std::move(report), std::move(settings), arrival, reply);
      } catch (const std::exception& error) {
        Response refusal = with_offer(error_response(std::current_exception()));
        if (refusal.status != 409) note_refusal(service, client, error);
        reply(std::move(refusal));
      }
    });
  };
} catch (const Refusal& refusal) {
  note_refusal(call.service, call.request.client, refusal);
  throw;
}

}  // namespace gpuinv::collector
