#include "collector/ingest/properties.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"

namespace gpuinv::collector {
namespace {

bool is_used(std::string_view name) { return name == "extensions" || name == "driver_version"; }

// A name with an escape in it may spell any.
bool may_be_used(std::string_view member) {
  const std::string_view name = member.substr(1, member.find('"', 1) - 1);
  return is_used(name) || name.find('\\') != std::string_view::npos;
}

std::string without_repeats(std::string_view text, JsonKeys path) {
  const std::vector<JsonMembers> objects = leading_members_at(text, path);
  std::string rest;
  const char* copied = text.data();
  for (std::size_t object = 1; object < objects.size(); ++object) {
    const JsonMembers& before = objects[object - 1];
    for (std::size_t at = 0; at < std::min(before.size(), objects[object].size()); ++at) {
      const std::string_view member = objects[object][at];
      if (member != before[at] || may_be_used(member)) continue;
      rest.append(std::exchange(copied, member.data() + member.size()), member.data());
    }
  }
  return rest.append(copied, text.data() + text.size());
}

template <class Kind>
Kind* member_of(Json& json, const char* key) {
  const auto found = json.find(key);
  return found == json.end() ? nullptr : found->get_ptr<Kind*>();
}

void drop_unused(Json& parent, const char* key) {
  if (auto* members = member_of<Json::object_t>(parent, key)) {
    std::erase_if(*members, [](const auto& member) { return !is_used(member.first); });
  }
}

}  // namespace

Json parse_without_repeated_properties(std::string_view text) try {
  return parse_json(without_repeats(without_repeats(text, {"devices", "cuda", "attributes"}),
                                    {"devices", "opencl", "properties"}));
} catch (const Error&) {
  return parse_json(text);  // Its error names the place in what was sent.
}

void drop_unused_properties(Json& json) {
  auto* devices = member_of<Json::array_t>(json, "devices");
  if (devices == nullptr) return;
  for (Json& device : *devices) {
    if (device.contains("cuda")) drop_unused(device["cuda"], "attributes");
    if (auto* views = member_of<Json::array_t>(device, "opencl")) {
      for (Json& view : *views) drop_unused(view, "properties");
    }
  }
}

}  // namespace gpuinv::collector
