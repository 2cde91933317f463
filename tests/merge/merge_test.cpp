#include "sources/merge.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <random>
#include <set>

#include "sources/nvidia/source.h"
#include "sources/opencl/source.h"
#include "sources/pci/source.h"
#include "sources/registry.h"

namespace gpuinv {
namespace {

// A GPU as it truly is. Its number is in each value, so that a wrong join shows.
struct TrueGpu {
  int number;
  PciAddress address;
  bool on_bus, in_nvml, in_cuda, in_opencl;

  std::string uuid() const { return fmt::format("{:08x}-0000-4000-8000-000000000001", number); }
};

std::vector<TrueGpu> any_gpus() {
  // Few buses and domains, so that addresses often differ in one part alone.
  const auto places = *rc::gen::container<std::set<int>>(
      *rc::gen::inRange(0, 9), rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, 64)));
  std::vector<TrueGpu> gpus;
  for (const int place : places) {
    const int sources = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(1, 16));
    const PciAddress address{static_cast<std::uint32_t>(place / 16 * 0x8000),
                             static_cast<std::uint8_t>(0x7e + place / 4 % 4),
                             static_cast<std::uint8_t>(place % 4)};
    gpus.push_back({place + 1, address, (sources & 1) != 0, (sources & 2) != 0, (sources & 4) != 0,
                    (sources & 8) != 0});
  }
  return gpus;
}

// Each source lists the GPUs that it sees in an order of its own.
Capture capture_of(std::vector<TrueGpu> gpus, unsigned seed) {
  std::mt19937 random(seed);
  const auto seen = [&](bool TrueGpu::*by_source) {
    std::ranges::shuffle(gpus, random);
    auto some = gpus;
    std::erase_if(some, [&](const TrueGpu& gpu) { return !(gpu.*by_source); });
    return some;
  };
  std::vector<PciFunction> functions;
  for (const TrueGpu& gpu : seen(&TrueGpu::on_bus)) {
    const Pci pci{.address = gpu.address, .driver = "nvidia", .numa_node = gpu.number};
    functions.push_back({.device = {.vendor = "nvidia", .pci = pci}});
  }
  std::vector<NvmlGpu> nvml;
  for (const TrueGpu& gpu : seen(&TrueGpu::in_nvml)) {
    nvml.push_back({{.uuid = "GPU-" + gpu.uuid(),
                     .pci = Pci{.address = gpu.address},
                     .nvidia = Nvidia{.minor_number = gpu.number}}});
  }
  std::vector<CudaGpu> cuda;
  for (const TrueGpu& gpu : seen(&TrueGpu::in_cuda)) {
    cuda.push_back({{.global_memory_bytes = gpu.number}, "GPU-" + gpu.uuid(), {}, gpu.address});
  }
  std::vector<OpenClView> views;
  for (const TrueGpu& gpu : seen(&TrueGpu::in_opencl)) {
    views.push_back({.index = gpu.number,
                     .properties = {{"type", std::vector<std::string>{"gpu"}},
                                    {"vendor_id", std::uint64_t{0x10de}},
                                    {"uuid_khr", gpu.uuid()},
                                    {"pci_bus_info_khr", to_string(gpu.address)}}});
  }
  return {.answers = {{{kPciProbe}, PciReport{.functions = functions}},
                      {{kNvmlProbe}, NvmlReport{.gpus = nvml}},
                      {{kCudaProbe}, CudaReport{.gpus = cuda}},
                      {{kOpenClProbe}, OpenClReport{.platforms = {{.devices = views}}}}}};
}

}  // namespace

RC_GTEST_PROP(Merge, GivesEachGpuOneRecordWithItsOwnValuesInPciOrder, (unsigned seed)) {
  const auto gpus = any_gpus();
  const auto devices = merge(capture_of(gpus, seed), all_sources()).devices;
  RC_ASSERT(devices.size() == gpus.size());
  for (std::size_t position = 0; position < gpus.size(); ++position) {
    const TrueGpu& gpu = gpus[position];
    const Device& device = devices[position];
    const auto if_seen = [&](bool seen) { return seen ? gpu.number : 0; };
    const bool has_uuid = gpu.in_nvml || gpu.in_cuda || gpu.in_opencl;
    RC_ASSERT(device.id == (has_uuid ? "GPU-" + gpu.uuid() : "pci-" + to_string(gpu.address)));
    RC_ASSERT(device.pci->numa_node.value_or(0) == if_seen(gpu.on_bus));
    RC_ASSERT(device.nvidia.value_or(Nvidia{}).minor_number.value_or(0) == if_seen(gpu.in_nvml));
    RC_ASSERT(device.cuda.value_or(Cuda{}).global_memory_bytes.value_or(0) == if_seen(gpu.in_cuda));
    RC_ASSERT((device.opencl.empty() ? 0 : *device.opencl[0].index) == if_seen(gpu.in_opencl));
  }
}

}  // namespace gpuinv
