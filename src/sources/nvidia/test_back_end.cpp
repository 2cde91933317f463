#include <cstdlib>
#include <cstring>
#include <map>

#include "base/text.h"
#include "inventory/cuda_attributes.h"
#include "scan/library.h"
#include "sources/nvidia/source.h"
#include "sources/nvidia/test_context.h"
#include "sources/nvidia/test_modules.h"

namespace gpuinv {
namespace {

// What a block of the memory's kernels covers.
constexpr Bytes kTileBytes = 16 * kKiB;
static_assert(kMemoryGrain % kTileBytes == 0);
// The driver needs some memory of its own after the test has taken the rest.
constexpr Bytes kLeftForTheDriver = 64 * kMiB;
// One allocation holds a WrongWords, the operands and the blocks' sums.
constexpr Bytes kOperandsAt = 4 * kKiB;
constexpr Bytes kSumsAt = 64 * kKiB;
constexpr Bytes kScratchBytes = 2 * kMiB;
// A kernel must ask for more shared memory than this, which GPUs before Volta do not have.
constexpr Bytes kDefaultSharedBytes = 48 * kKiB;

struct CudaBlockSum {
  std::uint64_t sum;
  int multiprocessor;
};

// Of one link, one way. GA102's links are half as wide as an A100's.
double nvlink_speed(int major, int minor) {
  if (major < 7) return 20e9;
  if (major == 8 && minor == 6) return 14e9;
  return major < 10 ? 25e9 : 50e9;
}

class CudaTester final : public Tester {
 public:
  CudaTester(const Library& library, int ordinal) : context_(library, ordinal) {
    if (major_ < 5) throw ProbeStop(ProbeStatus::skipped, "the test needs Maxwell or later");
    kernels_ = context_.get(cuda::kLoadModule, common_module().c_str());
    write_ = context_.get(cuda::kGetFunction, kernels_, "write_pattern");
    verify_ = context_.get(cuda::kGetFunction, kernels_, "verify_pattern");
  }

  Specification specification() const override {
    Specification device{.units = attribute("multiprocessor_count"),
                         .unit_name = "SM",
                         .shares_host_memory = attribute("integrated") != 0,
                         .shared_memory_bytes = shared_bytes_};
    const double memory_speed =
        2e3 * attribute("memory_clock_rate") * attribute("global_memory_bus_width") / 8;
    if (memory_speed > 0 && !device.shares_host_memory) device.memory_speed = memory_speed;
    const auto capability = fmt::format("{}.{}", major_, minor_);
    const auto* row = find_by(kArchitectures, &Architecture::capability, capability);
    if (const int clock = attribute("clock_rate"); row != nullptr && clock > 0) {
      device.fp32_speed = 2e3 * clock * device.units * row->cores_per_multiprocessor;
    }
    device.peer_link_speed = nvlink_speed(major_, minor_);
    return device;
  }

  Bytes take_memory(Bytes most) override {
    for (const Piece& piece : std::exchange(pieces_, {})) context_.call(cuda::kFree, piece.address);
    std::size_t free = 0;
    std::size_t total = 0;
    context_.call(cuda::kMemoryInfo, &free, &total);
    // An integrated GPU counts the host's page cache as used, although it can have that memory.
    if (attribute("integrated") == 0)
      most = std::min(most, static_cast<Bytes>(free) - kLeftForTheDriver);
    Bytes taken = 0;
    for (Bytes size = most;
         (size = std::min(size, most - taken) / kMemoryGrain * kMemoryGrain) > 0;) {
      cuda::Address address = 0;
      if (context_.call_unless(cuda::kOutOfMemory, cuda::kAllocate, &address, size)) {
        pieces_.push_back({address, size, static_cast<std::uint64_t>(taken / kWordBytes)});
        taken += size;
      } else {
        size /= 2;
      }
    }
    return taken;
  }

  Seconds write(Pattern pattern) override {
    return timed([&] {
      for (const auto& [address, size, first_word] : pieces_) {
        memory_.launch(write_, size / kTileBytes, 0, address, first_word, pattern.factor,
                       pattern.mask);
      }
    });
  }

