#include "collector/fleet/filter.h"

#include <cstring>

#include "base/find.h"
#include "base/text.h"

namespace gpuinv::collector {
namespace {

bool has_part(const std::string& text, const std::string& part) {
  return strcasestr(text.c_str(), part.c_str()) != nullptr;
}

bool has_part(const OptionalText& text, const std::string& part) {
  return text && has_part(*text, part);
}

bool is_version(const OptionalText& version, const std::string& wanted) {
  return version && to_lower(*version + '.').starts_with(wanted + '.');
}

bool model_matches(const Model& model, const Filter& filter) {
  const auto& memory = model.memory_bytes;
  return (filter.types.empty() || contains(filter.types, model.type)) &&
         (!filter.vendor || to_lower(model.vendor.value_or("")) == filter.vendor) &&
         (!filter.model || has_part(model.name, *filter.model)) &&
         (!filter.driver || is_version(model.driver, *filter.driver)) &&
         (!filter.capability || is_version(model.capability, *filter.capability)) &&
         (!filter.min_capability ||
          parse_capability(model.capability.value_or("")) >= filter.min_capability) &&
         (!filter.min_memory || memory >= filter.min_memory) &&
         (!filter.max_memory || (memory && memory <= filter.max_memory)) &&
         (!filter.extension || has_part(model.extensions, ' ' + *filter.extension + ' '));
}

bool asks_about_models(const Filter& filter) {
  return !model_matches({}, filter) || !filter.types.empty();
}

// Both nodes and devices can be ok or unknown. Those words are about what is being listed.
void drop_shared_names(auto& states, const auto& listed) {
  std::erase_if(states, [&](auto state) {
    return std::ranges::any_of(listed, [&](auto own) { return name_of(own) == name_of(state); });
  });
}

// The filter as it applies to one node.
class NodeMatch {
 public:
  NodeMatch(const Snapshot& fleet, const NodeSummary& node, const Filter& filter)
      : node_(node),
        filter_(filter),
        has_text_(!filter.text || has_part(node.hostname, *filter.text)),
        has_state_((filter.node_states.empty() && filter.device_states.empty()) ||
                   contains(filter.node_states, fleet.state_of(node))) {
    const bool eligible =
        (!filter.node || strcasecmp(node.hostname.c_str(), filter.node->c_str()) == 0) &&
        (!filter.finding || contains(node.findings, *filter.finding)) &&
        (!filter.label || has_label(*filter.label));
    alone_ = eligible && has_text_ && has_state_;
    models_.reserve(node.models.size());
    for (const Model& model : node.models) {
      models_.push_back(eligible && model_matches(model, filter));
    }
  }

  bool holds_without_devices() const { return alone_ && !asks_about_models(filter_); }

  bool operator()(const DeviceSummary& device) const {
    return models_.at(device.model) &&
           (has_state_ || contains(filter_.device_states, device.state)) &&
           (has_text_ || has_part(device.id, *filter_.text) ||
            has_part(device.serial, *filter_.text));
  }

 private:
  bool has_label(const std::pair<std::string, std::string>& label) const {
    const auto found = node_.labels.find(label.first);
    return found != node_.labels.end() && found->second == label.second;
  }

  const NodeSummary& node_;
  const Filter& filter_;
  bool has_text_;
  bool has_state_;
  bool alone_;
  std::vector<bool> models_;
};

}  // namespace

std::optional<std::pair<int, int>> parse_capability(std::string_view text) {
  const auto dot = text.find('.');
  const auto major = parse_number<int>(text.substr(0, dot));
  const auto minor = dot == std::string_view::npos ? 0 : parse_number<int>(text.substr(dot + 1));
  if (!major || !minor) return std::nullopt;
  return std::pair(*major, *minor);
}

std::vector<DeviceRow> select_devices(const Snapshot& fleet, Filter filter) {
  drop_shared_names(filter.node_states, filter.device_states);
  std::vector<DeviceRow> rows;
  for (const auto& node : fleet.nodes) {
    const NodeMatch matches(fleet, *node, filter);
    for (const DeviceSummary& device : node->devices) {
      if (matches(device)) rows.push_back({node.get(), &device});
    }
  }
  return rows;
}

std::vector<const NodeSummary*> select_nodes(const Snapshot& fleet, Filter filter) {
  drop_shared_names(filter.device_states, filter.node_states);
  std::vector<const NodeSummary*> nodes;
  for (const auto& node : fleet.nodes) {
    const NodeMatch match(fleet, *node, filter);
    if (match.holds_without_devices() || std::ranges::any_of(node->devices, std::cref(match))) {
      nodes.push_back(node.get());
    }
  }
  return nodes;
}

}  // namespace gpuinv::collector
