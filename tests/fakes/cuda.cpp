// A fake libcuda. OLD_DRIVER leaves out what CUDA 11.0 did not have.

#include <cstdlib>
#include <cstring>
#include <sstream>

#include "cuda_devices.h"

namespace {

constexpr int kInvalidValue = 1;
constexpr int kNoDevice = 100;
constexpr int kInvalidDevice = 101;

std::vector<std::string> words_of(const std::string& text, char separator) {
  std::vector<std::string> words;
  std::istringstream stream(text);
  for (std::string word; std::getline(stream, word, separator);) words.push_back(word);
  return words;
}

std::vector<std::string> visible_devices() {
  auto all = words_of(fake::play("cuda.devices", 0).text, ' ');
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  if (variable == nullptr) return all;
  std::vector<std::string> named;
  for (const std::string& entry : words_of(variable, ',')) {
    const std::string device = fake::play("cuda.named." + entry, 0).text;
    if (device.empty()) break;
    named.push_back(device);
  }
  return named;
}

using fake::ask_cuda;

int copy_uuid(const fake::Reply& reply, char* uuid) {
  if (reply.code == 0) std::memcpy(uuid, reply.bytes_from_hex().data(), 16);
  return reply.code;
}

}  // namespace

fake::Reply fake::ask_cuda(int device, const std::string& what, int if_missing) {
  static const auto kDevices = visible_devices();
  if (device < 0 || device >= std::ssize(kDevices)) return {kInvalidDevice, {}};
  return play("cuda." + kDevices[device] + "." + what, if_missing);
}

extern "C" {

int cuInit(unsigned) {
  // A client finds an MPS daemon at its default place, unless it is told another.
  if (std::getenv("CUDA_MPS_PIPE_DIRECTORY") == nullptr) fake::play("cuda.mps", 0);
  const int code = fake::play("cuda.init", 0).code;
  return code == 0 && visible_devices().empty() ? kNoDevice : code;
}

int cuGetErrorName(int code, const char** name) {
  const auto reply = fake::play("cuda.error." + std::to_string(code), kInvalidValue);
  *name = reply.code == 0 ? fake::handle_for(reply.text)->c_str() : nullptr;
  return reply.code;
}

int cuDriverGetVersion(int* version) {
  return fake::play("cuda.version", kInvalidValue).fill(version);
}

int cuDeviceGetCount(int* count) {
  *count = static_cast<int>(visible_devices().size());
  return fake::play("cuda.count", 0).code;
}

int cuDeviceGet(int* device, int ordinal) {
  *device = ordinal;
  return ask_cuda(ordinal, "get").code;
}

int cuDeviceGetName(char* name, int size, int device) {
  return ask_cuda(device, "name").copy_to(name, size);
}
int cuDeviceGetPCIBusId(char* id, int size, int device) {
  return ask_cuda(device, "address").copy_to(id, size);
}
int cuDeviceTotalMem_v2(std::size_t* size, int device) {
  return ask_cuda(device, "memory").fill(size);
}
int cuDeviceGetUuid(char* uuid, int device) { return copy_uuid(ask_cuda(device, "uuid"), uuid); }
int cuDeviceGetAttribute(int* value, int id, int device) {
  return ask_cuda(device, std::to_string(id)).fill(value);
}

int cuDeviceComputeCapability(int* major, int* minor, int device) {
  cuDeviceGetAttribute(major, 75, device);
  return cuDeviceGetAttribute(minor, 76, device);
}

#ifndef OLD_DRIVER
int cuDeviceGetUuid_v2(char* uuid, int device) {
  return copy_uuid(ask_cuda(device, "uuid_v2"), uuid);
}
#endif
}
