#include "render/labels.h"

#include <set>

#include "base/ids.h"
#include "base/text.h"
#include "health/offer.h"
#include "health/verdict.h"
#include "inventory/fabric.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv {
namespace {

// Node Feature Discovery always admits the subdomains of its own namespace.
constexpr std::string_view kLabelNamespace = "gpuinv.feature.node.kubernetes.io";

using LabelledDevices = std::vector<const Device*>;

void count_label(LabelSet& labels, const std::string& name) {
  std::string& count = labels[legal_label(name)];
  count = std::to_string(parse_number<int>(count).value_or(0) + 1);
}

void label_if_known(LabelSet& labels, const std::string& name, const OptionalText& value) {
  if (value) labels[name] = *value;
}

// A label for the whole node holds only what is true of every GPU that a pod could get.
template <class Read>
OptionalText agreed(const LabelledDevices& gpus, Read read) {
  std::set<OptionalText> values;
  for (const Device* gpu : gpus) values.insert(std::invoke(read, *gpu));
  return values.size() == 1 ? *values.begin() : OptionalText();
}

void label_version(LabelSet& labels, const std::string& name, const OptionalText& version) {
  const auto parts = split(version.value_or(""), ".");
  if (parts.size() < 2) return;
  labels[name] = *version;
  labels[name + ".major"] = parts[0];  // Gt and Lt compare whole numbers alone.
  labels[name + ".minor"] = parts[1];
}

void label_usable_gpus(LabelSet& labels, const LabelledDevices& gpus) {
  std::set<std::optional<Bytes>> memories;
  for (const Device* gpu : gpus) {
    count_label(labels, "vendor." + gpu->vendor.value_or("unknown") + ".count");
    count_label(labels, "model." + legal_label(model_of(*gpu)) + ".count");
    for (const Unit& unit : units_of(*gpu)) {
      memories.insert(unit.memory_bytes());
      if (unit.partition == nullptr) continue;
      std::string profile = unit.partition->profile.value_or("unknown");
      std::ranges::replace(profile, '+', '.');
      count_label(labels, (has_mig_enabled(*gpu) ? "mig." : "partition.") + profile + ".count");
    }
  }
  if (gpus.empty()) return;
  const OptionalText model = agreed(gpus, model_of);
  labels["mixed"] = model ? "false" : "true";
  label_if_known(labels, "model", model);
  label_if_known(labels, "vendor", agreed(gpus, &Device::vendor));
  label_if_known(labels, "architecture", agreed(gpus, &Device::architecture));
  label_version(labels, "compute-capability", agreed(gpus, compute_capability));
  if (const auto least = memories.empty() ? std::nullopt : *memories.begin()) {
    labels["memory-mib"] = std::to_string(*least / kMiB);
  }
}

// Describes the compute adapters, since a job that spans nodes wants those.
void label_adapters(LabelSet& labels, const Inventory& inventory) {
  if (!saw_adapters(inventory) || inventory.adapters.empty()) return;
  labels["adapter.installed"] = std::to_string(inventory.adapters.size());
  Adapters active = Fabric(inventory).compute_adapters();
  std::erase_if(active, [](const Adapter* adapter) { return !has_active_port(*adapter); });
  labels["adapter.count"] = std::to_string(active.size());
  if (active.empty()) return;
  if (const auto kind = active.front()->kind) labels["adapter.kind"] = name_of(*kind);
  double slowest = active_gbps(*active.front());
  for (const Adapter* adapter : active) slowest = std::min(slowest, active_gbps(*adapter));
  if (slowest > 0) labels["adapter.gbps"] = fmt::format("{:.0f}", slowest);
}

void label_health(LabelSet& labels, const Inventory& inventory) {
  labels["health"] = name_of(verdict_on(inventory).status);
  for (const Finding& finding : inventory.findings) {
    // The most severe comes first.
    if (finding.severity != Severity::info)
      labels.emplace("finding." + finding.code.text, name_of(finding.severity));
  }
}

LabelSet own_labels(const Inventory& inventory) {
  LabelSet labels;
  LabelledDevices installed;
  for (const Device& device : inventory.devices) {
    if (device.type == DeviceType::cpu || why_passed_over(inventory, device)) continue;
    installed.push_back(&device);
    labels["vendor." + device.vendor.value_or("unknown") + ".present"] = "true";
  }
  LabelledDevices usable = installed;
  std::erase_if(usable, [&](const Device* device) { return !is_offered(inventory, *device); });
  label_usable_gpus(labels, usable);

  // A count that is not known is left out, never 0.
  const bool saw_bus = !why_list_is_partial(inventory);
  const bool is_complete =
      saw_bus && std::ranges::count(installed, State::unknown, &Device::state) == 0;
  if (saw_bus) {
    labels["present"] = installed.empty() ? "false" : "true";
    labels["installed"] = std::to_string(installed.size());
  }
  if (is_complete) labels["count"] = std::to_string(usable.size());
  label_adapters(labels, inventory);
  label_health(labels, inventory);
  for (const SoftwarePart& part : software_parts()) {
    std::string name(part.key);
    std::ranges::replace(name, '_', '-');
    if (!part.title.empty()) label_version(labels, name, inventory.software.*part.version);
  }
  return labels;
}

}  // namespace

Rendered render_labels(const Document& document, const Config& config) {
  constexpr std::size_t kLargestFile = 65536;  // Node Feature Discovery ignores a larger one.
  const Inventory& inventory = document.inventory;
  const KubernetesSettings& settings = config.kubernetes;
  Rendered file = settings.gfd ? render_gfd(inventory, settings.mig_strategy)
                               : Rendered{print_label_set(kLabelNamespace, own_labels(inventory))};
  if (const auto scanned = parse_time(inventory.collected_at); scanned && settings.expire_after) {
    const Time expiry = *scanned + std::chrono::ceil<std::chrono::seconds>(*settings.expire_after);
    file.essence = hash_text(file.text);
    file.text.insert(0, fmt::format("# +expiry-time={}\n", format_time(expiry)));
  }
  if (file.text.size() > kLargestFile) throw Error("the labels pass the limit of 64 KiB");
  return file;
}

std::string legal_label(std::string_view text) {
  constexpr std::string_view kAlphanumeric =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  constexpr std::size_t kLongest = 63;
  constexpr std::size_t kHead = 34;
  constexpr std::size_t kHash = 8;
  constexpr std::size_t kTail = kLongest - kHead - kHash - 2;

  std::string kept(text);
  std::erase_if(kept, [](char letter) { return !is_made_of(std::string(1, letter), "-_. "); });
  kept.erase(kept.find_last_of(kAlphanumeric) + 1);
  kept.erase(0, kept.find_first_of(kAlphanumeric));
  std::string label = join(split(kept, " "), "-");
  if (label.size() <= kLongest) return label;
  return fmt::format("{}-{}-{}", label.substr(0, kHead), hash_text(label).substr(0, kHash),
                     label.substr(label.size() - kTail));
}

std::string print_label_set(std::string_view name_space, const LabelSet& labels) {
  LabelSet legal;
  for (const auto& [name, value] : labels) legal.emplace(legal_label(name), legal_label(value));
  std::string text;
  for (const auto& [name, value] : legal)
    text += fmt::format("{}/{}={}\n", name_space, name, value);
  return text;
}

}  // namespace gpuinv
