#include "scan/capture.h"

namespace gpuinv {

const Answer* Capture::answer(const ProbeName& name) const {
  for (const Answer& one : answers) {
    if (one.probe.name == name) return &one;
  }
  return nullptr;
}

std::vector<const Answer*> Capture::answers_of(const ProbeName& source) const {
  std::vector<const Answer*> found;
  for (const Answer& one : answers) {
    if (source_of(one.probe.name) == source) found.push_back(&one);
  }
  return found;
}

}  // namespace gpuinv
