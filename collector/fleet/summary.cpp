#include "collector/fleet/summary.h"

#include <set>

#include "base/find.h"
#include "base/text.h"
#include "health/verdict.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"

namespace gpuinv::collector {
namespace {

constexpr std::size_t kMostNames = 64;  // Of labels, and of finding codes.

template <class Value>
const Value* property_of(const OpenClView& view, std::string_view name) {
  const auto found = view.properties.find(name);
  return found == view.properties.end() ? nullptr : std::get_if<Value>(&found->second);
}

OptionalText driver_of(const Device& device, const Software& software) {
  if (auto version = driver_version_of(software, device)) return version;
  for (const OpenClView& view : device.opencl) {
    if (const auto* version = property_of<std::string>(view, "driver_version")) return *version;
  }
  return std::nullopt;
}

std::string extensions_of(const Device& device) {
  std::string names = " ";
  for (const OpenClView& view : device.opencl) {
    const auto* list = property_of<std::vector<std::string>>(view, "extensions");
    if (list != nullptr) names += join(*list, " ") + ' ';
  }
  return clip(names, 16 * kKiB);
}

void add_device(NodeSummary& node, const Device& known, const Device& reported,
                const Software& software) {
  const Model model{known.type,
                    clip_known(known.vendor),
                    clip_known(known.name),
                    clip_known(driver_of(reported, software)),
                    clip_known(known.vbios),
                    clip_known(compute_capability(known)),
                    known.memory_bytes,
                    known.memory_shared_with_host.value_or(false),
                    extensions_of(reported)};
  if (!contains(node.models, model)) node.models.push_back(model);
  node.devices.push_back(
      {.id = known.id,
       .reported_id = reported.id == known.id ? OptionalText() : reported.id,
       .serial = clip_known(known.serial),
       .address = known.pci ? std::optional(known.pci->address) : std::nullopt,
       .state = known.state,
       .has_uuid = known.uuid == known.id,
       .last_known = &known == &reported || known.presence != reported.presence ||
                     known.serial != reported.serial,
       .partitions = static_cast<int>(known.partitions.size()),
       .model = static_cast<int>(std::ranges::find(node.models, model) - node.models.begin())});
}

void judge(NodeSummary& node, const Inventory& latest) {
  const Verdict verdict = verdict_on(latest);
  node.reported_state = *parse_enum<NodeState>(name_of(verdict.status));
  node.problem = clip_known(verdict.problem);
  node.blind = why_blind(latest).has_value();
  for (const Finding& finding : latest.findings) {
    const std::string code = clip(finding.code.text);
    if (finding.severity != Severity::info && node.findings.size() < kMostNames &&
        !contains(node.findings, code)) {
      node.findings.push_back(code);
    }
  }
}

}  // namespace

int NodeSummary::gpu_count() const {
  return static_cast<int>(std::ranges::count_if(
      devices, [&](const auto& device) { return model_of(device).type != DeviceType::cpu; }));
}

NodeSummary summarize(const Inventory& latest, const Inventory& known) {
  NodeSummary node{.hostname = latest.node.hostname,
                   .collected_at = latest.collected_at,
                   .make = clip_known(latest.node.dmi.vendor),
                   .product = clip_known(latest.node.dmi.product)};
  for (const auto& [key, value] : latest.node.labels) {
    if (node.labels.size() < kMostNames) node.labels[clip(key)] = clip(value);
  }
  for (std::size_t index = 0; index < known.devices.size(); ++index) {
    const Inventory& source = index < latest.devices.size() ? latest : known;
    add_device(node, known.devices[index], source.devices[index], latest.software);
  }
  judge(node, latest);
  return node;
}

std::string clip(std::string_view text, std::size_t longest) {
  return text.size() <= longest ? std::string(text) : valid_utf8(text.substr(0, longest)) + "…";
}

OptionalText clip_known(const OptionalText& text) {
  return text ? OptionalText(clip(*text)) : std::nullopt;
}

}  // namespace gpuinv::collector
