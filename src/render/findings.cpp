#include "render/findings.h"

#include <fmt/core.h>

#include "base/text.h"
#include "health/verdict.h"
#include "render/columns.h"

namespace gpuinv {

std::string render_findings(const Inventory& inventory, bool with_advice) {
  constexpr std::size_t kIndent = 10;
  std::string text;
  const auto add = [&](std::string_view heading, const FindingGroup& group) {
    const std::string where = group.places.empty() ? "" : " " + join(group.places, ", ");
    text += fmt::format(
        "{:<{}}{}\n", heading, kIndent,
        wrap(group.finding->code.text + where + ": " + group.finding->message, kIndent));
  };
  for (const FindingGroup& group : group_findings(inventory, inventory.findings)) {
    add(name_of(group.finding->severity), group);
    if (with_advice && group.finding->advice) {
      text += std::string(kIndent, ' ') + wrap(*group.finding->advice, kIndent) + '\n';
    }
  }
  for (const FindingGroup& group : group_findings(inventory, inventory.ignored_findings))
    add("ignored", group);
  return text.empty() ? text : '\n' + text;
}

}  // namespace gpuinv
