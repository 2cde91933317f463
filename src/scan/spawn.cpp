#include "scan/spawn.h"

#include <fcntl.h>
#include <spawn.h>

#include <csignal>

#include "base/files.h"
#include "base/find.h"
#include "scan/wire.h"

namespace gpuinv {
namespace {

constexpr std::string_view kJobVariables[] = {
    "CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "CUDA_MPS_PIPE_DIRECTORY", "GPU_DEVICE_ORDINAL",
    "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "HSA_OVERRIDE_GFX_VERSION", "ZE_AFFINITY_MASK",
    "ONEAPI_DEVICE_SELECTOR", "SYCL_DEVICE_FILTER",
    // Meant for the agent alone.
    "NOTIFY_SOCKET", "CREDENTIALS_DIRECTORY"};

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

// Above the descriptors that the child is given, which are free if the caller closed its streams.
Descriptor above_standard(const Descriptor& descriptor) {
  Descriptor copy(fcntl(descriptor.get(), F_DUPFD_CLOEXEC, kReportDescriptor + 1));
  if (!copy) throw FileError("open", "a pipe", errno);
  return copy;
}

Pipe make_pipe() {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw FileError("open", "a pipe", errno);
  const Pipe low{Descriptor(ends[0]), Descriptor(ends[1])};
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return {above_standard(low.read_end), above_standard(low.write_end)};
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Spawned spawn_probe(const std::vector<std::string>& arguments,
                    const std::vector<std::string>& variables) {
  std::vector<std::string> words{kProbeProcessName};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<std::string> environment = variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!contains(kJobVariables, variable.substr(0, variable.find('=')))) {
      environment.emplace_back(variable);
    }
  }
  const auto argv = pointers_to(words);
  const auto envp = pointers_to(environment);
  Pipe report = make_pipe();
  Pipe noise = make_pipe();

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, noise.write_end.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, noise.write_end.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, report.write_end.get(), kReportDescriptor);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  // /proc/self/exe is still this release after a package upgrade has replaced the file.
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, "/proc/self/exe", &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw FileError("execute", "/proc/self/exe", error);
  return {pid, std::move(report.read_end), std::move(noise.read_end)};
}

}  // namespace gpuinv
