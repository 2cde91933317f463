#include "base/files.h"
#include "base/process.h"
#include "cli/command_line.h"
#include "gpu_test/trial.h"
#include "scan/child.h"
#include "sources/registry.h"

int main(int argc, char** argv) {
  gpuinv::occupy_standard_streams();
  gpuinv::run_if_probe(argc, argv, gpuinv::all_sources());
  gpuinv::run_if_trial(argc, argv);
  if (argc == 0) return 2;
  std::vector<std::string> words(argv + 1, argv + argc);
  if (gpuinv::Path(argv[0]).filename() == "condor_gpu_discovery")
    words.insert(words.begin(), "condor");
  return gpuinv::run_command_line(std::move(words));
}
