#include <numeric>
#include <utility>

#include "base/text.h"
#include "inventory/opencl_properties.h"
#include "sources/opencl/queries.h"
#include "sources/opencl/source.h"
#include "sources/opencl/test_context.h"

namespace gpuinv {
namespace {

constexpr const char* kKernelsSource =
#include "test_kernels.cl.inc"
    ;

// Small enough that little is left untested when the last one does not fit.
constexpr Bytes kLargestPiece = 512 * kMiB;

class OpenClTester final : public Tester {
 public:
  OpenClTester(const cl_icd_dispatch& api, cl_device_id device, OpenClProperties properties)
      : properties_(std::move(properties)), context_(api, device) {}

  ~OpenClTester() override { unpin(); }

  Specification specification() const override {
    return {.units = static_cast<int>(std::clamp<Bytes>(number("max_compute_units"), 1, 4096)),
            .unit_name = "compute unit",
            .shares_host_memory = lists(properties_, "type", "cpu") ||
                                  property<bool>(properties_, "host_unified_memory") == true};
  }

  // OpenCL does not say what is free, and drivers move to the host what does not fit.
  Bytes take_memory(Bytes most) override {
    pieces_.clear();
    const Bytes total = number("global_mem_size");
    most = std::min(most, total - std::max(total / 50, std::min(total / 4, 256 * kMiB)));
    const Bytes largest = std::min(number("max_mem_alloc_size"), kLargestPiece);
    Bytes taken = 0;
    while (const Bytes size =
               std::max<Bytes>(std::min(largest, most - taken), 0) / kMemoryGrain * kMemoryGrain) {
      auto buffer = backed_buffer(size);
      if (!buffer) break;
      pieces_.push_back({std::move(*buffer), size, static_cast<cl_ulong>(taken / kWordBytes)});
      taken += size;
    }
    return taken;
  }

  Seconds write(Pattern pattern) override { return over_all_memory("write_pattern", pattern); }

  Seconds verify(Pattern pattern, WrongWords& wrong) override {
    const auto bytes = std::as_writable_bytes(std::span(&wrong, 1));
    context_.write(memory_.get(), wrong_.get(), bytes);
    const Seconds time = over_all_memory("verify_pattern", pattern, wrong_.get());
    context_.read(memory_.get(), wrong_.get(), bytes);
    return time;
  }

  OptionalText why_not(TestName kind) const override {
    switch (kind) {
      case TestName::integer:
        return std::nullopt;
      case TestName::fp32:
        if (rounds_as_the_host("single_fp_config")) return std::nullopt;
        return "it has no fused multiply-add that rounds to nearest";
      case TestName::fp64:
        if (has_fp64()) return std::nullopt;
        return "it has no FP64";
      case TestName::special_functions:
      case TestName::shared_memory:
        return "gpuinv has this test for CUDA only";
      default:
        return "OpenCL has no portable way to tensor cores";
    }
  }

  void start(const Work& work) override {
    const std::size_t items = std::size_t{work.blocks} * kLanes;
    auto operands = context_.buffer(work.operands.size());
    auto sums = context_.buffer(items * sizeof(cl_ulong));
    context_.write(arithmetic_.get(), operands.get(), work.operands);
    const auto started = std::chrono::steady_clock::now();
    auto event = context_.launch(arithmetic_.get(), program_.get(), name_of(work.kind).data(),
                                 items, operands.get(), sums.get(), cl_uint{work.repeats});
    context_.call("clFlush", context_.api.clFlush, arithmetic_.get());
    running_ = Running{std::move(operands), std::move(sums), std::move(event), items, started};
  }

  Sums finish() override {
    const auto work = std::exchange(running_, std::nullopt);
    context_.finish(arithmetic_.get());
    Sums sums{.time = time_of(work->event.get(), work->event.get(), work->started)};
    std::vector<cl_ulong> items(work->items);
    context_.read(arithmetic_.get(), work->sums.get(), std::as_writable_bytes(std::span(items)));
    for (auto block = items.begin(); block != items.end(); block += kLanes) {
      sums.blocks.push_back({std::accumulate(block, block + kLanes, std::uint64_t{0})});
    }
    return sums;
  }

