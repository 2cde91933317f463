// The fake libcuda's contexts, memory and kernels. The host does the kernels' work, and time is
// counted, not spent: each step adds to its stream's clock what the script's speeds give.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <list>
#include <map>

#include "cuda_devices.h"

namespace {

using Address = std::uint64_t;
using Word = std::uint64_t;

constexpr int kOutOfMemory = 2;
constexpr int kIllegalAddress = 700;

struct Context {
  int device = 0;
  std::map<Address, std::vector<char>> memory;
  std::size_t used = 0;

  fake::Reply ask(const std::string& what) const { return fake::ask_cuda(device, what, 0); }

  double setting(const std::string& what, double otherwise) const {
    const std::string text = ask(what).text;
    return text.empty() ? otherwise : std::stod(text);
  }

  std::size_t free() const { return static_cast<std::size_t>(setting("free", 72 << 20)) - used; }

  // Null unless all of it is inside one allocation.
  char* at(Address address, std::size_t size) {
    auto piece = memory.upper_bound(address);
    if (piece == memory.begin()) return nullptr;
    --piece;
    const bool fits = address + size <= piece->first + piece->second.size();
    return fits ? reinterpret_cast<char*>(address) : nullptr;
  }
};

struct Driver {
  std::map<int, Context> contexts;
  Context* current = nullptr;
  std::list<double> clocks;  // Of streams and events.
  std::map<std::string, Word> known_sums;
};

Driver& driver() {
  static Driver state;
  return state;
}

Context& gpu() { return *driver().current; }

int copy(void* target, const void* source, std::size_t size, double* clock, double speed) {
  if (target == nullptr || source == nullptr) return kIllegalAddress;
  std::memcpy(target, source, size);
  *clock += static_cast<double>(size) / speed;
  return 0;
}

template <class Number>
Word chain_sum(const char* operands) {
  Word sum = 0;
  for (std::size_t lane = 0; lane < 256; ++lane) {
    Number pair[2];
    std::memcpy(pair, operands + lane * sizeof pair, sizeof pair);
    for (int step = 0; step < 2 * 2048; ++step) {
      Number& x = pair[step % 2];
      if constexpr (std::is_integral_v<Number>) {
        x = x * 747796405 + pair[1 - step % 2];
        x ^= x >> 15;
      } else {
        x = std::fma(x, x, static_cast<Number>(-1.9));
      }
    }
    using Bits = std::conditional_t<sizeof(Number) == 8, Word, std::uint32_t>;
    sum += Word{std::bit_cast<Bits>(pair[0])} + std::bit_cast<Bits>(pair[1]);
  }
  return sum;
}

Word tensor_sum(const char* operands) {
  const auto entry = [&](int index) {
    const unsigned half = reinterpret_cast<const std::uint16_t*>(operands)[index];
    const auto size =
        std::ldexp(static_cast<float>(1024 + half % 1024), static_cast<int>(half / 1024 % 32) - 25);
    return half < 0x8000 ? size : -size;
  };
  Word sum = 0;
  for (int cell = 0; cell < 8 * 1024; ++cell) {
    const int row = cell / 1024 * 1024 + cell / 32 % 32 * 16;
    const int column = cell / 1024 * 1024 + 512 + cell % 32 * 16;
    float product = 0;
    for (int k = 0; k < 16; ++k) product += entry(row + k) * entry(column + k);
    sum +=
        std::bit_cast<std::uint32_t>(reinterpret_cast<const float*>(operands)[4096] + 32 * product);
  }
  return sum;
}

int compute(const std::string& kernel, unsigned blocks, const Word* arguments, unsigned repeats,
            double* clock) {
  constexpr std::size_t kMostOperands = 16388;
  const char* operands = gpu().at(arguments[0], kMostOperands);
  auto* sums = reinterpret_cast<Word*>(gpu().at(arguments[1], blocks * std::size_t{16}));
  if (operands == nullptr || sums == nullptr) return kIllegalAddress;
  Word& sum = driver().known_sums[kernel + std::string(operands, 16)];
  if (sum == 0) {
    sum = kernel == "tensor" ? tensor_sum(operands)
          : kernel == "fp64" ? chain_sum<double>(operands)
          : kernel == "fp32" ? chain_sum<float>(operands)
                             : chain_sum<std::uint32_t>(operands);
  }
  const auto units = static_cast<Word>(gpu().setting("working_sms", gpu().setting("16", 1)));
  const double bad_unit = gpu().setting("bad_sm." + kernel, -1);
  for (Word block = 0; block < blocks; ++block) {
    sums[2 * block] += sum * repeats + (static_cast<double>(block % units) == bad_unit ? 1 : 0);
    sums[2 * block + 1] = block % units;
  }
  const double operations = kernel == "tensor" ? 1 << 23 : kernel == "integer" ? 1 << 22 : 1 << 21;
  *clock += operations * blocks * repeats / gpu().setting("speed." + kernel, 64e12);
  return 0;
}

int sweep(bool writes, unsigned blocks, const Word* arguments, double* clock) {
  const std::size_t size = blocks * std::size_t{16384};
  auto* words = reinterpret_cast<Word*>(gpu().at(arguments[0], size));
  if (words == nullptr) return kIllegalAddress;
  const fake::Reply stuck = gpu().ask("stuck_bit");
  const Word stuck_word = stuck.text.empty() ? ~Word{0} : stuck.number(0) / 8;
  for (std::size_t at = 0; at < size / 8; ++at) {
    const Word index = arguments[1] + at;
    const Word value = index * arguments[2] ^ arguments[3];
    if (writes) words[at] = index == stuck_word ? value | Word{1} << stuck.number(1) : value;
    if (writes || words[at] == value) continue;
    auto* wrong = reinterpret_cast<Word*>(arguments[4]);
    if (const Word slot = wrong[0]++; slot < 16) {
      wrong[1 + 2 * slot] = index;
      wrong[2 + 2 * slot] = words[at];
    }
  }
  *clock += static_cast<double>(size) / gpu().setting("speed.memory", 3.2e12);
  return 0;
}

}  // namespace

