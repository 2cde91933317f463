#include "config/agent_settings.h"

namespace gpuinv {

std::map<std::string_view, Setting::Reader> agent_setting_readers(AgentSettings& settings) {
  return {
      {"interval",
       [&](auto& value) { settings.interval = value.duration(std::chrono::seconds(1)); }},
  };
}

}  // namespace gpuinv