  std::span<std::uint64_t> pin_host_buffer() override {
    unpin();
    const auto size = static_cast<std::size_t>(piece().size);
    pinned_ = context_.buffer(size, CL_MEM_ALLOC_HOST_PTR);
    host_ = {static_cast<std::uint64_t*>(context_.map(memory_.get(), pinned_.get(), size)),
             size / kWordBytes};
    return host_;
  }

  Seconds copy_to_device() override {
    return timed(
        [&] { context_.write(memory_.get(), piece().buffer.get(), std::as_bytes(host_)); });
  }

  Seconds copy_to_host() override {
    return timed(
        [&] { context_.read(memory_.get(), piece().buffer.get(), std::as_writable_bytes(host_)); });
  }

 private:
  struct Piece {
    ClObject<cl_mem> buffer;
    Bytes size;
    cl_ulong first_word;
  };

  struct Running {
    ClObject<cl_mem> operands;
    ClObject<cl_mem> sums;
    ClObject<cl_event> event;
    std::size_t items;
    std::chrono::steady_clock::time_point started;
  };

  Bytes number(std::string_view name) const {
    return static_cast<Bytes>(property<std::uint64_t>(properties_, name).value_or(0));
  }

  bool rounds_as_the_host(std::string_view config) const {
    return lists(properties_, config, "fma") && lists(properties_, config, "round_to_nearest");
  }

  bool has_fp64() const {
    return lists(properties_, "extensions", "cl_khr_fp64") &&
           rounds_as_the_host("double_fp_config");
  }

  const Piece& piece() const {
    if (pieces_.size() != 1) throw ProbeStop(ProbeStatus::failed, "its buffers are too small");
    return pieces_.front();
  }

  // A buffer gets its memory when it is first used. No error here is the device's fault.
  std::optional<ClObject<cl_mem>> backed_buffer(Bytes size) const {
    try {
      auto buffer = context_.buffer(size);
      context_.launch(memory_.get(), program_.get(), "write_pattern", 1, buffer.get(), cl_ulong{0},
                      cl_ulong{0}, cl_ulong{0});
      context_.call("clFinish", context_.api.clFinish, memory_.get());
      return buffer;
    } catch (const ProbeStop&) {
      return std::nullopt;
    }
  }

  void unpin() {
    if (host_.empty()) return;
    context_.api.clEnqueueUnmapMemObject(memory_.get(), pinned_.get(), host_.data(), 0, nullptr,
                                         nullptr);
    host_ = {};
  }

  // Uses the driver's timestamps, since the host may have been waiting for other work when this
  // ended. Some drivers give none.
  Seconds time_of(cl_event first, cl_event last,
                  std::chrono::steady_clock::time_point start) const {
    const auto moment = [&](cl_event event, cl_profiling_info which) {
      cl_ulong nanoseconds = 0;
      context_.api.clGetEventProfilingInfo(event, which, sizeof nanoseconds, &nanoseconds, nullptr);
      return std::chrono::nanoseconds(nanoseconds);
    };
    const Seconds own =
        moment(last, CL_PROFILING_COMMAND_END) - moment(first, CL_PROFILING_COMMAND_START);
    return own > Seconds::zero() ? own : std::chrono::steady_clock::now() - start;
  }

  Seconds timed(const auto& enqueue) const {
    const auto start = std::chrono::steady_clock::now();
    enqueue();
    context_.finish(memory_.get());
    return std::chrono::steady_clock::now() - start;
  }

  Seconds over_all_memory(const char* kernel, Pattern pattern, auto... more) const {
    const auto start = std::chrono::steady_clock::now();
    std::vector<ClObject<cl_event>> events;
    events.reserve(pieces_.size());
    for (const auto& [buffer, size, first_word] : pieces_) {
      events.push_back(context_.launch(memory_.get(), program_.get(), kernel,
                                       size / (2 * kWordBytes), buffer.get(), first_word,
                                       pattern.factor, pattern.mask, more...));
    }
    context_.finish(memory_.get());
    return events.empty() ? Seconds{} : time_of(events.front().get(), events.back().get(), start);
  }

