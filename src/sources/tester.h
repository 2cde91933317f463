#pragma once

// What `gpuinv test` needs of a back end, such as CUDA or OpenCL. A back end only moves data and
// runs kernels. src/gpu_test decides what to run and what the answers must be.

#include <memory>
#include <span>

#include "base/error.h"
#include "inventory/inventory.h"
#include "inventory/last_test.h"

namespace gpuinv {

using Seconds = std::chrono::duration<double>;

// The device took work and failed at it. What merely keeps it from being tested is a ProbeStop.
class DeviceFault : public Error {
  using Error::Error;
};

// Memory is taken in multiples of this, and counted in words of 8 bytes from the start of the first
// piece to the end of the last.
inline constexpr Bytes kMemoryGrain = 2 * kMiB;
inline constexpr Bytes kWordBytes = 8;

struct Pattern {
  std::uint64_t factor;
  std::uint64_t mask;

  std::uint64_t at(std::uint64_t word) const { return word * factor ^ mask; }
  Pattern inverse() const { return {factor, ~mask}; }
};

// The kernels fill this in: how many words were wrong, up to kMostCounted, and the first of them.
struct WrongWords {
  static constexpr std::uint32_t kMostCounted = 1'000'000;
  struct Word {
    std::uint64_t index;
    std::uint64_t found;
  };
  std::uint32_t count = 0;
  std::array<Word, 16> first{};
};

// Every block of kLanes threads does the same work, and gives the sum of its results.
// gpu_test/known_answers.cpp defines each kind. `tensor` is FP16 on the tensor cores.
inline constexpr std::array kKindsOfWork{
    TestName::integer,      TestName::fp32, TestName::fp64, TestName::tensor,
    TestName::bf16,         TestName::tf32, TestName::fp8,  TestName::special_functions,
    TestName::shared_memory};
inline constexpr int kLanes = 256;

struct Work {
  TestName kind;  // One of kKindsOfWork.
  std::span<const std::byte> operands;
  unsigned blocks;
  unsigned repeats;  // How often each block does its work from the same operands; at least 1.
};

struct BlockSum {
  std::uint64_t sum = 0;
  std::optional<int> unit;  // The compute unit that it ran on.
};

struct Sums {
  std::vector<BlockSum> blocks;
  Seconds time;
};

// What the device says of itself. Speeds are per second.
struct Specification {
  int units = 0;
  std::string_view unit_name;
  bool shares_host_memory = false;
  Bytes shared_memory_bytes = 0;  // What each block of TestName::shared_memory gets.
  std::optional<double> memory_speed;
  std::optional<double> fp32_speed;
  std::optional<double> peer_link_speed;  // Of one link, one way.
};

// One open device. Destroying it frees its memory. Any call may throw DeviceFault or ProbeStop.
class Tester {
 public:
  virtual ~Tester() = default;

  virtual Specification specification() const = 0;

  // Frees what it took before, takes as much as it gets up to `most`, and says how much that is.
  virtual Bytes take_memory(Bytes most) = 0;
  virtual Seconds write(Pattern pattern) = 0;
  virtual Seconds verify(Pattern pattern, WrongWords& wrong) = 0;

  // Why the device cannot do this kind of work, if it cannot.
  virtual OptionalText why_not(TestName kind) const = 0;
  // Between start and finish the work runs in the background, beside any write and verify.
  virtual void start(const Work& work) = 0;
  virtual Sums finish() = 0;

  // The copies move all the memory that is taken, which must be one piece, to or from this buffer
  // of the same size.
  virtual std::span<std::uint64_t> pin_host_buffer() = 0;
  virtual Seconds copy_to_device() = 0;
  virtual Seconds copy_to_host() = 0;

  // The peer has the same back end and has taken as much memory. Nothing if the two devices have
  // no direct path.
  virtual std::optional<Seconds> copy_from(Tester& /*peer*/) { return std::nullopt; }
};

// What the inventory tells of a device, where its runtime does not. Speeds are per second.
struct DeviceTraits {
  std::optional<double> memory_speed;
  std::optional<double> fp32_speed;
  bool aborts_at_faults = false;  // Its runtime ends the process instead of giving an error.
};

struct BackEnd {
  std::string_view name;
  // What `open` needs to find this device, or this partition of it. Nothing if it cannot.
  OptionalText (*address_of)(const Inventory&, const Device&, const Partition*);
  // This makes a context on each device, so it is called only in a child process, and only once.
  std::vector<std::unique_ptr<Tester>> (*open)(const std::vector<std::string>& addresses);
  bool copies_between_devices;
  double least_share_of_link;  // A healthy device's copies reach at least this share of PCIe.
  DeviceTraits (*traits_of)(const Device&) = [](const Device&) { return DeviceTraits{}; };
};

// A device is tested by the first back end that has an address for it.
std::span<const BackEnd* const> back_ends();

}  // namespace gpuinv
