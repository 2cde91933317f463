#pragma once

#include "collector/api/service.h"
#include "collector/http/server.h"

namespace gpuinv::collector {

// What answers this request. Throws Refusal where nothing does, or the client may not ask.
Action route(Service& service, Request request);

}  // namespace gpuinv::collector
