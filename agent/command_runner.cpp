#include "agent/command_runner.h"

#include <sys/wait.h>

#include <csignal>
#include <system_error>

#include "agent/waiting.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"

namespace gpuinv {
namespace {

struct Started {
  pid_t pid;
  Pipe output;
};

Started start_command(std::vector<std::string> command) {
  try {
    Pipe output = make_pipe();
    const pid_t pid =
        spawn({.program = command.front(), .arguments = command, .output = output.write_end.get()});
    return {pid, std::move(output)};
  } catch (const FileError& error) {
    throw Error("did not start: {}", std::generic_category().message(error.error_number()));
  }
}

void read_tail(Descriptor& output, std::string& tail) {
  constexpr std::size_t kLongestTail = 400;
  tail += read_available(output);
  if (tail.size() > kLongestTail) tail.erase(0, tail.size() - kLongestTail);
}

}  // namespace

void CommandRunner::run(std::vector<std::string> command, Duration limit, int cancel) {
  auto [pid, pipe] = start_command(std::move(command));
  Descriptor& output = pipe.read_end;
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
    read_tail(output, tail);
  }
  if (status == 0) return;
  read_tail(output, tail);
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
