#include "render/topology.h"

#include "cli/command.h"
#include "health/offer.h"

namespace gpuinv {

Action declare_topology(CLI::App&) {
  return [](Session& session) {
    Document document = session.document(need::kLayout);
    if (depends_on_runtime(document.inventory))
      document = session.document(need::kLayout | need::kRuntime | need::kOpenCl);
    session.print(render_topology(document.inventory));
    return 0;
  };
}

}  // namespace gpuinv
