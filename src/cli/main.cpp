#include "base/files.h"
#include "cli/command_line.h"
#include "cli/condor.h"
#include "scan/child.h"

int main(int argc, char** argv) {
  gpuinv::run_if_probe(argc, argv);
  if (argc == 0) return 2;
  std::vector<std::string> words(argv + 1, argv + argc);
  if (gpuinv::Path(argv[0]).filename() == "condor_gpu_discovery")
    words.insert(words.begin(), "condor");
  return gpuinv::run_command_line(gpuinv::shield_condor_flags(std::move(words)));
}
