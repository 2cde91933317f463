#pragma once

#include "inventory/inventory.h"

namespace gpuinv {

// In the order of Nagios's exit codes.
enum class NodeStatus { ok, warning, critical, unknown };
constexpr auto names_of(NodeStatus) { return enum_names("ok", "warning", "critical", "unknown"); }

struct Verdict {
  NodeStatus status;
  std::string summary;  // One line that stands alone, as a drain reason or a Nagios line.
};

Verdict verdict_on(const Inventory& inventory);

// A blank line, then the findings, with equal ones of several devices told once. Empty if none.
std::string render_findings(const Inventory& inventory, bool with_advice = true);

}  // namespace gpuinv
