#include "collector/ingest/unsaved_pulses.h"

#include <algorithm>
#include <utility>

#include "collector/store/pulses.h"

namespace gpuinv::collector {

void UnsavedPulses::add(Pulse pulse) {
  const NodeId node = pulse.node;
  const std::lock_guard lock(mutex_);
  pulses_[node] = std::make_shared<const Pulse>(std::move(pulse));
}

bool UnsavedPulses::empty() const {
  const std::lock_guard lock(mutex_);
  return pulses_.empty();
}

OptionalText UnsavedPulses::values_of(NodeId node, const Base& base) const {
  const std::lock_guard lock(mutex_);
  const auto found = pulses_.find(node);
  if (found == pulses_.end() || found->second->base.mark != base.mark) return std::nullopt;
  return found->second->values;
}

void UnsavedPulses::save(Database& database) {
  being_saved_.clear();
  {
    const std::lock_guard lock(mutex_);
    for (const auto& entry : pulses_) being_saved_.push_back(entry.second);
  }
  // Nodes take turns, so those that are written together are later removed together.
  std::ranges::sort(being_saved_, {}, [](const auto& pulse) { return pulse->base.moment.rank; });
  for (const auto& pulse : being_saved_) save_pulse(database, *pulse);
}

void UnsavedPulses::forget_saved() {
  const std::lock_guard lock(mutex_);
  for (const auto& pulse : std::exchange(being_saved_, {})) {
    if (pulses_[pulse->node] == pulse) pulses_.erase(pulse->node);
  }
}

}  // namespace gpuinv::collector
