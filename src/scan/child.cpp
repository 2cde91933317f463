#include "scan/child.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <thread>

#include "base/find.h"
#include "base/ids.h"
#include "base/text.h"
#include "scan/pause.h"
#include "scan/progress.h"
#include "scan/sysfs.h"

namespace gpuinv {
namespace {

bool has_descriptors_left(int count) {
  std::vector<Descriptor> held;
  while (std::ssize(held) < count) {
    if (!held.emplace_back(open("/", O_PATH | O_CLOEXEC))) return false;
  }
  return true;
}

constexpr int kProbeArguments = 8;

// A driver needs this many descriptors to start. Whether it ran short later is checked afterwards.
constexpr int kDescriptorsForDriver = 24;
constexpr int kSpareDescriptors = 4;

void answer_without_report(ProbeStatus status, std::string_view detail) {
  tell_parent("report", fmt::format(R"({{"probe": {{"status": "{}", "detail": "{}"}}}})",
                                    name_of(status), detail));
}

void run_probe(const Source& source, const ProbeContext& context) {
  constexpr std::string_view kNoDescriptors = "gpuinv may open too few files; see ulimit -n";
  if (!has_descriptors_left(source.opens_driver ? kDescriptorsForDriver : kSpareDescriptors)) {
    return answer_without_report(ProbeStatus::unfinished, kNoDescriptors);
  }
  // Asked here and not in the parent, after the process has its name: pause.h says why.
  if (source.opens_driver && is_paused(context.run_dir)) {
    return answer_without_report(ProbeStatus::skipped, kPausedDetail);
  }
  try {
    source.ask.run(context);
  } catch (const std::bad_alloc&) {
    return answer_without_report(ProbeStatus::unfinished, "gpuinv ran out of memory");
  }
  if (!has_descriptors_left(kSpareDescriptors)) {
    answer_without_report(ProbeStatus::unfinished, kNoDescriptors);
  }
}

// A probe that is stuck inside a driver cannot be killed, and every scan would add one more. So
// each probe holds a lock that tells its name and deadline to all gpuinv programs, for as long as
// it lives. The lock is on one byte of /sys, which every user can open and nothing else locks.
Descriptor open_lock_table(const Path& sysroot) {
  return Descriptor(open((sysroot / "sys").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

// Each name has a range of its own, with a byte for every millisecond of 139 years.
off_t range_of(const ProbeName& name) {
  return parse_number<off_t>(hash_text(name.text).substr(0, 5), 16).value_or(0) << 42;
}

std::optional<uid_t> owner_of(const Path& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? std::optional(status.st_uid) : std::nullopt;
}

// Reads the uid from the status file, since any process can make root the owner of its /proc/PID.
bool is_trusted(pid_t pid, const ProbeContext& context) {
  const std::string status = read_bytes(fmt::format("/proc/{}/status", pid)).value_or("");
  const auto runs_as = [&](std::optional<uid_t> user) {
    return user && status.find(fmt::format("\nUid:\t{}\t", *user)) != std::string::npos;
  };
  return runs_as(0) || runs_as(getuid()) || runs_as(owner_of(context.run_dir));
}

std::optional<pid_t> trusted_holder(int table, off_t start, off_t end,
                                    const ProbeContext& context) {
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = end - start
  };
  if (start >= end || fcntl(table, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return {};
  if (is_trusted(lock.l_pid, context)) return lock.l_pid;
  // The kernel names the oldest lock, and an older probe has the earlier deadline.
  if (lock.l_len != 1) return {};
  return trusted_holder(table, lock.l_start + 1, end, context);
}

// `deadline` is the time since boot by which the probe will have been killed.
Descriptor mark_as_running(const ProbeName& name, const Path& sysroot, Duration deadline) {
  Descriptor table = open_lock_table(sysroot);
  struct flock lock {
    .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = range_of(name) + deadline.count(),
    .l_len = 1
  };
  fcntl(table.get(), F_SETLK, &lock);
  return table;
}

}  // namespace

void leave_the_caller_alone() {
  prctl(PR_SET_NAME, kProbeProcessName);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // A stuck child must not hold open a pipe or a lock that it happened to inherit.
  for (const std::string& name : list_folder("/proc/self/fd")) {
    const int number = parse_number<int>(name).value_or(0);
    if (number > kReportDescriptor) close(number);
  }
  // A crashing driver is expected, and must not fill the disk with cores at every scan.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  setvbuf(stdout, nullptr, _IONBF, 0);
}

std::vector<std::string> probe_arguments(const ProbeName& name, const ProbeContext& context,
                                         Duration deadline) {
  return {name.text,
          std::to_string(deadline.count()),
          std::to_string(context.needs.bits),
          context.sysroot,
          context.wake ? "wake" : "",
          context.run_dir,
          context.state_dir,
          context.argument};
}

void run_if_probe(int argc, char** argv, Sources sources) {
  if (argc != 1 + kProbeArguments || std::string_view(argv[0]) != kProbeProcessName) return;
  const ProbeName name{argv[1]};
  const Source* source = find_by(sources, &Source::name, source_of(name));
  if (source == nullptr) return;
  leave_the_caller_alone();
  const Duration deadline(parse_number<Duration::rep>(argv[2]).value_or(0));
  const ProbeContext context{.needs = {parse_number<unsigned>(argv[3]).value_or(0)},
                             .sysroot = argv[4],
                             .wake = *argv[5] != '\0',
                             .run_dir = argv[6],
                             .state_dir = argv[7],
                             .argument = argv[8]};
  announce("its start");
  {
    const Descriptor mark = mark_as_running(name, context.sysroot, deadline);
    run_probe(*source, context);
  }
  tell_parent("done");
  // Not exit(): drivers' exit handlers can hang or crash, and the kernel frees all the same.
  _exit(0);
}

std::optional<pid_t> find_stuck(const ProbeName& name, const ProbeContext& context) {
  const Descriptor table = open_lock_table(context.sysroot);
  const off_t start = range_of(name);
  const auto overdue_by = [&](Duration time) {
    return trusted_holder(table.get(), start, start + (time_since_boot() - time).count(), context);
  };
  if (const auto pid = overdue_by(std::chrono::seconds(2))) return pid;
  if (!overdue_by({})) return std::nullopt;
  // One that was killed just now may be on its way out.
  std::this_thread::sleep_for(Duration(150));
  return overdue_by({});
}

}  // namespace gpuinv
