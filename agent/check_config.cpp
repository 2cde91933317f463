#include "agent/agent.h"
#include "agent/modes.h"
#include "base/text.h"
#include "survey/survey.h"

namespace gpuinv {

int check_config(const AgentOptions& options) {
  const Config config = load_node_config(options.config);
  outputs_of(config.agent);
  if (config.expect) read_document(*config.expect);
  for (const CollectorSettings& collector : config.agent.collectors) {
    if (collector.token_file) read_token(collector);  // A credential exists only inside the unit.
    for (const auto& file : {collector.ca_file, collector.cert_file, collector.key_file}) {
      if (file && access(file->c_str(), R_OK) != 0) throw FileError("read", *file, errno);
    }
  }
  fmt::print("The configuration is valid: {} and {}.\n",
             count_of(config.agent.collectors.size(), "collector"),
             count_of(config.agent.files.size(), "file"));
  return EXIT_SUCCESS;
}

}  // namespace gpuinv
