#include "render/metrics.h"

#include "cli/command.h"

namespace gpuinv {

Action declare_metrics(CLI::App&) {
  return [](Session& session) {
    session.print(print_metrics(session.document(kAllSources).inventory));
    return 0;
  };
}

}  // namespace gpuinv
