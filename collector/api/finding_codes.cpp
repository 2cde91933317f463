#include "collector/api/finding_codes.h"

#include <algorithm>

#include "health/health.h"
#include "sources/registry.h"

namespace gpuinv::collector {

bool is_finding_code(std::string_view code) {
  return code == "name_clash" || code == "duplicate_uuid" ||
         std::ranges::any_of(kinds_of(all_rules()),
                             [&](const FindingKind* kind) { return kind->code == code; });
}

}  // namespace gpuinv::collector