extern "C" {

int cuDevicePrimaryCtxRetain(Context** context, int device) {
  *context = &driver().contexts[device];
  (*context)->device = device;
  return (*context)->ask("context.init").code;
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  driver().contexts.erase(device);
  return 0;
}

int cuCtxSetCurrent(Context* context) {
  driver().current = context;
  return 0;
}

int cuModuleLoadData(const void** module, const char* text) {
  *module = text;
  const std::string_view target = std::strstr(text, ".target sm_") + 11;
  const bool is_too_old = gpu().setting("75", 0) < target.front() - '0';
  return is_too_old ? 218 : gpu().ask("module").code;
}

int cuModuleGetFunction(const std::string** function, const char* module, const char* name) {
  *function = fake::handle_for(name);
  return std::strstr(module, (".entry " + **function + "(").c_str()) != nullptr ? 0 : 500;
}

int cuLaunchKernel(const std::string* kernel, unsigned blocks, unsigned, unsigned, unsigned,
                   unsigned, unsigned, unsigned, double* stream, void** given, void**) {
  if (const int code = gpu().ask("launch." + *kernel).code; code != 0) return code;
  const int words = *kernel == "verify_pattern" ? 5 : *kernel == "write_pattern" ? 4 : 2;
  Word arguments[5] = {};
  for (int index = 0; index < words; ++index) arguments[index] = *static_cast<Word*>(given[index]);
  if (words > 2) return sweep(words == 4, blocks, arguments, stream);
  return compute(*kernel, blocks, arguments, *static_cast<unsigned*>(given[2]), stream);
}

int cuMemGetInfo_v2(std::size_t* free, std::size_t* total) {
  *free = gpu().free();
  return gpu().ask("memory").fill(total);
}

int cuMemAlloc_v2(Address* address, std::size_t size) {
  if (size > gpu().free() || static_cast<double>(size) > gpu().setting("largest", 1e18))
    return kOutOfMemory;
  std::vector<char> bytes(size);
  *address = reinterpret_cast<Address>(bytes.data());
  gpu().memory[*address] = std::move(bytes);
  gpu().used += size;
  return 0;
}

int cuMemFree_v2(Address address) {
  gpu().used -= gpu().memory.at(address).size();
  gpu().memory.erase(address);
  return 0;
}

int cuMemAllocHost_v2(void** address, std::size_t size) {
  std::vector<char> bytes(size);
  *address = bytes.data();
  gpu().memory[reinterpret_cast<Address>(*address)] = std::move(bytes);
  return 0;
}

int cuMemFreeHost(void* address) {
  return gpu().memory.erase(reinterpret_cast<Address>(address)) == 1 ? 0 : 1;
}

int cuMemsetD8Async(Address address, unsigned char value, std::size_t size, double*) {
  char* target = gpu().at(address, size);
  if (target == nullptr) return kIllegalAddress;
  std::memset(target, value, size);
  return 0;
}

int cuMemcpyHtoDAsync_v2(Address target, const void* source, std::size_t size, double* stream) {
  return copy(gpu().at(target, size), source, size, stream, gpu().setting("speed.in", 54e9));
}

int cuMemcpyDtoHAsync_v2(void* target, Address source, std::size_t size, double* stream) {
  return copy(target, gpu().at(source, size), size, stream, gpu().setting("speed.out", 54e9));
}

int cuDeviceCanAccessPeer(int* can, int device, int) {
  *can = static_cast<int>(driver().contexts.at(device).setting("peer_access", 1));
  return 0;
}

int cuCtxEnablePeerAccess(Context*, unsigned) { return 0; }

int cuMemcpyPeerAsync(Address target, Context* to, Address source, Context* from, std::size_t size,
                      double* stream) {
  const double speed =
      std::min(to->setting("speed.peer", 370e9), from->setting("speed.peer", 370e9));
  const int code = copy(to->at(target, size), from->at(source, size), size, stream, speed);
  if (code == 0 && from->ask("peer").text == "garble") *to->at(target, size) ^= 4;
  return code;
}

int cuStreamCreate(double** stream, unsigned) {
  *stream = &driver().clocks.emplace_back();
  return 0;
}

int cuStreamSynchronize(double*) { return 0; }
int cuEventCreate(double** event, unsigned flags) { return cuStreamCreate(event, flags); }
int cuEventSynchronize(double*) { return 0; }

int cuEventRecord(double* event, const double* stream) {
  *event = *stream;
  return 0;
}

int cuEventElapsedTime(float* milliseconds, const double* start, const double* end) {
  *milliseconds = static_cast<float>(1000 * (*end - *start));
  return 0;
}
}
