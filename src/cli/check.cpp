#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "render/verdict.h"
#include "survey/survey.h"

namespace gpuinv {

Action declare_check(CLI::App&) {
  return [](Session& session) {
    // Never from --max-age, and the whole node counts towards what is expected, whatever --type.
    const auto& from = session.options().from;
    if (from.size() > 1) throw UsageError("check reads one inventory, but --from names several");
    Inventory inventory = from.empty()
                              ? survey(session.capture(kAllSources), session.config()).inventory
                              : read_document(from.front()).inventory;
    if (!from.empty()) inventory.findings = findings_under(inventory, policy_of(session.config()));
    inventory = session.filtered(make_document(std::move(inventory))).inventory;

    const Verdict verdict = verdict_on(inventory);
    if (!session.print_as_data({{"status", name_of(verdict.status)},
                                {"summary", verdict.summary},
                                {"findings", encode_findings(inventory.findings)}})) {
      session.print(verdict.summary + '\n' + render_findings(inventory));
    }
    return static_cast<int>(verdict.status);
  };
}

}  // namespace gpuinv
