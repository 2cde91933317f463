#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "health/verdict.h"
#include "render/findings.h"

namespace gpuinv {

Action declare_check(CLI::App&) {
  return [](Session& session) {
    const Inventory inventory = session.fresh_document(need::kVerdict).inventory;
    const Verdict verdict = verdict_on(inventory);
    if (!session.print_as_data(
            {{"status", name_of(verdict.status)},
             {"summary", verdict.summary},
             {"findings", encode_findings(inventory.findings)},
             {"ignored_findings", encode_findings(inventory.ignored_findings)}})) {
      session.print(verdict.summary + '\n' + render_findings(inventory));
    }
    return static_cast<int>(verdict.status);
  };
}

}  // namespace gpuinv
