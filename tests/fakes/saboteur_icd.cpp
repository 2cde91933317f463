// An ICD that shows the platforms of the ICD $GPUINV_SABOTAGED, with some of their functions
// replaced.

#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <utility>

#include "sabotage.h"

namespace {

struct Saboteur {
  const cl_icd_dispatch* driver = nullptr;
  cl_icd_dispatch own{};
  std::array<std::uint64_t, 8> arguments{};  // Of the kernel that is about to run.
};

Saboteur& saboteur() {
  static Saboteur state;
  return state;
}

void flip_in(cl_command_queue queue, std::uint64_t buffer, std::size_t offset, int bit) {
  const cl_icd_dispatch& driver = *saboteur().driver;
  auto* const memory = reinterpret_cast<cl_mem>(buffer);
  std::uint64_t word = 0;
  driver.clEnqueueReadBuffer(queue, memory, CL_TRUE, offset, 8, &word, 0, nullptr, nullptr);
  word ^= std::uint64_t{1} << bit;
  driver.clEnqueueWriteBuffer(queue, memory, CL_TRUE, offset, 8, &word, 0, nullptr, nullptr);
}

// gpuinv takes the file that holds this function for the platform's library.
cl_int device_ids(cl_platform_id platform, cl_device_type type, cl_uint room, cl_device_id* ids,
                  cl_uint* count) {
  return saboteur().driver->clGetDeviceIDs(platform, type, room, ids, count);
}

cl_int set_argument(cl_kernel kernel, cl_uint index, std::size_t size, const void* value) {
  std::memcpy(&saboteur().arguments.at(index), value, std::min<std::size_t>(size, 8));
  return saboteur().driver->clSetKernelArg(kernel, index, size, value);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
              const std::size_t* start, const std::size_t* items, const std::size_t* group,
              cl_uint waits, const cl_event* wait_for, cl_event* event) {
  const auto& [driver, own, arguments] = saboteur();
  fake::Sabotage& plan = fake::sabotage();
  std::array<char, 64> letters{};
  driver->clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, letters.size(), letters.data(), nullptr);
  const std::string name = letters.data();
  if (name == "verify_pattern" && plan.flips_in(arguments[1], *items * 16)) {
    flip_in(queue, arguments[0], plan.place - arguments[1] * 8, plan.bit);
  }
  const cl_int code = driver->clEnqueueNDRangeKernel(queue, kernel, dimensions, start, items, group,
                                                     waits, wait_for, event);
  if (name == plan.kernel && plan.place < *items / 256) {
    flip_in(queue, arguments[1], plan.place * 256 * 8, 0);
  }
  return code;
}

cl_int write_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, std::size_t offset,
                    std::size_t size, const void* host, cl_uint waits, const cl_event* wait_for,
                    cl_event* event) {
  if (fake::sabotage().kind == "slow" && size >= fake::kLargeCopy) {
    usleep(fake::sabotage().place * 1000);
  }
  return saboteur().driver->clEnqueueWriteBuffer(queue, memory, blocking, offset, size, host, waits,
                                                 wait_for, event);
}

cl_int read_buffer(cl_command_queue queue, cl_mem memory, cl_bool blocking, std::size_t offset,
                   std::size_t size, void* host, cl_uint waits, const cl_event* wait_for,
                   cl_event* event) {
  const cl_int code = saboteur().driver->clEnqueueReadBuffer(queue, memory, blocking, offset, size,
                                                             host, waits, wait_for, event);
  fake::sabotage().garble(host, size);
  return code;
}

void* driver_function(const char* name) {
  void* const library = dlopen(std::getenv("GPUINV_SABOTAGED"), RTLD_LAZY);
  void* const find = dlsym(library, "clGetExtensionFunctionAddress");
  return reinterpret_cast<void* (*)(const char*)>(find)(name);
}

cl_int platform_ids(cl_uint room, cl_platform_id* ids, cl_uint* count) {
  auto* const real = driver_function("clIcdGetPlatformIDsKHR");
  const cl_int code = reinterpret_cast<decltype(&platform_ids)>(real)(room, ids, count);
  auto& [driver, own, arguments] = saboteur();
  if (code != CL_SUCCESS || ids == nullptr || driver != nullptr) return code;
  driver = std::exchange(*reinterpret_cast<const cl_icd_dispatch**>(ids[0]), &own);
  own = *driver;
  own.clGetDeviceIDs = device_ids;
  own.clSetKernelArg = set_argument;
  own.clEnqueueNDRangeKernel = launch;
  own.clEnqueueWriteBuffer = write_buffer;
  own.clEnqueueReadBuffer = read_buffer;
  return code;
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  if (std::strcmp(name, "clIcdGetPlatformIDsKHR") != 0) return driver_function(name);
  return reinterpret_cast<void*>(platform_ids);
}
