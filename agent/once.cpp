#include "agent/agent.h"
#include "agent/kubernetes/publisher.h"
#include "agent/modes.h"
#include "agent/signals.h"

namespace gpuinv {

int run_once(const AgentOptions& options, bool deliver) {
  const Signals signals(EXIT_FAILURE);
  Config config = load_agent_config(options);
  if (!deliver) config.agent.collectors.clear();
  std::optional<kubernetes::Publisher> publisher;
  if (options.kubernetes) publisher.emplace(options, signals.stop_descriptor());
  std::optional<kubernetes::News> news;
  Agent agent(options.sysroot, signals.stop_descriptor(), [&](const Document& document) {
    if (publisher) news = kubernetes::news_of(document, agent.config());
  });
  agent.configure(std::move(config));
  const bool written = agent.scan_and_publish();
  const bool delivered = agent.outbox().deliver_once(signals.stop_descriptor());
  const bool published = !publisher || (news && !publisher->publish(*news));
  return written && delivered && published ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace gpuinv
