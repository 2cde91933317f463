#pragma once

#include "health/rule.h"

namespace gpuinv {

// Something in which GPUs of one model should agree.
struct Likeness {
  const FindingKind& kind;
  const char* label;
  OptionalText (*read)(const Device&);
};

// Reports a value that is not the commonest. With a tie nothing tells which is right, so all are.
void check_alike(const Device& device, const std::vector<const Device*>& siblings,
                 const Likeness& likeness, Findings& findings);

}  // namespace gpuinv
