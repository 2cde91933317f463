#include <unistd.h>

#include <set>

#include "base/find.h"
#include "base/text.h"
#include "health/offer.h"
#include "inventory/queries.h"
#include "slurm/subject.h"

namespace gpuinv::slurm {
namespace {

using Files = std::vector<std::string>;

constexpr std::size_t kMostFiles = 1024;

// Whether the name is the start and a number.
bool is_numbered(const std::string& file, std::string_view start) {
  return file.starts_with(start) && parse_number<unsigned>(file.substr(start.size()));
}

bool has_any(const Files& files, const Files& wanted) {
  return std::ranges::find_first_of(files, wanted) != files.end();
}

// A MIG instance shares its first file with its GPU, and may share the second with its like.
const SlurmGpu* gpu_with(const Files& files, const std::vector<SlurmGpu>& gpus) {
  for (const SlurmGpu& gpu : gpus) {
    if (!gpu.files.empty() && contains(files, gpu.files.back())) return &gpu;
  }
  for (const SlurmGpu& gpu : gpus) {
    if (gpu.files.size() > 2 && contains(files, gpu.files[1])) return &gpu;
  }
  return nullptr;
}

class OwnLines {
 public:
  explicit OwnLines(Subject& node)
      : node_(node), unplaced_(std::ranges::count(node.gpus, Files(), &SlurmGpu::files)) {}

  void read(const GresLine& line) {
    read_autodetect(line);
    const Key* name = find_key(line.keys, "Name");
    if (name == nullptr || to_lower(name->value) != "gpu") return;
    if (name->value != "gpu") {
      return node_.report(kUnused, name->place, "Slurm passes over " + name->text(),
                          "write Name=gpu");
    }
    const Key* single = find_key(line.keys, "File");
    if (single == nullptr) single = find_key(line.keys, "Files");
    const Key* multiple = find_key(line.keys, "MultipleFiles");
    if (single != nullptr && multiple != nullptr) {
      return stop(*multiple, "stands beside File", "keep one of them");
    }
    if (single == nullptr && multiple == nullptr) return;  // slurmd drops it.
    read_gpus(line.keys, single != nullptr ? *single : *multiple, multiple != nullptr);
  }

  GresConf result;

 private:
  void stop(const Key& key, std::string_view cause, std::string fix) {
    result.stops_slurmd = true;
    node_.report(kRefused, key.place,
                 fmt::format("{} {}, so slurmd does not start", key.text(), cause), std::move(fix));
  }

  // A node's own value beats the general one, wherever it stands.
  void read_autodetect(const GresLine& line) {
    const Key* key = find_key(line.keys, "AutoDetect");
    if (key == nullptr || line.keys.front().is("Name") || (own_autodetect_ && !line.nodes)) return;
    std::string value;
    for (const char* known : {"nvml", "rsmi", "oneapi", "nrt", "nvidia", "full"}) {
      if (value.empty() && to_lower(key->value).find(known) != std::string::npos) value = known;
    }
    if (own_autodetect_ && value != result.autodetect) {
      return stop(*key, "differs from an earlier one for this node", "keep one of them");
    }
    own_autodetect_ = line.nodes.has_value();
    result.autodetect = value;
    result.autodetect_place = key->place;
  }

  void read_gpus(const Line& line, const Key& key, bool is_one_gpu) {
    const auto list = read_hostlist(key, node_.problems);
    result.stops_slurmd |= !list;
    if (!list) return;
    if (result.entries.size() + list->size() > kMostFiles) {
      return stop(key, fmt::format("makes more than {} files", kMostFiles), "");
    }
    const Files files = list->names();
    if (is_one_gpu && files.size() < 2) return stop(key, "has one file", "write File= for that");
    const std::int64_t count = is_one_gpu ? 1 : std::ssize(files);
    if (const Key* given = find_key(line, "Count");
        given && parse_gres_count(given->value) != count) {
      stop(*given, "is not the number of its files", fmt::format("write Count={}", count));
    }
    const Key* type = find_key(line, "Type");
    if (!result.entries.empty() && result.entries.front().type.empty() != (type == nullptr)) {
      stop(key, "differs from the line before in having a Type", "give all a Type, or none");
    }
    read_flags(line);

    Files missing;
    OptionalText cause;
    for (std::int64_t at = 0; at < count; ++at) {
      const Files own = is_one_gpu ? files : Files{files[at]};
      if (!seen_.insert(own).second) stop(key, "repeats " + one_line(own.back()), "name it once");
      Entry& entry = result.entries.emplace_back(
          Entry{&line, type != nullptr ? type->value : "", own.back(), gpu_with(own, node_.gpus)});
      if (const OptionalText why = why_missing(own, entry.gpu)) {
        entry.is_missing = true;
        result.stops_slurmd = true;
        missing.push_back(entry.file);
        fill(cause, why);
      }
    }
    if (cause) report_missing(key, missing, *cause);
  }

