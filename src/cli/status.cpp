#include "render/status.h"

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "health/verdict.h"

namespace gpuinv {
namespace {

// One table of all GPUs, and under it the verdict on each node that is not well.
int tell_status_of_saved(Session& session) {
  struct NodeRows {
    std::vector<Row> gpus;
    Verdict verdict;
    Json data;
  };
  const auto digest = [](const Document& document) {
    const Inventory& node = document.inventory;
    return NodeRows{status_rows(node), verdict_on(node), status_as_data(node)};
  };
  std::vector<Row> gpus{heading_of_many_nodes()};
  std::vector<Row> unwell;
  Json nodes = Json::array();
  int status = 0;
  for (auto& saved : session.map_saved(digest)) {
    if (!saved.result) {
      complain(saved.error);
      status = 1;
      continue;
    }
    auto& [rows, verdict, data] = *saved.result;
    std::ranges::move(rows, std::back_inserter(gpus));
    if (verdict.status != NodeStatus::ok)
      unwell.push_back({data["hostname"].get<std::string>(), verdict.summary});
    nodes.push_back(std::move(data));
  }
  if (!session.print_as_data({{"nodes", std::move(nodes)}}))
    session.print(align_columns(gpus) + (unwell.empty() ? "" : '\n' + align_columns(unwell)));
  return status;
}

}  // namespace

Action declare_status(CLI::App&) {
  return [](Session& session) {
    if (session.reads_many()) return tell_status_of_saved(session);
    session.hurry();
    const Needs needs = (session.wants_data() ? need::kAll : need::kVerdict).without(need::kCostly);
    const Inventory inventory = session.fresh_document(needs | need::kProcesses).inventory;
    if (!session.wants_data() || !session.print_as_data(status_as_data(inventory)))
      session.print(render_status(inventory));
    return 0;
  };
}

}  // namespace gpuinv
