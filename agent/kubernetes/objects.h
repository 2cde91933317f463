#pragma once

// What to send, given the Node as the API server has it. All are pure functions.

#include "agent/kubernetes/news.h"
#include "base/json.h"

namespace gpuinv::kubernetes {

// Our labels and our condition, to be applied to the Node's status.
Json own_part_of(const Json& node, const News& news);

// A merge patch, unless the taint is as it should be. It fails if the Node has changed meanwhile.
std::optional<Json> taint_patch(const Json& node, const News& news, bool may_taint);

// Unless the Node's condition says the same already.
std::optional<Event> change_of_health(const Json& node, const News& news);

Json event_object(const Json& node, const Event& event);

}  // namespace gpuinv::kubernetes
