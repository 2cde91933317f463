#include "agent/agent.h"
#include "agent/modes.h"
#include "agent/signals.h"

namespace gpuinv {

int run_once(const AgentOptions& options, bool deliver) {
  const Signals signals(EXIT_FAILURE);
  Config config = load_agent_config(options);
  if (!deliver) config.agent.collectors.clear();
  Agent agent(options.sysroot, signals.stop_descriptor());
  agent.configure(std::move(config));
  const bool written = agent.scan_and_publish();
  const bool delivered = agent.outbox().deliver_once(signals.stop_descriptor());
  return written && delivered ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace gpuinv
