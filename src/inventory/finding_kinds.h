#pragma once

#include <span>

#include "inventory/inventory.h"

namespace gpuinv {

struct FindingKind {
  std::string_view code;
  Severity severity;
  std::string_view advice;
};

// Every finding that this release can raise. Codes never change their meaning.
std::span<const FindingKind> finding_kinds();

OptionalText why_not_a_finding_code(std::string_view code);

}  // namespace gpuinv
