// The floor for any program that asks CUDA: it starts the driver, and nothing else.

#include <dlfcn.h>

int main() {
  void* library = dlopen("libcuda.so.1", RTLD_LAZY);
  if (library == nullptr) return 1;
  return reinterpret_cast<int (*)(unsigned)>(dlsym(library, "cuInit"))(0) == 0 ? 0 : 1;
}
