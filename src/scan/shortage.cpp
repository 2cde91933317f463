#include "scan/shortage.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>

#include "base/descriptor.h"

namespace gpuinv {

OptionalText tight_limit() {
  struct Limit {
    decltype(RLIMIT_AS) resource;
    rlim_t enough;
    char flag;
  };
  // Runtimes reserve address space for all the memory of the host and of its GPUs.
  constexpr rlim_t kAmpleSpace = rlim_t{1} << 44;
  constexpr Limit kLimits[] = {{RLIMIT_NOFILE, 256, 'n'},
                               {RLIMIT_NPROC, 256, 'u'},
                               {RLIMIT_AS, kAmpleSpace, 'v'},
                               {RLIMIT_DATA, kGiB, 'd'}};
  for (const auto& [resource, enough, flag] : kLimits) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur < enough) {
      return fmt::format("a low ulimit -{}", flag);
    }
  }
  return std::nullopt;
}

bool has_descriptors_left(int count) {
  std::vector<Descriptor> held;
  while (std::ssize(held) < count) {
    if (!held.emplace_back(open("/", O_PATH | O_CLOEXEC))) return false;
  }
  return true;
}

}  // namespace gpuinv
