#include "gpu_test/accept/acceptance.h"

#include "base/find.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "gpu_test/conclusion.h"
#include "health/health.h"
#include "health/offer.h"
#include "health/policy.h"
#include "health/profiles.h"
#include "inventory/queries.h"
#include "inventory/vendors.h"
#include "sources/node_memory/source.h"

namespace gpuinv {
namespace {

NodeStatus worst_finding(const std::vector<Finding>& findings, const auto& counts) {
  Severity worst = Severity::info;
  for (const Finding& finding : findings) {
    if (counts(finding)) worst = std::max(worst, finding.severity);
  }
  if (worst == Severity::info) return NodeStatus::ok;
  return worst == Severity::warning ? NodeStatus::warning : NodeStatus::critical;
}

Finding& object_to(Candidate& node, const FindingKind& kind, const Device* gpu, std::string text) {
  return Findings{node.inventory.findings}.add(kind, gpu, std::move(text));
}

// A file may name its node in full, or by a host name that is not the one in the list.
std::string listed_name(const std::string& hostname, const std::string& file,
                        const std::map<std::string, std::string>& by_lower_case) {
  for (const std::string& name :
       {hostname, hostname.substr(0, hostname.find('.')), file.substr(0, file.find('.'))}) {
    if (const auto found = by_lower_case.find(to_lower(name)); found != by_lower_case.end())
      return found->second;
  }
  return hostname;
}

// Every result in the folder counts, since a quick pass says nothing of a failed burn-in.
void take_run(const TestRun& run, Candidate& node) {
  std::vector<Device>& gpus = node.inventory.devices;
  for (const DeviceOutcome& part : run.devices) {
    Device* gpu = find_by(gpus, &Device::id, part.device);
    if (gpu == nullptr && part.status == TestStatus::skipped) continue;
    if (gpu == nullptr) {
      gpu = &gpus.emplace_back(Device{.id = part.device, .name = part.name, .serial = part.serial});
      if (part.pci_address) gpu->pci = Pci{*part.pci_address};
    }
    if (const OptionalText why = why_not_tested(run, gpu->id, node.units[gpu->id]))
      node.why_untested[gpu->id] = *why;
    if (part.status == TestStatus::skipped || part.status == TestStatus::unknown) continue;
    const std::string detail = part.detail.value_or("");
    if (part.status == TestStatus::warning) object_to(node, kTestWarned, gpu, detail);
    if (part.status == TestStatus::critical)
      object_to(node, kTestFailed, gpu, detail).advice.reset();
    if (gpu->last_test && gpu->last_test->time > run.started_at) continue;
    gpu->last_test = {.time = run.started_at};
    if (part.status == TestStatus::critical) gpu->last_test->result = TestVerdict::failed;
    keep_speeds(part, *gpu->last_test);
  }
}

Candidate gather(const std::string& name, const std::vector<Delivery*>& deliveries) {
  Candidate node;
  std::vector<std::string> inventories;
  for (Delivery* delivery : deliveries) {
    if (!delivery->candidate) continue;
    if (inventories.empty()) node = std::move(*delivery->candidate);
    inventories.push_back(delivery->file);
  }
  node.inventory.node.hostname = name;
  // New machines may all have one name, and none may hide behind another.
  if (inventories.size() > 1)
    node.gaps.push_back("several inventories have this name: " + join(inventories, ", "));
  bool has_run = false;
  for (const Delivery* delivery : deliveries) {
    if (delivery->run) take_run(*delivery->run, node);
    if (!delivery->error.empty()) node.gaps.push_back(delivery->error);
    has_run = has_run || delivery->run;
  }
  if (deliveries.empty()) node.gaps.emplace_back("it delivered no file");
  if (inventories.empty() && has_run) node.gaps.emplace_back("it delivered no inventory");
  for (const Device& gpu : node.inventory.devices) {
    if (!gpu.last_test && gpu.type == DeviceType::gpu)
      node.why_untested.try_emplace(gpu.id, "there is no result of `gpuinv test`");
  }
  return node;
}

// Returns false if no GPU had enough peers.
bool compare_speeds(std::vector<Candidate>& nodes, Peers& peers) {
  std::vector<TestedGpu> tested;
  std::vector<const Device*> gpus;
  for (int at = 0; at < std::ssize(nodes); ++at) {
    nodes[at].peer_number = at;
    for (const Device& gpu : nodes[at].inventory.devices) {
      if (!gpu.last_test || gpu.last_test->result == TestVerdict::failed) continue;
      tested.push_back({at, &*gpu.last_test});
      gpus.push_back(&gpu);
    }
  }
  peers = Peers(tested);
  const auto has_peers = [&](const TestedGpu& gpu) {
    return std::ranges::any_of(kSteadySpeeds,
                               [&](auto name) { return peers.median(gpu, name).has_value(); });
  };
  std::set<OptionalText> compared_models;
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    if (has_peers(tested[at])) compared_models.insert(gpus[at]->name);
  }
  for (std::size_t at = 0; at < gpus.size(); ++at) {
    Candidate& node = nodes[tested[at].node];
    if (const auto lags = slower_than_peers(tested[at], peers); !lags.empty())
      object_to(node, kSlowerThanPeers, gpus[at], describe(lags));
    // Or a card could pass by being slowed down in a way that excuses it.
    if (has_peers(tested[at]) || !compared_models.contains(gpus[at]->name)) continue;
    object_to(
        node, kNotCompared, gpus[at],
        tested[at].test->conditions
            ? "its clocks, power limit, ECC mode or gpuinv are not those of its model's other GPUs"
            : "a setting, its power limit or sharing held it back, so its speeds say nothing");
  }
  return !compared_models.empty();
}

void compare_traits(std::vector<Candidate>& nodes) {
  std::vector<NodeTraits> traits;
  traits.reserve(nodes.size());
  for (Candidate& node : nodes) traits.push_back(std::move(node.traits));
  for (auto node = nodes.begin(); const auto& differences : find_differences(traits)) {
    for (const Difference& one : differences) {
      object_to(*node, kDiffersFromPeers, nullptr,
                fmt::format("{} is {}, but {} on {} of {} like nodes", name_of(one.property),
                            one.value, one.usual, one.agreeing, one.peers));
    }
    ++node;
  }
}

std::string acceptance_summary(const Acceptance& all) {
  std::map<NodeStatus, std::vector<std::string_view>> names;
  for (const Candidate& node : all.nodes) names[node.status()].push_back(node.name());
  std::string text = fmt::format("{}: {} of {} passed", to_upper(name_of(all.status)),
                                 names[NodeStatus::ok].size(), count_of(all.nodes.size(), "node"));
  for (const auto status : {NodeStatus::critical, NodeStatus::unknown, NodeStatus::warning}) {
    if (!names[status].empty())
      text += fmt::format("; {}: {}", name_of(status), fold_hostlist(names[status]));
  }
  return one_line(text);
}

}  // namespace

