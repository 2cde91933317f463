#include "config/profile_settings.h"

#include <algorithm>

#include "base/text.h"
#include "inventory/profile_keys.h"

namespace gpuinv {
namespace {

// Takes a single value, or a list of them.
Setting::Reader one_or_more(const std::function<void(const std::string&)>& add) {
  return [add](const Setting& value) {
    const auto take = [&](const Setting& item) {
      if (trim(item.text()).empty()) item.refuse("is empty");
      item.parsed(add);
    };
    if (!value.is_list()) return take(value);
    if (value.texts().empty()) value.refuse("is an empty list");
    value.for_each_item(take);
  };
}

void add_profile_nodes(Profile& profile, const std::string& text) {
  if (text.find_first_of("*?") == text.npos) {
    profile.nodes.emplace_back(to_lower(text));
  } else if (text.find('[') == text.npos) {
    std::ranges::move(split(to_lower(text), ", "), std::back_inserter(profile.node_patterns));
  } else {
    throw Error("takes ranges or '*' in one entry, not both; make it a list");
  }
}

// The whole numbers of a text such as "Gen5 x16", and the rest with '#' in their place.
struct Figures {
  explicit Figures(std::string_view text) {
    constexpr int kLargest = 100'000;
    bool in_number = false;
    for (const char letter : to_lower(text)) {
      if (letter >= '0' && letter <= '9') {
        if (!in_number) {
          numbers.push_back(0);
          shape += '#';
        }
        numbers.back() = std::min(numbers.back() * 10 + letter - '0', kLargest);
      } else if (letter != ' ') {
        shape += letter;
      }
      in_number = letter >= '0' && letter <= '9';
    }
  }

  bool is(std::initializer_list<std::string_view> shapes) const {
    return std::ranges::find(shapes, shape) != shapes.end();
  }

  std::string shape;
  std::vector<int> numbers;
};

void read_pcie_demand(const Setting& value, Profile& profile) {
  const Figures given(value.text());
  if (!given.is({"gen#x#", "gen#", "x#"})) value.refuse("must be like Gen5 x16, Gen5 or x16");
  if (given.shape.starts_with("gen")) profile.pcie_generation = given.numbers.front();
  if (given.shape.ends_with("x#")) profile.pcie_width = given.numbers.back();
}

int read_watts(const Setting& value) {
  const Figures given(value.text());
  if (!given.is({"#", "#w", "#.#", "#.#w"})) value.refuse("must be in watts, such as 700W");
  return given.numbers.front();
}

void read_adapter_demand(const Setting& value, Profile& profile) {
  const Figures given(value.text());
  if (!given.is({"#", "#x#", "#x#gb/s", "#x#gbps", "#x#g"})) {
    value.refuse("must be a number, or one with a rate such as 8 x 400Gb/s");
  }
  profile.adapters = given.numbers.front();
  if (given.numbers.size() > 1) profile.adapter_gbps = given.numbers.back();
}

Demand read_demand(const ProfileKey& key, const Setting& value) {
  if (key.kind == DemandKind::size) return {.number = value.size()};
  if (key.kind == DemandKind::mode) return {.number = value.boolean() ? 1 : 0};
  if (key.kind == DemandKind::watts) return {.number = read_watts(value)};
  if (key.kind != DemandKind::version) return {.number = value.integer(0, UINT16_MAX)};
  Demand demand;
  one_or_more([&](auto& text) { demand.versions.emplace_back(one_line(text), key.form); })(value);
  return demand;
}

Profile read_profile(const Setting& section, std::size_t position) {
  Profile profile{.name = std::to_string(position + 1)};
  std::map<std::string_view, Setting::Reader> readers{
      {"name", [&](auto& value) { profile.name = one_line(value.text()); }},
      {"nodes", one_or_more([&](const std::string& text) { add_profile_nodes(profile, text); })},
      {"gpus", [&](auto& value) { profile.gpus = value.integer(0, UINT16_MAX); }},
      {"model", one_or_more([&](auto& text) { profile.models.push_back(one_line(text)); })},
      {"pcie", [&](auto& value) { read_pcie_demand(value, profile); }},
      {"adapters", [&](auto& value) { read_adapter_demand(value, profile); }},
  };
  for (const ProfileKey& key : profile_keys()) {
    readers[key.name] = [&](auto& value) { profile.demands[key.name] = read_demand(key, value); };
  }
  ConfigFaults faults;
  faults.attempt([&] { section.read(readers); });
  // A profile whose `nodes` was refused would apply to every node, and could drain the wrong ones.
  const bool may_have_lost_nodes = std::ranges::any_of(faults.list, [](const ConfigFault& fault) {
    return fault.own_key == "nodes" || fault.own_key.empty();
  });
  if (may_have_lost_nodes && profile.nodes.empty() && profile.node_patterns.empty()) {
    section.leave_out();
  }
  faults.throw_if_any();
  return profile;
}

}  // namespace

std::vector<Profile> read_profiles(const Setting& section) {
  std::vector<Profile> profiles;
  section.for_each_item(
      [&](const Setting& item) { profiles.push_back(read_profile(item, profiles.size())); });
  return profiles;
}

}  // namespace gpuinv