  // A first line without Flags sets all variables, and later ones follow it.
  void read_flags(const Line& line) {
    const Key* key = find_key(line, "Flags");
    if (key == nullptr && flags_) return;
    std::set<std::string> flags;
    for (const std::string& flag :
         split(key != nullptr ? to_lower(key->value)
                              : "nvidia_gpu_env,amd_gpu_env,intel_gpu_env,opencl_env",
               ",")) {
      if (flag.ends_with("_env")) flags.insert(flag);
    }
    if (key != nullptr && flags_ && !flags.empty() && flags != flags_->first) {
      stop(*key, "differs from an earlier line's",
           flags_->second != nullptr ? "write " + flags_->second->text()
                                     : "write it on the first line");
    }
    fill(flags_, std::pair(flags, key));
  }

  OptionalText why_missing(const Files& files, const SlurmGpu* gpu) {
    const char* const absent = "is not there, so slurmd waits for it and then stops";
    const auto is_absent = [&](const std::string& file) {
      return node_.root && access((*node_.root / Path(file).relative_path()).c_str(), F_OK) != 0 &&
             errno == ENOENT;
    };
    // The kernel makes other device files along with the device. /dev/nvidiaN may outlast it, or
    // never be made.
    const bool is_made_on_demand = is_numbered(files.front(), "/dev/nvidia");
    if (gpu != nullptr) {
      return is_made_on_demand && is_absent(files.front()) ? OptionalText(absent) : std::nullopt;
    }
    const bool is_of_mig = is_numbered(files.back(), "/dev/nvidia-caps/nvidia-cap");
    for (const Device& device : node_.inventory.devices) {
      if (is_of_mig || !has_any(files, device.device_files)) continue;
      if (is_at_hand(node_.inventory, device))
        return std::nullopt;  // All of a GPU that has partitions.
      return fmt::format("is the file of {}, which jobs cannot get: {}", place_of(device),
                         why_not_offered(node_.inventory, device).value_or("no driver has it"));
    }
    if (is_absent(files.back())) return absent;
    const bool is_a_gpus = is_made_on_demand || is_of_mig ||
                           (!node_.root && is_numbered(files.back(), "/dev/dri/renderD"));
    if (!is_a_gpus || unplaced_-- > 0) return std::nullopt;
    return "belongs to no GPU of the node, so slurmd stops, or jobs get no GPU";
  }

  void report_missing(const Key& key, const Files& missing, const std::string& cause) {
    Files rest;
    for (const Entry& entry : result.entries) {
      if (!entry.is_missing && entry.line == result.entries.back().line) rest.push_back(entry.file);
    }
    node_.report(kMissingFile, key.place, one_line(file_list(missing) + " " + cause),
                 rest.empty() ? "mend the node, or drop the line"
                              : "mend the node, or write File=" + one_line(file_list(rest)));
  }

  Subject& node_;
  std::ptrdiff_t unplaced_;  // GPUs whose files the inventory does not know.
  bool own_autodetect_ = false;
  std::set<Files> seen_;
  std::optional<std::pair<std::set<std::string>, const Key*>> flags_;
};

}  // namespace

bool GresConf::detects(const SlurmGpu& gpu) const {
  const OptionalText& vendor = gpu.device->vendor;
  if (autodetect == "nvidia") return vendor == "nvidia" && gpu.partition == nullptr;
  return autodetect == "full" || (autodetect == "nvml" && vendor == "nvidia") ||
         (autodetect == "rsmi" && vendor == "amd") || (autodetect == "oneapi" && vendor == "intel");
}

GresConf read_own_gres(Subject& node) {
  OwnLines lines(node);
  for (const GresLine& line : node.site.gres) {
    if (!line.nodes || line.nodes->contains(node.name)) lines.read(line);
  }
  return std::move(lines.result);
}

std::int64_t gpus_at_hand(const Subject& node, const GresConf& gres) {
  // Sites also declare as GPUs what gpuinv does not know, such as vector engines.
  const auto unknown = std::ranges::count_if(
      gres.entries, [](const Entry& entry) { return entry.gpu == nullptr && !entry.is_missing; });
  return std::ssize(node.gpus) + unknown;
}

std::string file_list(const std::vector<std::string>& files) {
  if (files.size() < 2) return join(files, ",");
  const std::string start =
      files.front().substr(0, files.front().find_last_not_of("0123456789") + 1);
  std::vector<std::string> numbers;
  for (const std::string& file : files) {
    if (!is_numbered(file, start)) return join(files, ",");
    numbers.push_back(file.substr(start.size()));
  }
  const auto value = [](const std::string& number) { return *parse_number<unsigned>(number); };
  return std::ranges::is_sorted(numbers, {}, value) ? fold_hostlist({files.begin(), files.end()})
                                                    : start + "[" + join(numbers, ",") + "]";
}

}  // namespace gpuinv::slurm
