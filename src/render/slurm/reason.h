#pragma once

// A node's critical findings, as the reason for which Slurm drains it.

#include "inventory/inventory.h"

namespace gpuinv {

struct DrainCause {
  std::string text;  // Its first 20 columns, which `sinfo -R` shows, have the GPU and the code.
  bool is_software = false;  // Software is to blame for all the findings.
  bool is_inferred = false;  // The brake counts it.

  bool operator==(const DrainCause&) const = default;
};

// Nothing without a critical finding.
std::optional<DrainCause> drain_cause(const Inventory& inventory);

// Every reason that gpuinv gives ends in one of two marks.
constexpr std::string_view drain_mark(bool is_software) {
  return is_software ? " [gpuinv: software]" : " [gpuinv]";
}

// The cause's text with its mark.
OptionalText drain_reason(const Inventory& inventory);

}  // namespace gpuinv