NodeStatus Candidate::status() const {
  return worse_of(worst_finding(inventory.findings, [](auto&) { return true; }),
                  gaps.empty() && why_untested.empty() ? NodeStatus::ok : NodeStatus::unknown);
}

NodeStatus Candidate::status_of(const Device& gpu) const {
  return worse_of(
      worst_finding(inventory.findings, [&](auto& one) { return one.device == gpu.id; }),
      why_untested.contains(gpu.id) ? NodeStatus::unknown : NodeStatus::ok);
}

Candidate candidate_of(const Inventory& inventory, std::span<const Profile> profiles) {
  Candidate node{.inventory = {.node = inventory.node,
                               .findings = inventory.findings,
                               .ignored_findings = inventory.ignored_findings}};
  if (const Verdict verdict = verdict_on(inventory); verdict.status == NodeStatus::unknown)
    node.gaps.push_back(verdict.problem.value_or(verdict.summary));
  const Dmi& dmi = inventory.node.dmi;
  node.traits.product = {dmi.vendor, dmi.product};
  node.traits.add(ComparedProperty::bios, dmi.bios_version);
  node.traits.add(ComparedProperty::kernel, inventory.node.kernel);
  node.traits.add(ComparedProperty::gpu_count, std::to_string(count_compute_gpus(inventory)));
  Profile new_card{.demands = {{"lifetime_errors", {}}, {"remapped_rows", {}}}};
  for (const Profile& profile : profiles_for(profiles, inventory.node.hostname)) {
    for (const auto& [key, demand] : profile.demands) new_card.demands.erase(key);
  }
  for (const Device& gpu : inventory.devices) {
    if (gpu.type == DeviceType::cpu || is_exempt(gpu) || is_integrated_beside_cards(inventory, gpu))
      continue;
    node.units[gpu.id] = units_of(gpu).size();
    node.traits.add_gpu(gpu, driver_version_of(inventory.software, gpu));
    node.inventory.devices.push_back({.id = gpu.id,
                                      .type = gpu.type,
                                      .name = gpu.name,
                                      .serial = gpu.serial,
                                      .pci = gpu.pci,
                                      .last_test = gpu.last_test});
    if (const auto wear = gpu_mismatches(inventory, gpu, new_card); !wear.empty())
      object_to(node, kNotNew, &gpu, join(wear, "; "));
  }
  return node;
}

Acceptance judge_deliveries(std::vector<Delivery> deliveries, const AcceptanceTerms& terms) {
  std::map<std::string, std::string> listed;
  std::map<std::string, std::vector<Delivery*>> by_node;
  for (const std::string& name : terms.nodes) by_node[listed[to_lower(name)] = name];
  std::set<std::string> judged(terms.nodes.begin(), terms.nodes.end());
  for (Delivery& one : deliveries) {
    const std::string own = one.candidate ? one.candidate->name()
                            : one.run     ? one.run->hostname
                                          : one.file;
    const std::string name = listed_name(own, one.file, listed);
    // A file that cannot be read may be any node's.
    if (terms.nodes.empty() || !one.error.empty()) judged.insert(name);
    if (!terms.never_ran.contains(name)) by_node[name].push_back(&one);  // Else it is an old one.
  }
  Acceptance all;
  for (const auto& [name, own] : by_node) {
    Candidate& node = all.nodes.emplace_back(gather(name, own));
    if (terms.never_ran.contains(name)) node.gaps = {"it never ran: " + terms.never_ran.at(name)};
  }
  const bool has_compared = compare_speeds(all.nodes, all.peers);
  compare_traits(all.nodes);
  std::erase_if(all.nodes, [&](const Candidate& node) { return !judged.contains(node.name()); });
  std::ranges::sort(all.nodes, HostOrder(), &Candidate::name);
  for (Candidate& node : all.nodes) {
    set_aside_ignored(node.inventory, {.ignore = terms.ignore});
    all.status = worse_of(all.status, node.status());
  }
  all.summary = acceptance_summary(all);
  if (!has_compared) all.summary += "; no speeds were compared, which takes four like nodes";
  return all;
}

}  // namespace gpuinv
