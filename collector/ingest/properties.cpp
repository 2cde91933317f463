#include "collector/ingest/properties.h"

#include <nlohmann/json.hpp>

namespace gpuinv::collector {
namespace {

using Members = Json::object_t;

bool is_used(std::string_view name) { return name == "extensions" || name == "driver_version"; }

template <class Kind>
Kind* member_of(Json& json, const char* key) {
  const auto found = json.find(key);
  return found == json.end() ? nullptr : found->get_ptr<Kind*>();
}

// Those of all devices: first CUDA's, then OpenCL's.
std::array<std::vector<Members*>, 2> property_maps(Json& json) {
  std::array<std::vector<Members*>, 2> maps;
  auto* devices = member_of<Json::array_t>(json, "devices");
  if (devices == nullptr) return maps;
  for (Json& device : *devices) {
    if (device.contains("cuda"))
      maps[0].push_back(member_of<Members>(device["cuda"], "attributes"));
    auto* views = member_of<Json::array_t>(device, "opencl");
    if (views == nullptr) continue;
    for (Json& view : *views) maps[1].push_back(member_of<Members>(view, "properties"));
  }
  for (auto& kind : maps) std::erase(kind, nullptr);
  return maps;
}

}  // namespace

void drop_repeated_properties(Json& json) {
  for (const auto& maps : property_maps(json)) {
    for (std::size_t index = 1; index < maps.size(); ++index) {
      std::erase_if(*maps[index], [&first = *maps.front()](const auto& member) {
        const auto same = first.find(member.first);
        return same != first.end() && same->second == member.second && !is_used(member.first);
      });
    }
  }
}

void drop_unused_properties(Json& json) {
  for (const auto& maps : property_maps(json)) {
    for (Members* members : maps) {
      std::erase_if(*members, [](const auto& member) { return !is_used(member.first); });
    }
  }
}

}  // namespace gpuinv::collector