  Seconds verify(Pattern pattern, WrongWords& wrong) override {
    context_.call(cuda::kSet, scratch_, 0, sizeof wrong, memory_.handle());
    const Seconds time = timed([&] {
      for (const auto& [address, size, first_word] : pieces_) {
        memory_.launch(verify_, size / kTileBytes, 0, address, first_word, pattern.factor,
                       pattern.mask, scratch_);
      }
    });
    memory_.read(&wrong, scratch_, sizeof wrong);
    return time;
  }

  OptionalText why_not(TestName kind) const override { return why_no_kernel(kind, platform_); }

  void start(const Work& work) override {
    const std::size_t sums_size = work.blocks * sizeof(CudaBlockSum);
    if (kSumsAt + sums_size > kScratchBytes) {
      throw ProbeStop(ProbeStatus::failed, "it has more SMs than the test has room for");
    }
    cuda::Function kernel = kernel_for(work.kind);
    const Bytes shared_bytes = work.kind == TestName::shared_memory ? shared_bytes_ : 0;
    if (shared_bytes > kDefaultSharedBytes) {
      context_.call(cuda::kSetFunctionAttribute, kernel, cuda::kMaxDynamicSharedBytes,
                    shared_bytes);
    }
    context_.call(cuda::kCopyToDevice, scratch_ + kOperandsAt, work.operands.data(),
                  work.operands.size(), arithmetic_.handle());
    context_.call(cuda::kSet, scratch_ + kSumsAt, 0, sums_size, arithmetic_.handle());
    arithmetic_.start_timing();
    arithmetic_.launch(kernel, work.blocks, shared_bytes, scratch_ + kOperandsAt,
                       scratch_ + kSumsAt, work.repeats);
    arithmetic_.stop_timing();
    blocks_ = work.blocks;
  }

  Sums finish() override {
    Sums sums{.time = arithmetic_.wait()};
    std::vector<CudaBlockSum> blocks(blocks_);
    arithmetic_.read(blocks.data(), scratch_ + kSumsAt, std::span(blocks).size_bytes());
    for (const auto& [sum, multiprocessor] : blocks) sums.blocks.push_back({sum, multiprocessor});
    return sums;
  }

  std::span<std::uint64_t> pin_host_buffer() override {
    if (host_ != nullptr) context_.call(cuda::kFreeHost, std::exchange(host_, nullptr));
    host_ = context_.get(cuda::kAllocateHost, piece().size);
    return {static_cast<std::uint64_t*>(host_),
            static_cast<std::size_t>(piece().size / kWordBytes)};
  }

  Seconds copy_to_device() override {
    return timed_copy(cuda::kCopyToDevice, piece().address, host_);
  }

  Seconds copy_to_host() override { return timed_copy(cuda::kCopyToHost, host_, piece().address); }

  std::optional<Seconds> copy_from(Tester& other) override {
    const auto& peer = dynamic_cast<CudaTester&>(other);
    // Without this the driver would go through the host, and say nothing.
    if (!reach(peer) || !peer.reach(*this)) return std::nullopt;
    return timed_copy(cuda::kCopyPeer, piece().address, context_.handle(), peer.piece().address,
                      peer.context_.handle());
  }

 private:
  struct Piece {
    cuda::Address address;
    Bytes size;
    std::uint64_t first_word;
  };

  // 0 where the driver does not know it.
  int attribute(std::string_view name) const {
    constexpr int kInvalidValue = 1;
    int value = 0;
    context_.call_unless(kInvalidValue, cuda::kGetAttribute, &value,
                         find_by(attributes_, &CudaAttribute::name, name)->id, context_.device());
    return value;
  }

  cuda::Function kernel_for(TestName kind) {
    cuda::Module& module = modules_[kind];
    if (module == nullptr) {
      const OptionalText own = tensor_module(kind, platform_);
      module = own ? context_.get(cuda::kLoadModule, own->c_str()) : kernels_;
    }
    return context_.get(cuda::kGetFunction, module, name_of(kind).data());
  }

