#include "scan/runner.h"

#include <poll.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "base/error.h"
#include "base/find.h"
#include "base/json.h"
#include "base/process.h"
#include "inventory/vendors.h"
#include "scan/progress.h"

namespace gpuinv {
namespace {

// A probe must see the whole node, also where its caller is a job.
bool is_kept_from_probes(std::string_view name) {
  if (name == "NOTIFY_SOCKET" || name == "CREDENTIALS_DIRECTORY") return true;  // The agent's.
  return std::ranges::any_of(vendors(), [&](const Vendor& vendor) {
    return contains(vendor.visibility_variables, name) || contains(vendor.job_variables, name);
  });
}

std::vector<std::string> probe_environment(std::vector<std::string> variables) {
  for (const Vendor& vendor : vendors()) {
    variables.insert(variables.end(), vendor.probe_environment.begin(),
                     vendor.probe_environment.end());
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string_view name = variable.substr(0, variable.find('='));
    if (!is_kept_from_probes(name)) variables.emplace_back(variable);
  }
  return variables;
}

using namespace std::chrono_literals;

// A driver's own helper process can hold the pipes open, so that a crash closes nothing.
constexpr Duration kExitCheck = 50ms;
constexpr std::size_t kMostNoise = 4096;

void end_child(Child& child, ProbeStatus status, std::string_view why) {
  if (child.end) return;
  child.end = status;
  child.duration = std::chrono::round<Duration>(Clock::now() - child.started);
  if (status == ProbeStatus::ok) return;
  child.end_detail = std::string(why) + (child.last_call.empty() ? "" : " in " + child.last_call);
}

void hear_line(Child& child, std::string_view line) {
  const auto space = line.find(' ');
  const auto word = line.substr(0, space);
  const auto rest = line.substr(space + 1);
  if (word == "call") child.last_call = rest;
  if (word == "device") child.last_device = parse_pci_address(rest);
  if (word == "part") child.parts.emplace_back(rest);
  if (word == "report") {
    child.last_report = rest;
    child.parts.clear();
  }
  if (word == "done") end_child(child, ProbeStatus::ok, {});
}

void hear(Child& child) {
  const std::string block = read_available(child.report_pipe);
  // Read after the report, so that what it printed before `done` is not missed.
  child.noise += read_available(child.noise_pipe).substr(0, kMostNoise - child.noise.size());
  if (block.empty()) return;
  child.last_heard = Clock::now();
  std::string& text = child.unfinished_line;
  std::size_t start = 0;
  const std::size_t searched = text.size();
  text += block;
  for (auto end = text.find('\n', searched); end != std::string::npos;
       end = text.find('\n', start)) {
    hear_line(child, std::string_view(text).substr(start, end - start));
    start = end + 1;
  }
  text.erase(0, start);
  if (std::ssize(text) > kMaxJsonBytes) end_child(child, ProbeStatus::failed, "reported too much");
}

void notice_exit(Child& child) {
  int status = 0;
  const pid_t reaped = child.pid == 0 ? 0 : waitpid(child.pid, &status, WNOHANG);
  if (reaped == 0) return;
  child.pid = 0;
  if (!child.end) hear(child);
  // The driver is not to blame if the child never spoke, and so never reached it, or if it died of
  // SIGKILL, which comes from outside, as for lack of memory.
  const bool is_innocent = child.last_heard == child.started ||
                           (reaped > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  end_child(child, is_innocent ? ProbeStatus::unfinished : ProbeStatus::crashed,
            reaped < 0 ? "ended"  // The caller ignores SIGCHLD, so there is no status.
            : WIFSIGNALED(status)
                ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                : fmt::format("exit status {}", WEXITSTATUS(status)));
}

}  // namespace

Child& Runner::start(const std::string& name, std::vector<std::string> arguments,
                     const std::vector<std::string>& variables) {
  Child& child = children_.emplace_back(Child{.name = name});
  child.started = child.last_heard = Clock::now();
  try {
    arguments.insert(arguments.begin(), kProbeProcessName);
    Pipe report = make_pipe();
    Pipe noise = make_pipe();
    // /proc/self/exe is still this release after a package upgrade has replaced the file.
    child.pid = spawn({.program = "/proc/self/exe",
                       .arguments = std::move(arguments),
                       .environment = probe_environment(variables),
                       .output = noise.write_end.get(),
                       .extra = report.write_end.get()});
    child.report_pipe = std::move(report.read_end);
    child.noise_pipe = std::move(noise.read_end);
  } catch (const Error& error) {
    end_child(child, ProbeStatus::unfinished, error.what());
  }
  return child;
}

std::optional<pid_t> Runner::lingering(const std::string& name) const {
  for (const auto& [pid, its_name] : lingering_) {
    if (its_name == name) return pid;
  }
  return std::nullopt;
}

bool Runner::listen(Clock::time_point until, int cancel_descriptor) {
  std::vector<pollfd> watched{{cancel_descriptor, POLLIN, 0}};
  Duration wait = std::clamp(std::chrono::ceil<Duration>(until - Clock::now()), 0ms, kExitCheck);
  for (const Child& child : children_) {
    if (child.end) continue;
    watched.push_back({child.report_pipe.get(), POLLIN, 0});
    watched.push_back({child.noise_pipe.get(), POLLIN, 0});
    if (!child.report_pipe) wait = std::min(wait, 1ms);  // It is on its way out.
  }
  poll(watched.data(), watched.size(), static_cast<int>(wait.count()));
  for (Child& child : children_) {
    if (child.end) continue;
    hear(child);
    notice_exit(child);
  }
  return watched.front().revents == 0;
}

bool Runner::all_ended() const {
  return std::ranges::all_of(children_, [](const Child& child) { return child.end.has_value(); });
}

void Runner::give_up(Child& child, std::string_view why) {
  if (child.end) return;
  end_child(child, ProbeStatus::timeout, why);
  kill(-child.pid, SIGTERM);
}

void Runner::stop_all(std::string_view why, Duration patience) {
  for (Child& child : children_) give_up(child, why);
  // One that has answered leaves by itself, which takes CUDA tens of milliseconds.
  const auto must_go = [](Child& child) {
    notice_exit(child);
    return child.pid != 0 && child.end != ProbeStatus::ok;
  };
  const auto asked = Clock::now();
  const auto is_waited_for = [&](Child& child) {
    const Duration grace = child.may_be_slow ? std::max(patience, kGrace) : kGrace;
    return must_go(child) && Clock::now() < asked + grace;
  };
  while (std::ranges::any_of(children_, is_waited_for)) std::this_thread::sleep_for(2ms);
  for (Child& child : children_) {
    if (must_go(child)) {
      kill(-child.pid, SIGKILL);
    } else if (child.may_be_slow && child.end == ProbeStatus::timeout) {
      child.end = ProbeStatus::unfinished;
      *child.end_detail += ", slow but not stuck; persistence mode or a longer timeout helps";
    }
  }
}

void Runner::finish() {
  for (const Child& child : children_) {
    if (child.pid != 0) lingering_[child.pid] = child.name;
  }
  children_.clear();
}

bool Runner::reap() {
  std::erase_if(lingering_,
                [](const auto& entry) { return waitpid(entry.first, nullptr, WNOHANG) != 0; });
  return lingering_.empty();
}

}  // namespace gpuinv
