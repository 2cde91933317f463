#include "render/findings.h"

#include <fmt/core.h>

#include "base/find.h"
#include "base/text.h"
#include "health/verdict.h"
#include "inventory/queries.h"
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
  const auto add_line = [&](const std::string& line) {
    text += std::string(kIndent, ' ') + wrap(line, kIndent) + '\n';
  };
  for (const FindingGroup& group : group_findings(inventory, inventory.findings)) {
    add(name_of(group.finding->severity), group);
    for (const Device& device : inventory.devices) {
      if (device.location && contains(group.places, place_of(device)))
        add_line(place_of(device) + " is at " + describe(*device.location));
    }
    if (with_advice && group.finding->advice) add_line(*group.finding->advice);
  }
  for (const FindingGroup& group : group_findings(inventory, inventory.ignored_findings))
    add("ignored", group);
  return text.empty() ? text : '\n' + text;
}

}  // namespace gpuinv
