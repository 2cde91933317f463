#include "render/condor/discovery.h"

#include "base/find.h"
#include "base/text.h"
#include "render/condor/gpus.h"

namespace gpuinv {
namespace {

// "1" and "CUDA1" are indices; any other entry of a filter is the start of a long id.
std::optional<int> filter_index(const std::string& entry) {
  const auto digits = to_lower(entry).find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  if (digits == entry.npos || entry[digits] == '-') return std::nullopt;
  return parse_number<int>(entry.substr(digits));
}

bool passes_filter(const CondorGpu& gpu, const std::vector<std::string>& filter) {
  return filter.empty() || std::ranges::any_of(filter, [&](const std::string& entry) {
           if (const auto index = filter_index(entry)) return index == gpu.index;
           return !gpu.long_id || gpu.long_id->starts_with(entry);
         });
}

std::string condor_id(const CondorGpu& gpu, const CondorGpus& all, CondorIds style) {
  constexpr std::size_t kShortLength = std::string_view("GPU-01234567").size();
  if (gpu.index && (style == CondorIds::index || !gpu.long_id)) {
    return all.prefix + std::to_string(*gpu.index);
  }
  if (style != CondorIds::short_uuid || gpu.long_id->starts_with("MIG-")) return *gpu.long_id;
  std::string short_id = gpu.long_id->substr(0, kShortLength);
  const auto sharing = std::ranges::count_if(all.offered, [&](const CondorGpu& other) {
    return other.long_id && other.long_id->starts_with(short_id);
  });
  return sharing > 1 ? *gpu.long_id : short_id;
}

std::string id_list(std::vector<std::string> ids, const CondorSettings& settings) {
  if (ids.empty()) ids.emplace_back();  // The original repeats even the empty list.
  const std::size_t times = std::max(settings.repeat, 1);
  std::vector<std::string> list;
  list.reserve(ids.size() * times);
  for (std::size_t at = 0; at < ids.size() * times; ++at) {
    list.push_back(ids[settings.packed ? at / times : at % ids.size()]);
  }
  return join(list, ", ");
}

void divide_memory(CondorGpu& gpu, int shares) {
  const auto memory = gpu.properties.extract("GlobalMemoryMb");
  if (!memory) return;
  if (shares > 0) gpu.readings["DeviceMemoryMb"] = memory.mapped();
  gpu.readings["GlobalMemoryMb"] =
      std::to_string(parse_number<Bytes>(memory.mapped()).value_or(0) / std::max(shares, 1));
}

// Moves out what all have alike.
CondorAd take_common(std::map<std::string, CondorGpu>& gpus) {
  CondorAd common = gpus.empty() ? CondorAd() : gpus.begin()->second.properties;
  for (const auto& gpu : gpus) {
    const CondorAd& own = gpu.second.properties;
    std::erase_if(common, [&](const auto& attribute) { return !contains(own, attribute); });
  }
  for (auto& gpu : gpus) {
    std::erase_if(gpu.second.properties, [&](auto& own) { return common.contains(own.first); });
  }
  return common;
}

std::string nested_ad(std::string_view name, std::string_view head, const CondorAd& ad) {
  std::string line = fmt::format("{}=[ {}", name, head);
  for (const auto& [key, value] : ad) line += fmt::format("{}={}; ", key, value);
  return line + "]\n";
}

std::string flat_ad(std::string_view prefix, const CondorAd& ad) {
  std::string lines;
  for (const auto& [key, value] : ad) lines += fmt::format("{}{}={}\n", prefix, key, value);
  return lines;
}

std::string print_ads(std::map<std::string, CondorGpu> gpus, std::string_view prefix,
                      const CondorSettings& settings) {
  // From here on `readings` holds all that is never common.
  for (auto& [id, gpu] : gpus) {
    if (!settings.dynamic) gpu.readings.clear();
    if (settings.divide) divide_memory(gpu, settings.repeat);
  }
  std::string text;
  if (const CondorAd common = settings.with_common ? take_common(gpus) : CondorAd();
      !common.empty()) {
    text = settings.nested ? nested_ad("Common", "", common) : flat_ad(prefix, common);
  }
  for (auto& [id, gpu] : gpus) {
    std::string name = id;
    std::ranges::replace_if(
        name, [](char letter) { return letter == '-' || letter == '/'; }, '_');
    gpu.properties.merge(gpu.readings);
    text += settings.nested ? nested_ad(name, fmt::format("id=\"{}\"; ", id), gpu.properties)
                            : flat_ad(name, gpu.properties);
  }
  return text;
}

}  // namespace

CondorDiscovery discover_for_condor(const Inventory& inventory, const CondorSettings& settings) {
  CondorGpus all = choose_condor_gpus(inventory, settings);
  all.prefix = settings.prefix.value_or(all.prefix);
  std::vector<std::string> ids;
  std::map<std::string, CondorGpu> shown;
  for (const CondorGpu& gpu : all.offered) {
    if (!passes_filter(gpu, settings.filter)) continue;
    const std::string id = condor_id(gpu, all, settings.ids);
    if (shown.emplace(id, gpu).second) ids.push_back(id);
  }

  std::string text;
  if (all.why_blind) {
    text = fmt::format("condor_gpu_discovery_error = {}\n", classad_string(*all.why_blind));
  }
  if (!settings.cron) {
    const std::string list = id_list(ids, settings);
    text += fmt::format("Detected{}={}\n", settings.tag,
                        all.offered.empty()      ? "0"
                        : settings.config_syntax ? list
                                                 : '"' + list + '"');
  }
  if (settings.config_syntax) text += fmt::format("NUM_DETECTED_{}={}\n", settings.tag, ids.size());
  if (settings.properties) text += print_ads(std::move(shown), all.prefix, settings);
  return {{text, all.warnings}, all.why_blind};
}

Rendered render_condor(const Document& document, const Config& config) {
  CondorDiscovery discovery = discover_for_condor(document.inventory, config.condor);
  if (discovery.why_blind) throw Error("the scan is blind: {}", one_line(*discovery.why_blind));
  return std::move(discovery.output);
}

}  // namespace gpuinv
