#include "agent/command_runner.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <system_error>

#include "agent/waiting.h"
#include "base/error.h"
#include "base/text.h"

namespace gpuinv {
namespace {

pid_t spawn_command(std::vector<std::string>& command, int output) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);  // systemd starts services with it ignored.
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw Error("did not start: {}", std::generic_category().message(error));
  return pid;
}

void read_tail(int output, std::string& tail) {
  constexpr std::size_t kLongestTail = 400;
  std::array<char, 65536> block;  // All that a pipe holds.
  const auto size = read(output, block.data(), block.size());
  if (size <= 0) return;
  tail.append(block.data(), size);
  if (tail.size() > kLongestTail) tail.erase(0, tail.size() - kLongestTail);
}

}  // namespace

void CommandRunner::run(std::vector<std::string> command, Duration limit, int cancel) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error("did not start: {}", std::generic_category().message(errno));
  }
  const Descriptor output(ends[0]);
  const Descriptor its_end(ends[1]);
  fcntl(output.get(), F_SETFL, O_NONBLOCK);
  const pid_t pid = spawn_command(command, its_end.get());

  const auto deadline = Steady::now() + limit;
  std::string tail;
  int status = 0;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (Steady::now() >= deadline || is_readable(cancel)) {
      kill(-pid, SIGKILL);
      killed_.push_back(pid);
      if (is_readable(cancel)) throw Error("was killed, as the agent is stopping");
      throw Error("was killed after {}", format_duration(limit));
    }
    wait_for_any({output.get(), cancel}, Steady::now() + Duration(10));
    read_tail(output.get(), tail);
  }
  if (status == 0) return;
  read_tail(output.get(), tail);
  const std::string said = one_line(join(split(tail, "\n"), " "));
  throw Error("{}{}",
              WIFEXITED(status) ? fmt::format("exited with {}", WEXITSTATUS(status))
                                : fmt::format("died of signal {}", WTERMSIG(status)),
              said.empty() ? "" : ": " + said);
}

void CommandRunner::reap() {
  std::erase_if(killed_, [](pid_t pid) { return waitpid(pid, nullptr, WNOHANG) != 0; });
}

}  // namespace gpuinv
