#pragma once

#include "config/setting.h"

namespace gpuinv {

struct ServerSettings {};

ServerSettings read_server_settings(const Setting& section);

}  // namespace gpuinv
