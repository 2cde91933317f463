#include "render/status.h"

#include <nlohmann/json.hpp>

#include "cli/command.h"

namespace gpuinv {

Action declare_status(CLI::App&) {
  return [](Session& session) {
    session.hurry();
    const Inventory inventory =
        session.fresh_document(need::kReadings | need::kProcesses | need::kFaults).inventory;
    const bool wants_data = session.options().json || session.options().yaml;
    if (!wants_data || !session.print_as_data(status_as_data(inventory)))
      session.print(render_status(inventory));
    return 0;
  };
}

}  // namespace gpuinv
