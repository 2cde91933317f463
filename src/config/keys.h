#pragma once

// Every key of the configuration file: a table for each section, with a row for each key.

#include "config/config.h"

namespace gpuinv {

// Each reader writes into the settings that its table was made for.
using Keys = std::map<std::string_view, Setting::Reader>;

// Both stand at the top level of the file.
Keys agent_keys(AgentSettings& agent);
Keys common_keys(Config& config, CodeCheck check_code);

// The section `profiles`, whose keys are in profile_settings.cpp.
std::vector<Profile> read_profiles(const Setting& section);

}  // namespace gpuinv
