#pragma once

#include "config/setting.h"

namespace gpuinv {

struct AgentSettings {
  Duration interval = std::chrono::minutes(5);
};

// The agent's keys stand at the top level of the file.
std::map<std::string_view, Setting::Reader> agent_setting_readers(AgentSettings& settings);

}  // namespace gpuinv