  const Piece& piece() const {
    if (pieces_.size() != 1) throw ProbeStop(ProbeStatus::failed, "its free memory is fragmented");
    return pieces_.front();
  }

  bool reach(const CudaTester& peer) const {
    if (context_.get(cuda::kCanAccessPeer, context_.device(), peer.context_.device()) == 0)
      return false;
    context_.call_unless(cuda::kPeerAlreadyEnabled, cuda::kEnablePeer, peer.context_.handle(), 0);
    return true;
  }

  Seconds timed(const auto& enqueue) {
    memory_.start_timing();
    enqueue();
    memory_.stop_timing();
    return memory_.wait();
  }

  Seconds timed_copy(auto symbol, auto... ends) {
    return timed([&] { context_.call(symbol, ends..., piece().size, memory_.handle()); });
  }

  const std::span<const CudaAttribute> attributes_ = cuda_attributes();
  const CudaContext context_;
  const int major_ = attribute("compute_capability_major");
  const int minor_ = attribute("compute_capability_minor");
  const CudaPlatform platform_{10 * major_ + minor_, context_.get(cuda::kDriverGetVersion)};
  const Bytes shared_bytes_ =
      std::max<Bytes>(attribute("max_shared_memory_per_block_optin"), kDefaultSharedBytes);
  const TimedStream memory_{context_};
  const TimedStream arithmetic_{context_};
  const cuda::Address scratch_ = context_.get(cuda::kAllocate, kScratchBytes);
  cuda::Module kernels_ = nullptr;
  std::map<TestName, cuda::Module> modules_;
  cuda::Function write_ = nullptr;
  cuda::Function verify_ = nullptr;
  std::vector<Piece> pieces_;
  void* host_ = nullptr;
  unsigned blocks_ = 0;
};

OptionalText cuda_address_of(const Inventory& inventory, const Device& device,
                             const Partition* partition) {
  if (!device.nvidia || !device.uuid) return std::nullopt;
  if (partition != nullptr) return partition->id;
  // On a Jetson, CUDA does not know the GPU by NVML's UUID.
  const bool is_alone = std::ranges::count(inventory.devices, device.vendor, &Device::vendor) == 1;
  return is_alone && !device.pci ? "0" : *device.uuid;
}

// libcuda loads its compiler of PTX by name. Under another root, as in a pod, that finds only what
// the process has loaded already. Older drivers have only the last of these parts.
void load_compiler_from_driver_root(const Library& libcuda) {
  const std::string file = Path(libcuda.path().value_or("")).filename();
  const std::string version = file.substr(std::min(file.size(), std::strlen("libcuda.so.")));
  const std::string parts[] = {"libnvidia-gpucomp.so." + version, "libnvidia-nvvm70.so.4",
                               "libnvidia-nvvm.so.4", "libnvidia-ptxjitcompiler.so.1"};
  for (const std::string& name : parts) {
    if (const std::string path = in_driver_root(name); path != name) Library::if_installed(path);
  }
}

// CUDA opens every GPU that it can see, so it is shown these alone.
std::vector<std::unique_ptr<Tester>> open_with_cuda(const std::vector<std::string>& uuids) {
  setenv("CUDA_VISIBLE_DEVICES", join(uuids, ",").c_str(), 1);
  const Library library(in_driver_root("libcuda.so.1"));
  load_compiler_from_driver_root(library);
  require_cuda(library, cuda::kInit.name, library.call(cuda::kInit, 0));
  std::vector<std::unique_ptr<Tester>> testers(uuids.size());
  for (int ordinal = 0; auto& tester : testers) {
    tester = std::make_unique<CudaTester>(library, ordinal++);
  }
  return testers;
}

}  // namespace

// Healthy cards reach 65% of their link and more; one at half its width or speed gives under 50%.
const BackEnd kCudaBackEnd{.name = "cuda",
                           .address_of = cuda_address_of,
                           .open = open_with_cuda,
                           .copies_between_devices = true,
                           .least_share_of_link = 0.5};

}  // namespace gpuinv
