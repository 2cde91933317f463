#include "base/process.h"
#include "fleet/program.h"

int main(int argc, char** argv) {
  gpuinv::occupy_standard_streams();
  return gpuinv::fleet::run(argc, argv);
}
