#include "cli/command.h"
#include "scan/anonymize.h"
#include "scan/capture_file.h"
#include "sources/registry.h"

namespace gpuinv {

Action declare_capture(CLI::App& command) {
  const CLI::Option* anonymous =
      command.add_flag("--anonymize")
          ->description("Replace the host name, serial numbers and UUIDs");
  return [anonymous](Session& session) {
    if (!session.options().from.empty()) {
      throw UsageError("an inventory does not hold raw reports, so capture cannot take --from");
    }
    const Capture capture = session.capture(need::kAll);
    session.print(
        print_capture(*anonymous ? anonymize(capture, all_sources()) : capture, all_sources()));
    return 0;
  };
}

}  // namespace gpuinv
