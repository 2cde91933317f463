#include "scan/child.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/text.h"
#include "scan/pause.h"
#include "scan/probes.h"

namespace gpuinv {
namespace {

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

template <class Report, class... Parameters, class... Arguments>
void run_probe(void (*probe)(Progress<Report>&, Parameters...), const Arguments&... arguments) {
  Progress<Report> progress;
  try {
    probe(progress, arguments...);
  } catch (const ProbeStop& stop) {
    progress.probe.status = stop.status;
    progress.probe.detail = one_line(stop.what());
    progress.probe.error_code = stop.code;
  }
  progress.publish();
  write_all(kReportDescriptor, "done\n");
}

template <class Report>
void skip_for_pause(Progress<Report>&) {
  throw ProbeStop(ProbeStatus::skipped, "stopped by `gpuinv pause`; see `gpuinv resume`");
}

// Asked here and not in the parent, after the process has its name: pause.h says why.
template <class Report, class... Parameters, class... Arguments>
void run_unless_paused(const Path& run_dir, void (*probe)(Progress<Report>&, Parameters...),
                       const Arguments&... arguments) {
  is_paused(run_dir) ? run_probe(skip_for_pause<Report>) : run_probe(probe, arguments...);
}

}  // namespace

void run_if_probe(int argc, char** argv) {
  if (argc < 5 || std::string_view(argv[0]) != kProbeProcessName) return;
  leave_the_caller_alone();
  const std::string_view name = argv[1];
  const Path sysroot = argv[2];
  const std::string argument = argv[3];
  const Path run_dir = argv[4];
  if (name == "host") run_probe(probe_host, sysroot);
  if (name == "pci") run_probe(probe_pci, sysroot, argument == "wake");
  if (name == "kfd") run_probe(probe_kfd, sysroot);
  if (name == "nvml") run_unless_paused(run_dir, probe_nvml, sysroot, argument == "sensors");
  if (name == "cuda") run_unless_paused(run_dir, probe_cuda);
  if (name == "opencl") run_unless_paused(run_dir, probe_opencl);
  if (name == "icd") run_unless_paused(run_dir, probe_icd, argument);
  // Not exit(): drivers' exit handlers can hang or crash, and the kernel frees all the same.
  _exit(0);
}

}  // namespace gpuinv
