#include "render/topology.h"

#include "cli/command.h"

namespace gpuinv {

Action declare_topology(CLI::App&) {
  return [](Session& session) {
    session.print(render_topology(session.document(kAllSources).inventory));
    return 0;
  };
}

}  // namespace gpuinv
