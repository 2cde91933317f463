#include "cli/command.h"
#include "inventory/validate.h"

namespace gpuinv {

Action declare_schema(CLI::App&) {
  return [](Session& session) {
    session.print(schema_text());
    return 0;
  };
}

}  // namespace gpuinv
