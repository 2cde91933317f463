#include <algorithm>
#include <regex>

#include "base/text.h"
#include "config/keys.h"
#include "inventory/profile.h"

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

// The numbers in the pattern's two groups. Case and the number of spaces do not count.
std::pair<std::optional<int>, std::optional<int>> read_figures(const Setting& value,
                                                               const char* pattern,
                                                               std::string_view refusal) {
  const std::string text = join(split(to_lower(value.text()), " "), " ");
  std::smatch match;
  if (text.empty() || !std::regex_match(text, match, std::regex(pattern))) value.refuse(refusal);
  return {parse_number<int>(match.str(1)), parse_number<int>(match.str(2))};
}

void read_pcie_demand(const Setting& value, Profile& profile) {
  std::tie(profile.pcie_generation, profile.pcie_width) = read_figures(
      value, R"((?:gen ?(\d{1,9}))? ?(?:x ?(\d{1,9}))?)", "must be like Gen5 x16, Gen5 or x16");
}

int read_watts(const Setting& value) {
  return *read_figures(value, R"((\d{1,9})(\.\d{1,20})? ?w?)", "must be in watts, such as 700W")
              .first;
}

void read_adapter_demand(const Setting& value, Profile& profile) {
  std::tie(profile.adapters, profile.adapter_gbps) =
      read_figures(value, R"((\d{1,9})(?: ?x ?(\d{1,9}) ?(?:gb/s|gbps|g)?)?)",
                   "must be a number, or one with a rate such as 8 x 400Gb/s");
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
