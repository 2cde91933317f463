#include "base/signals.h"

#include <sys/signalfd.h>

#include <csignal>

#include "base/files.h"

namespace gpuinv {

Descriptor take_over_signals(const std::vector<int>& signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  Descriptor descriptor(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!descriptor) throw FileError("open", "a descriptor for signals", errno);
  return descriptor;
}

}  // namespace gpuinv
