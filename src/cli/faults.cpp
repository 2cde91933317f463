// `faults` and `clear`.

#include "cli/faults.h"

#include <nlohmann/json.hpp>

#include "base/find.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/command.h"
#include "health/verdict.h"
#include "inventory/codec.h"
#include "inventory/device_choice.h"
#include "inventory/fabric.h"
#include "inventory/queries.h"
#include "render/columns.h"
#include "render/faults.h"
#include "sources/kernel_log/logged_fault.h"
#include "sources/kernel_log/saved_log.h"
#include "sources/node_memory/marks.h"
#include "sources/survey.h"

namespace gpuinv {
namespace {

constexpr const char* kSubjectHelp =
    "Its position in the list, its id or the start of that, or its PCI address";

// A word may also name a card that has gone, or an NVSwitch. Throws Error.
Subject subject_named(const Inventory& inventory, const std::string& word) {
  try {
    const Device& device = inventory.devices[select_device(inventory.devices, word)];
    return {device.id, device.pci ? std::optional(device.pci->address) : std::nullopt};
  } catch (const Error&) {
    std::vector<Subject> others;
    others.reserve(inventory.vanished_devices.size() + inventory.faults.size());
    for (const CardIdentity& card : inventory.vanished_devices)
      others.push_back({card.id, card.pci_address});
    for (const Fault& fault : inventory.faults) others.push_back({fault.device, fault.pci_address});
    const auto address = parse_typed_address(word);
    for (const Subject& other : others) {
      if (address && other.pci_address == address) return {.pci_address = address};
      if (other.device == word) return {.device = word};
    }
    if (address && find_probe(inventory, kPciProbe) == nullptr)
      return {.pci_address = address};  // A saved log lists no devices.
    throw;
  }
}

Document document_in_log(const NodeText& node, const Path& file, const FaultSettings& settings) {
  const SavedLog log = parse_saved_log(node.text, current_time());
  Inventory inventory{.node = {.hostname = node.name.empty() ? input_name(file) : node.name},
                      .probes = {{.name = kKernelLogProbe, .detail = log.doubt}},
                      .faults = judge_faults(log.faults, log.last_boot)};
  for (Fault& fault : inventory.faults) fault.boot_id.reset();  // A saved log has no real boot ids.
  apply_fault_settings(settings, inventory);
  return make_document(std::move(inventory));
}

std::vector<Subject> subjects_of(const FaultQuery& query, const Inventory& inventory) {
  std::vector<Subject> subjects;
  subjects.reserve(query.devices.size());
  for (const std::string& word : query.devices) subjects.push_back(subject_named(inventory, word));
  return subjects;
}

bool is_too_old(const OptionalText& time, const FaultQuery& query, Time now) {
  const auto then = parse_time(time.value_or(""));
  return query.since && then && now - *then > *query.since;
}

std::vector<const Device*> passes_asked_for(const FaultQuery& query, const Inventory& inventory,
                                            Time now) {
  const std::vector<Subject> subjects = subjects_of(query, inventory);
  std::vector<const Device*> passed;
  for (const Device& device : inventory.devices) {
    const std::optional<LastTest>& test = device.last_test;
    if (test && test->result == TestVerdict::passed && !query.job && !query.serious &&
        !is_too_old(test->time, query, now) &&
        (subjects.empty() || find_by(subjects, &Subject::device, device.id) != nullptr))
      passed.push_back(&device);
  }
  return passed;
}

Json encode_passes(const std::vector<const Device*>& passed) {
  Json list = Json::array();
  for (const Device* device : passed)
    list.emplace_back(encode(*device->last_test))["device"] = device->id;
  return list;
}

// Why there may have been more than the list has.
std::vector<std::string> gaps_in(const Inventory& inventory, const FaultQuery& query) {
  std::vector<std::string> gaps;
  for (const ProbeName& name : {kKernelLogProbe, kHistoryProbe}) {
    const Probe* probe = find_probe(inventory, name);
    if (probe == nullptr) {
      if (!query.log) gaps.push_back(name.text + ": this scan did not read it");
    } else if (probe->status != ProbeStatus::ok || probe->detail) {
      gaps.push_back(name.text + ": " +
                     probe->detail.value_or(std::string(name_of(probe->status))));
    }
  }
  return gaps;
}

// One node's answer to a query, in each of the forms that may be printed.
struct FaultsOfNode {
  std::string hostname;
  std::vector<Fault> faults;
  std::vector<std::string> gaps;
  bool is_critical = false;
  std::string story;
  std::string passes;
  Json data;
};

FaultsOfNode answer_query(const FaultQuery& query, const Inventory& inventory, bool is_live) {
  const Time now = parse_time(inventory.collected_at).value_or(current_time());
  const std::vector<const Device*> passed = passes_asked_for(query, inventory, now);
  FaultsOfNode node{.hostname = one_line(inventory.node.hostname),
                    .faults = faults_asked_for(query, inventory, now),
                    .gaps = gaps_in(inventory, query),
                    .passes = render_passes(passed)};
  // A card can go, or its driver hang, without a word in the log.
  const Verdict verdict = verdict_on(inventory);
  node.is_critical = verdict.status == NodeStatus::critical;
  if (node.is_critical) node.story = wrap("The node is " + verdict.summary, 0) + '\n';
  node.story += render_faults(node.faults, is_live ? std::optional(now) : std::nullopt);
  node.data = {{"faults", encode_faults(node.faults)},
               {"passes", encode_passes(passed)},
               {"notes", node.gaps}};
  return node;
}

std::string count_faults(const std::string& whose, std::size_t faults, bool knows_all,
                         const FaultQuery& query) {
  const std::string count = faults > 0  ? count_of(faults, "fault")
                            : knows_all ? "no fault"
                                        : "no fault is known";
  return fmt::format("{}: {}{}\n", whose, count,
                     query.since ? " in the last " + format_duration(*query.since) : "");
}

std::string fault_headline(const std::string& whose, std::size_t faults,
                           const std::vector<std::string>& gaps, const FaultQuery& query) {
  std::string text = count_faults(whose, faults, gaps.empty(), query);
  for (const std::string& gap : gaps) text += wrap("This may not be all. " + gap, 0) + '\n';
  return text;
}

// Tells of the nodes that have a fault or are critical, and names those together that know too
// little.
int tell_faults_of_saved(Session& session, const FaultQuery& query, const SavedNodes& files,
                         const SavedNodes::Reader& reader) {
  auto all = files.map(reader, [&](const Document& document) -> std::optional<FaultsOfNode> {
    try {
      return answer_query(query, document.inventory, false);
    } catch (const Error&) {
      return std::nullopt;  // The DEVICE is another node's.
    }
  });
  std::map<std::string, std::vector<std::string_view>> nodes_with_gap;
  Json nodes = Json::array();
  std::string text;
  std::size_t faults = 0;
  int status = 0;
  for (auto& saved : all) {
    if (!saved.result) complain(saved.error);
    if (!saved.result) status = 1;
    if (!saved.result || !*saved.result) continue;
    FaultsOfNode& node = **saved.result;
    nodes.emplace_back(std::move(node.data))["hostname"] = node.hostname;
    for (const std::string& gap : node.gaps) nodes_with_gap[gap].push_back(node.hostname);
    faults += node.faults.size();
    if (query.brief) {
      text += render_faults_briefly(node.faults, node.hostname + ' ');
    } else if (!node.faults.empty() || (node.is_critical && !query.job)) {
      text += '\n' + count_faults(node.hostname, node.faults.size(), node.gaps.empty(), query) +
              node.story;
    }
  }
  if (nodes.empty() && status == 0) throw Error("no node has {}", join(query.devices, " and "));
  std::vector<std::string> gaps;
  gaps.reserve(nodes_with_gap.size());
  for (const auto& [gap, names] : nodes_with_gap) gaps.push_back(fold_hostlist(names) + ": " + gap);
  const std::string headline = fault_headline(count_of(nodes.size(), "node"), faults, gaps, query);
  if (session.print_as_data({{"nodes", std::move(nodes)}})) return status;
  if (query.brief) std::ranges::for_each(gaps, complain);
  session.print(query.brief ? text : headline + text);
  return status;
}

int tell_faults(Session& session, const FaultQuery& query) {
  if (query.log && !session.is_live())
    throw UsageError("--log goes with neither --from nor --replay");
  session.hurry();
  FaultSettings& settings = session.config().faults;
  settings.share_processes = true;  // This stays on the node.
  const auto read_log = [&](const NodeText& node, const Path& file) {
    return document_in_log(node, file, settings);
  };
  const SavedNodes::Reader reader = query.log ? SavedNodes::Reader(read_log) : session.reader();
  const SavedNodes files(query.log ? std::vector{*query.log} : session.options().from);
  if (files.are_many()) return tell_faults_of_saved(session, query, files, reader);
  const bool is_saved = query.log || !session.options().from.empty();
  const Inventory inventory =
      (is_saved ? files.only(reader) : session.fresh_document(need::kHealth)).inventory;
  const auto [hostname, faults, gaps, is_critical, story, passes, data] =
      answer_query(query, inventory, session.is_live());
  if (session.print_as_data(data)) return 0;
  if (query.brief) std::ranges::for_each(gaps, complain);
  session.print(query.brief
                    ? render_faults_briefly(faults)
                    : fault_headline(hostname, faults.size(), gaps, query) + story + passes);
  return 0;
}

Subject subject_to_clear(const Inventory& inventory, const std::string& word) {
  for (const Adapter& adapter : all_adapters(inventory)) {
    if (!is_named_by(adapter, word)) continue;
    // An adapter's faults are stored by address, and the address also covers the card's other port.
    // So it is named only if there are faults to clear.
    const bool has_faults = std::ranges::any_of(inventory.faults, [&](const Fault& fault) {
      return fault.active && adapter.pci && fault.pci_address == adapter.pci->address;
    });
    return {adapter.id, has_faults ? std::optional(adapter.pci->address) : std::nullopt};
  }
  return subject_named(inventory, word);
}

// The adapters' findings that rested on the node's memory, and so have ended with the mark.
std::string adapters_cleared(const Inventory& before, const Inventory& after) {
  std::string text;
  for (const Finding& finding : before.findings) {
    const bool stays = std::ranges::any_of(after.findings, [&](const Finding& other) {
      return other.code == finding.code && other.adapter == finding.adapter;
    });
    if (finding.adapter && !stays) text += one_line(finding.message) + '\n';
  }
  return text;
}

int clear_faults(Session& session, const OptionalText& word) {
  constexpr Needs kNeeds = need::kHealth | need::kAdapters;
  if (!session.is_live()) throw UsageError("clear works on this node, and not on a file");
  session.hurry();
  const Inventory inventory = session.fresh_document(kNeeds).inventory;
  const Subject subject = word ? subject_to_clear(inventory, *word) : Subject{};
  try {
    const MemoryFolders folders{session.options().sysroot, session.state_dir(), session.run_dir()};
    if (const auto why = record_clear(folders, session.capture(need::kHealth), inventory, subject))
      complain("this holds only until the next reboot: " + *why);
  } catch (const FileError& error) {
    throw Error("{}{}", error.what(), error.error_number() == EACCES ? "; run this as root" : "");
  }
  const Mark mark{.device = subject.device, .pci_address = subject.pci_address};
  std::vector<Fault> ended = inventory.faults;
  std::erase_if(ended, [&](const Fault& fault) {
    return !fault.active || fault.severity == Severity::info ||
           !is_about(mark, fault.device, fault.pci_address);
  });
  std::string text = render_faults_briefly(ended);
  for (const CardIdentity& card : inventory.vanished_devices) {
    if (subject.covers(card.id, card.pci_address)) text += one_line(describe(card)) + '\n';
  }
  if (std::ranges::any_of(inventory.findings, [](auto& one) { return one.adapter.has_value(); }))
    text += adapters_cleared(inventory, session.rescan(kNeeds, session.config().timeout));
  session.print(text.empty()
                    ? "Nothing to clear. What the driver itself reports stays until it is mended.\n"
                    : "Cleared:\n" + text);
  return 0;
}

}  // namespace

std::vector<Fault> faults_asked_for(const FaultQuery& query, const Inventory& inventory, Time now) {
  const std::vector<Subject> subjects = subjects_of(query, inventory);
  std::vector<Fault> faults = inventory.faults;
  std::erase_if(faults, [&](const Fault& fault) {
    // An inventory of release 0.2.0 has passes among its faults.
    if (fault.kind == FaultKind::test && fault.severity == Severity::info) return true;
    const auto is_struck = [&](const Subject& subject) {
      // A fatal fault of any NVSwitch strikes every GPU.
      return subject.covers(fault.device, fault.pci_address) ||
             (subject.device && fault.kind == FaultKind::sxid &&
              fault.severity == Severity::critical);
    };
    return (!subjects.empty() && std::ranges::none_of(subjects, is_struck)) ||
           is_too_old(fault.last_time, query, now) ||
           (query.job && (!fault.process || fault.process->job != query.job)) ||
           (query.serious && (fault.severity == Severity::info || fault.blame == Blame::job));
  });
  return faults;
}

Action declare_faults(CLI::App& command) {
  const auto query = std::make_shared<FaultQuery>();
  command.add_option("DEVICE", query->devices, kSubjectHelp);
  add_value(command, "--since", "DURATION", query->since, as_time_span,
            "Only what was logged in this time");
  add_value(command, "--job", "ID", query->job, "Only what struck this job, HTCondor slot or pod");
  command.add_flag("--serious", query->serious, "Leave out notices and the faults of jobs");
  command.add_flag("--brief", query->brief, "One line a fault");
  add_value(command, "--log", "FILE", query->log,
            "Read saved kernel logs, or - for standard input, and ask no hardware");
  return [query](Session& session) { return tell_faults(session, *query); };
}

Action declare_clear(CLI::App& command) {
  const auto word = std::make_shared<OptionalText>();
  CLI::Option* device = command.add_option("DEVICE", *word, kSubjectHelp);
  const CLI::Option* all =
      command.add_flag("--all")->description("Every device, and the node itself")->excludes(device);
  return [word, all](Session& session) {
    if (!*word && !*all) throw UsageError("clear needs a DEVICE or --all");
    return clear_faults(session, *word);
  };
}

}  // namespace gpuinv
