#pragma once

// The queries that the NVML probe makes of one GPU, shared by the nvml_*.cpp files.

#include "scan/source.h"
#include "scan/vendor_values.h"
#include "sources/nvidia/nvml_abi.h"
#include "sources/nvidia/reports.h"

namespace gpuinv {

// One NVML handle: a GPU or a MIG instance. Each query may fail alone.
class NvmlDevice {
 public:
  NvmlDevice(const Library& library, nvml::Handle handle) : library_(library), handle_(handle) {}

  template <class Signature, class... Arguments>
  bool ask(Symbol<Signature> symbol, Arguments... arguments) {
    return note(library_.call(symbol, handle_, arguments...));
  }

  // For queries whose last parameter is where the result goes.
  template <class Result = unsigned, class Signature, class... Arguments>
  std::optional<Result> get(Symbol<Signature> symbol, Arguments... arguments) {
    Result result{};
    return ask(symbol, arguments..., &result) ? std::optional(result) : std::nullopt;
  }

  template <class Signature, class... Arguments>
  std::optional<int> number(Symbol<Signature> symbol, Arguments... arguments) {
    return not_negative<int>(get(symbol, arguments...));
  }

  std::optional<bool> flag(nvml::NumberQuery symbol) {
    const auto value = get(symbol);
    return value ? std::optional(*value != 0) : std::nullopt;
  }

  OptionalText text(nvml::TextQuery symbol) {
    std::array<char, 256> buffer{};
    if (!ask(symbol, buffer.data(), buffer.size() - 1)) return std::nullopt;
    return readable_text(buffer.data());
  }

  Mode mode(nvml::ModeQuery symbol) {
    unsigned now = 0;
    unsigned pending = 0;
    return ask(symbol, &now, &pending) ? Mode{now != 0, pending != 0} : Mode{};
  }

  // The call succeeds even where the field has no answer.
  std::optional<std::uint64_t> field(unsigned id, unsigned scope = 0) {
    nvml::FieldValue field{.id = id, .scope = scope};
    if (!ask(nvml::kFieldValues, 1, &field) || !note(field.code)) return std::nullopt;
    return value_in(field);
  }

  // The sum of those fields that have an answer, read in one call.
  std::optional<std::uint64_t> sum_of(std::vector<nvml::FieldValue> fields) {
    std::optional<std::uint64_t> sum;
    if (!ask(nvml::kFieldValues, static_cast<int>(fields.size()), fields.data())) return sum;
    for (const nvml::FieldValue& field : fields) {
      if (const auto value = value_in(field)) sum = sum.value_or(0) + *value;
    }
    return sum;
  }

  NvmlDevice child(nvml::Handle handle) const { return {library_, handle}; }
  int last_code() const { return last_code_; }
  bool is_lost() const { return lost_; }
  bool needs_reset() const { return needs_reset_; }

 private:
  static std::optional<std::uint64_t> value_in(const nvml::FieldValue& field) {
    if (field.code != 0) return std::nullopt;
    if (field.type == nvml::kUnsignedIntValue) return static_cast<unsigned>(field.value);
    const bool is_wide =
        field.type == nvml::kUnsignedLongValue || field.type == nvml::kUnsignedLongLongValue;
    return is_wide ? std::optional<std::uint64_t>(field.value) : std::nullopt;
  }

  bool note(int code) {
    last_code_ = code;
    lost_ = lost_ || code == nvml::kGpuIsLost;
    needs_reset_ = needs_reset_ || code == nvml::kNeedsReset;
    return code == 0;
  }

  const Library& library_;
  nvml::Handle handle_;
  int last_code_ = 0;
  bool lost_ = false;
  bool needs_reset_ = false;
};

// The name at this place in one of the ABI's lists.
inline OptionalText name_at(std::span<const std::string_view> names,
                            std::optional<unsigned> value) {
  return value && *value < names.size() ? driver_text(names[*value]) : std::nullopt;
}

// The bus id is "N/A" on a Jetson, and all ones for an NVSwitch that the node cannot see.
inline std::optional<PciAddress> address_in(const nvml::PciInfo& info) {
  const std::string_view text(info.bus_id, sizeof info.bus_id);
  return parse_pci_address(text.substr(0, text.find('\0')));
}

// The three depths of inventory/needs.h. Each query takes up to a few milliseconds.
void read_identity(NvmlDevice& gpu, Device& device);
void read_state(NvmlDevice& gpu, NvmlGpu& report);
void read_details(NvmlDevice& gpu, NvmlGpu& report);

// Parts of the state.
void read_nvlinks(NvmlDevice& gpu, NvmlGpu& report);
void read_fabric(NvmlDevice& gpu, Nvidia& nvidia);
void read_health(NvmlDevice& gpu, Device& device);

// Parts of the details.
void read_load(NvmlDevice& gpu, Device& device);  // Its power limit and how busy it is.
void read_heat_limits(NvmlDevice& gpu, Device& device);
void read_error_counts(NvmlDevice& gpu, NvmlGpu& report);

// The error of its live queries, if they all fail. A crashed GPU still tells what its driver
// caches.
std::optional<int> error_of_live_queries(NvmlDevice& gpu);

// Fills in `device.partitions` for a GPU in MIG mode. Returns whether NVML refused to show some.
bool read_mig_instances(NvmlDevice& gpu, const Path& sysroot, Device& device);

// Nothing where NVML does not list them. The device's MIG instances must have been read.
std::optional<std::vector<GpuUse>> read_nvml_processes(NvmlDevice& gpu, const Device& device);

// Those of the MIG instances that this process may see. Each instance answers for itself, where the
// whole GPU answers only the privileged, and so not a job.
std::optional<std::vector<GpuUse>> read_mig_processes(NvmlDevice& gpu, const Device& device);

// The kept result, or that of a check now if the scan allows for one. Otherwise it is not known.
std::optional<bool> is_inforom_valid(NvmlDevice& gpu, const Device& device,
                                     const ProbeContext& context);

}  // namespace gpuinv
