#pragma once

// Our taint, and the brake on it.
//
// A label tells the other nodes what the brake must count: "held" on a node that is tainted for
// what is only inferred, and "asked-TIME" on one that waits to hear whether it may be.

#include "agent/kubernetes/api.h"
#include "agent/kubernetes/news.h"

namespace gpuinv::kubernetes {

// Sets or removes the taint, and gives whether the Node now has it. `node` is kept as the API
// server has it. Throws ApiError.
bool keep_taint(const Api& api, Json& node, const News& news, bool may_taint);

}  // namespace gpuinv::kubernetes
