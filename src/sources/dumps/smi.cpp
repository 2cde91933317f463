#include "sources/dumps/smi.h"

#include "base/error.h"
#include "base/find.h"
#include "sources/kernel_log/reading.h"
#include "sources/nvidia/nvml_abi.h"
#include "sources/nvidia/reports.h"

namespace gpuinv {
namespace {

// By the link's number, since a file may hold an answer several times.
struct SmiLinks {
  bool has_status = false;
  std::map<int, bool> is_up;
  std::map<int, PciAddress> peers;
  std::map<std::pair<int, std::string_view>, std::uint32_t> errors;

  void read(std::string_view line) {
    if (line.ends_with("all links are inActive")) has_status = true;
    const auto link = take(line, "Link ") ? take_number(line) : std::nullopt;
    if (!link || !take(line, ": ")) return;
    if (line == "<inactive>" || line.ends_with(" GB/s")) {
      has_status = true;
      is_up[*link] = line != "<inactive>";
    } else if (take(line, "Remote Device ")) {
      if (const auto peer = parse_pci_address(take_until(line, ": ").value_or("")))
        peers[*link] = *peer;
    } else if (const auto counter = take_until(line, " Errors: ");
               counter == "Replay" || counter == "Recovery") {
      errors[{*link, *counter}] = take_number<std::uint32_t>(line).value_or(0);
    }
  }
};

// From `nvlink --status`, `--remotelinkinfo` and `--errorcounters`. False if it leaves a GPU out.
bool read_smi_nvlinks(std::string_view text, std::vector<NvmlGpu>& gpus) {
  // Each GPU's links follow a line "GPU 0: NAME (UUID: GPU-...)".
  std::map<OptionalText, SmiLinks> by_uuid;
  SmiLinks* last = nullptr;
  while (!text.empty()) {
    std::string_view line = trim(take_line(text));
    if (line.starts_with("GPU ") && take_until(line, " (UUID: ")) {
      last = &by_uuid[std::string(take_until(line, ")").value_or(""))];
    } else if (last != nullptr) {
      last->read(line);
    }
  }
  // nvidia-smi stops at a GPU that fails, and a file may be cut. The rest have not lost their
  // links.
  for (const NvmlGpu& gpu : gpus) {
    const SmiLinks& own = by_uuid[gpu.device.uuid];
    for (const NvmlGpu& other : gpus) {
      const SmiLinks& others = by_uuid[other.device.uuid];
      if (gpu.device.name != other.device.name || !others.has_status) continue;
      const bool was_cut =
          &own == last && !own.is_up.empty() && own.is_up.size() < others.is_up.size();
      if (!own.has_status || was_cut) return false;
    }
  }
  for (NvmlGpu& gpu : gpus) {
    const SmiLinks& links = by_uuid[gpu.device.uuid];
    Nvidia& nvidia = *gpu.device.nvidia;
    if (links.has_status) nvidia.nvlinks_up = 0;
    for (const auto& [link, is_up] : links.is_up) {
      made(nvidia.nvlinks_up) += is_up ? 1 : 0;
      made(nvidia.nvlinks_down) += is_up ? 0 : 1;
      if (is_up && links.peers.contains(link)) gpu.nvlink_peers.push_back(links.peers.at(link));
    }
    for (const auto& error : links.errors) made(gpu.device.readings.link_errors) += error.second;
  }
  return std::ranges::any_of(gpus,
                             [](auto& gpu) { return gpu.device.nvidia->nvlinks_up.has_value(); });
}

constexpr Bytes kMaxSmiBytes = 16 * kMiB;

// NVML's code for the words that nvidia-smi prints.
DriverFault smi_error(std::string_view words) {
  constexpr std::pair<std::string_view, int> kErrors[] = {
      {"Insufficient Permissions", nvml::kNoPermission},
      {"Driver Not Loaded", nvml::kDriverNotLoaded},
      {"NVIDIA-SMI has failed because it couldn't communicate", nvml::kDriverNotLoaded},
      {"GPU is lost", nvml::kGpuIsLost},
      {"GPU requires reset", nvml::kNeedsReset},
      {"Driver/library version mismatch", nvml::kVersionMismatch}};
  DriverFault fault{nvml::kUnknownError, one_line(words.substr(0, words.find('.')).substr(0, 100))};
  for (const auto& [start, code] : kErrors) {
    if (words.starts_with(start)) fault.code = code;
  }
  return fault;
}

// The address in "GPU6: 0000:C1:00.0: Unknown Error", as well as in "GPU0000:C1:00.0: ...".
std::optional<PciAddress> address_among(std::string_view words) {
  for (const std::string& word : split(words.substr(0, 100), " ")) {
    const std::size_t start = word.starts_with("GPU") ? 3 : 0;
    const std::size_t end = word.size() - (word.ends_with(':') ? 1 : 0);
    if (const auto address = parse_pci_address(word.substr(start, end - start))) return address;
  }
  return std::nullopt;
}

NvmlGpu* smi_gpu_at(std::vector<NvmlGpu>& gpus, const std::optional<PciAddress>& address) {
  const auto address_of = [](const NvmlGpu& gpu) {
    return gpu.device.pci ? std::optional(gpu.device.pci->address) : std::nullopt;
  };
  return find_by(gpus, address_of, address);
}

void read_smi_complaint(std::string_view line, SmiOutput& output) {
  std::vector<NvmlGpu>& gpus = output.report.gpus;
  if (take(line, "Unable to determine the device handle for ")) {
    const auto address = address_among(line);
    NvmlGpu* gpu = smi_gpu_at(gpus, address);
    if (gpu == nullptr) gpu = &gpus.emplace_back(NvmlGpu{{.nvidia = Nvidia{}}});
    if (address) made(gpu->device.pci).address = *address;
    note_error(smi_error(after_last(line, ": ")), *gpu);
  } else if (take(line, "WARNING: infoROM is corrupted at ")) {
    if (NvmlGpu* gpu = smi_gpu_at(gpus, address_among(line)))
      gpu->device.nvidia->inforom_valid = false;
  } else if (line == "No devices were found") {
    output.found_no_gpu = true;
  } else if (line.starts_with("NVIDIA-SMI couldn't find")) {
    output.probe.status = ProbeStatus::absent;
    output.probe.detail = "nvidia-smi could not find libnvidia-ml.so";
  } else if (take(line, "Failed to initialize NVML: ") ||
             line.starts_with("NVIDIA-SMI has failed")) {
    const DriverFault fault = smi_error(line);
    output.probe = {.name = kNvmlProbe,
                    .status = ProbeStatus::failed,
                    .detail = fault.text,
                    .error_code = fault.code};
  }
}

// One entry for each GPU, in the order in which they first appear.
std::vector<SmiEntry> smi_gpus_in(const SmiEntry& top) {
  std::vector<SmiEntry> gpus;
  const auto id_of = [](const SmiEntry& gpu) -> std::string_view {
    return gpu.nodes.front().attribute("id").value();
  };
  std::map<std::string_view, std::string> uuids;
  for (const pugi::xml_node& node : top["gpu"].nodes) {
    const SmiEntry one{{node}};
    if (id_of(one).empty()) continue;
    const OptionalText uuid = one["gpu_uuid|uuid"].text();
    if (uuid && uuids.try_emplace(id_of(one), *uuid).first->second != *uuid)
      throw Error("it holds dumps of several nodes, without their names; keep pdsh's prefixes");
    SmiEntry* gpu = find_by(gpus, id_of, id_of(one));
    (gpu != nullptr ? *gpu : gpus.emplace_back()).nodes.push_back(node);
    refuse_too_many_gpus(gpus.size());
  }
  return gpus;
}

// Older drivers print only the error of the first GPU that fails. `-i` and a cut also leave some
// out.
void note_gpus_left_out(std::optional<int> attached, int described, SmiOutput& output) {
  std::vector<NvmlGpu>& gpus = output.report.gpus;
  const auto shown = std::ssize(gpus);
  if (attached > shown) {
    output.probe.detail = fmt::format("the dump shows {} of {}", shown, count_of(*attached, "GPU"));
    output.unseen.insert(output.unseen.begin(), count_of(*attached - shown, "more GPU"));
  } else if (!attached && described == 0 && !output.found_no_gpu) {
    output.probe.detail = "nvidia-smi stopped at the first GPU that failed";
  } else if (attached == described) {
    for (int index = 0; NvmlGpu & gpu : gpus) gpu.device.nvidia->index = index++;
  }
}

}  // namespace

void refuse_too_many_gpus(std::size_t count) {
  constexpr std::size_t kMostGpus = 128;
  if (count > kMostGpus) throw Error("it shows more than the limit of {} GPUs", kMostGpus);
}

std::optional<SmiOutput> read_smi(std::string_view text) {
  if (std::ssize(text) > kMaxSmiBytes)
    throw Error("larger than the limit of {} for one node", format_size(kMaxSmiBytes));
  const pugi::xml_document tree = parse_smi(text);
  const SmiEntry top{{tree.root()}};
  SmiOutput output{.report = {.driver_version = top["driver_version|kmd_version"].text(),
                              .cuda_version = top["cuda_version|cuda_umd_version"].text()},
                   .timestamp = top["timestamp"].text()};
  std::vector<NvmlGpu>& gpus = output.report.gpus;
  for (const SmiEntry& gpu : smi_gpus_in(top)) {
    gpus.push_back(read_smi_gpu(gpu));
    for (std::string& part : parts_missing_from(gpu)) {
      if (!contains(output.unseen, part)) output.unseen.push_back(std::move(part));
    }
  }
  const auto described = static_cast<int>(gpus.size());
  for (std::string_view rest = text; !rest.empty(); refuse_too_many_gpus(gpus.size()))
    read_smi_complaint(trim(take_line(rest)), output);
  if (output.probe.status != ProbeStatus::ok) return output;
  const auto attached = top["attached_gpus"].count();
  output.found_no_gpu = output.found_no_gpu || attached == 0;
  if (gpus.empty() && !output.found_no_gpu && !attached) return std::nullopt;
  note_gpus_left_out(attached, described, output);
  if (!read_smi_nvlinks(text, gpus)) output.unseen.emplace_back("NVLinks");
  return output;
}

}  // namespace gpuinv