  const OpenClProperties properties_;
  const ClContext context_;
  const ClObject<cl_program> program_ =
      context_.program(kKernelsSource, has_fp64() ? "-DWITH_FP64" : "");
  const ClObject<cl_command_queue> memory_ = context_.queue();
  const ClObject<cl_command_queue> arithmetic_ = context_.queue();
  const ClObject<cl_mem> wrong_ = context_.buffer(sizeof(WrongWords));
  std::vector<Piece> pieces_;
  std::optional<Running> running_;
  ClObject<cl_mem> pinned_{nullptr, nullptr};
  std::span<std::uint64_t> host_;
};

// The device's index in its platform, and the properties that would differ if another device had
// taken that index.
std::string identity_of(int index, const OpenClProperties& properties) {
  std::string identity = std::to_string(index);
  for (const char* name : {"name", "pci_bus_info_khr", "topology_amd", "uuid_khr"}) {
    identity += " " + property<std::string>(properties, name).value_or("-");
  }
  return identity;
}

// "IDENTITY\nLIBRARY". A platform shows a partitioned device as its partitions, in their order.
OptionalText opencl_address_of(const Inventory& inventory, const Device& device,
                               const Partition* partition) {
  std::vector<const OpenClView*> views;
  for (const OpenClView& view : device.opencl) {
    if (property<bool>(view.properties, "compiler_available") == false) continue;
    if (views.empty() || view.platform == views.front()->platform) views.push_back(&view);
  }
  if (views.empty() || (partition != nullptr && views.size() != device.partitions.size())) {
    return std::nullopt;
  }
  const OpenClView& view = *views[partition != nullptr ? partition - device.partitions.data() : 0];
  const OptionalText& library = inventory.opencl_platforms.at(view.platform).library;
  if (!library || !view.index) return std::nullopt;
  return identity_of(*view.index, view.properties) + '\n' + *library;
}

std::unique_ptr<Tester> open_opencl_device(const std::string& address) {
  const std::size_t end = address.find('\n');
  for (cl_platform_id platform : platforms_of_icd(Library(address.substr(end + 1)))) {
    for (int index = 0; cl_device_id device : all_devices_of(table_of(platform), platform)) {
      OpenClProperties properties = query_device(table_of(platform), device);
      if (identity_of(index++, properties) != address.substr(0, end)) continue;
      return std::make_unique<OpenClTester>(table_of(platform), device, std::move(properties));
    }
  }
  throw ProbeStop(ProbeStatus::failed, "its OpenCL driver no longer shows it");
}

std::vector<std::unique_ptr<Tester>> open_with_opencl(const std::vector<std::string>& addresses) {
  std::vector<std::unique_ptr<Tester>> testers(addresses.size());
  std::ranges::transform(addresses, testers.begin(), open_opencl_device);
  return testers;
}

// An Instinct's compute unit does 64 plain FMAs a clock. Data sheets count the packed ones, which
// are twice as many. An APU's test takes so little of the host's memory that its cache holds all.
DeviceTraits opencl_traits_of(const Device& device) {
  DeviceTraits traits{.aborts_at_faults = device.amd.has_value()};
  if (!device.amd || !device.amd->memory_gb_per_second) return traits;
  if (device.memory_shared_with_host != true)
    traits.memory_speed = 1e9 * *device.amd->memory_gb_per_second;
  if (device.compute_units && device.max_clock_mhz)
    traits.fp32_speed = 128e6 * *device.compute_units * *device.max_clock_mhz;
  return traits;
}

}  // namespace

// OpenCL cannot ask for pinned memory outright, and a healthy H100 gets 49% of its link through it.
const BackEnd kOpenClBackEnd{.name = "opencl",
                             .address_of = opencl_address_of,
                             .open = open_with_opencl,
                             .copies_between_devices = false,
                             .least_share_of_link = 0.25,
                             .traits_of = opencl_traits_of};

}  // namespace gpuinv
