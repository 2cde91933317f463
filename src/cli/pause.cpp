#include "scan/pause.h"

#include <thread>

#include "cli/command.h"

namespace gpuinv {
namespace {

// Waits for the probes that run now; any later one sees the pause. Returns those that are left.
std::vector<pid_t> wait_for_running_probes(Duration limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::vector<pid_t> probes = running_probes();
  while (!probes.empty() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(Duration(10));
    std::erase_if(probes, std::not_fn(is_running_probe));
  }
  return probes;
}

int pause_probes(Session& session, Duration length) {
  const Path& run_dir = session.run_dir();
  // A probe that has just started is ended by its own deadline, which comes within this.
  const Duration patience = session.config().timeout + std::chrono::seconds(1);
  // A shorter pause does not end a longer one.
  const Duration earlier = pause_left(run_dir);
  const Duration started = time_since_boot();
  set_pause(run_dir, std::max(earlier, patience + length));
  const std::vector<pid_t> stuck = wait_for_running_probes(patience);
  length = std::max(length, earlier - (time_since_boot() - started));
  set_pause(run_dir, length);
  if (!stuck.empty()) {
    throw Error("no new probe will start, but process {} is still in one and may hold a GPU open",
                stuck.front());
  }
  session.print(
      fmt::format("Paused until {}, or until `gpuinv resume`.\n",
                  format_time(current_time() + std::chrono::ceil<std::chrono::seconds>(length))));
  return 0;
}

}  // namespace

Action declare_pause(CLI::App& command) {
  auto length = std::make_shared<Duration>(std::chrono::minutes(30));
  add_value(command, "--for", "DURATION", *length, as_time_span,
            "How long (30m); a reboot ends it too");
  return [length](Session& session) { return pause_probes(session, *length); };
}

Action declare_resume(CLI::App&) {
  return [](Session& session) {
    const bool was_paused = is_paused(session.run_dir());
    end_pause(session.run_dir());
    session.print(was_paused ? "Resumed.\n" : "Not paused.\n");
    return 0;
  };
}

}  // namespace gpuinv
