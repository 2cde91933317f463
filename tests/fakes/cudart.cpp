#include "script.h"

extern "C" int cudaRuntimeGetVersion(int* version) {
  return fake::play("cudart.version", 1).fill(version);
}
