#include "fuzz/targets.h"

#include <set>

#include "base/cpu_list.h"
#include "fuzz/arbitrary.h"
#include "fuzz/sysroot.h"
#include "health/verdict.h"
#include "inventory/diff.h"
#include "inventory/validate.h"
#include "render/best.h"
#include "render/condor/discovery.h"
#include "render/faults.h"
#include "render/gfd.h"
#include "render/show/show.h"
#include "render/slurm/hostlist.h"
#include "render/slurm/reason.h"
#include "render/status.h"
#include "render/table.h"
#include "render/topology.h"
#include "scan/anonymize.h"
#include "scan/asker.h"
#include "scan/capture_file.h"
#include "sources/amd/source.h"
#include "sources/history/recall.h"
#include "sources/history/standing.h"
#include "sources/host/source.h"
#include "sources/kernel_log/kernel_log.h"
#include "sources/kernel_log/saved_log.h"
#include "sources/nvidia/source.h"
#include "sources/opencl/source.h"
#include "sources/opencl/values.h"
#include "sources/pci/source.h"
#include "sources/registry.h"
#include "survey/survey.h"

namespace gpuinv::fuzz {
namespace {

void require(bool holds, const std::string& promise) {
  if (!holds) throw std::logic_error("broken: " + promise);
}

void may_refuse(const auto& action) {
  try {
    action();
  } catch (const Error&) {
    return;
  }
}

void require_valid(const Document& document) {
  for (const SchemaFault& fault : find_faults(*document.json, 1)) require(false, to_string(fault));
}

void render_every_way(const Document& document) {
  const Inventory& inventory = document.inventory;
  for (const Format& format : formats()) may_refuse([&] { format.render(document, {}); });
  may_refuse([&] { render_gfd(inventory, MigStrategy::mixed); });
  may_refuse([&] { discover_for_condor(inventory, {.extra = true, .dynamic = true}); });
  std::string for_people = render_table(inventory, TypeFilter::all, false) +
                           render_show(inventory, std::nullopt) + render_topology(inventory) +
                           render_status(inventory) + render_faults(inventory.faults, Time()) +
                           drain_reason(inventory).value_or("");
  for (const Device& device : inventory.devices) {
    for_people += render_best(inventory, {&device, nullptr});
  }
  require(for_people.find_first_of("\x1b\r\a") == std::string::npos, "no control characters");
  require(verdict_on(inventory).summary.find('\n') == std::string::npos, "one line");
  diff(inventory, filter_by_type(document, TypeFilter::platform_default).inventory);
}

Document survey_soundly(const Capture& capture) {
  Document document = survey(capture, {}, {});
  std::set<std::string> ids;
  for (const Device& device : document.inventory.devices) {
    require(ids.insert(device.id).second, "ids are unique");
  }
  return document;
}

const Sysroot& sysroot() {
  static const Sysroot kShared;
  return kShared;
}

template <class Report>
Answer answer_of(const ProbeName& name, void (*probe)(Progress<Report>&, const ProbeContext&),
                 const Path& root) {
  Progress<Report> progress;
  probe(progress, {.sysroot = root});
  return {{.name = name}, progress.report};
}

void sysfs(std::string_view input) {
  const Path& root = sysroot().holding(input);
  require_valid(survey_soundly(
      {.report_id = "1",
       .collected_at = "1",
       .hostname = "a",
       .answers = {answer_of(kHostProbe, probe_host, root), answer_of(kPciProbe, probe_pci, root),
                   answer_of(kKfdProbe, probe_kfd, root)}}));
}

void kernel_log(std::string_view input) {
  const auto require_sound = [](const LoggedFaults& logged) {
    require(logged.size() <= 100, "faults are bounded");
    const Document document = make_document({.report_id = "1",
                                             .collected_at = "1",
                                             .node = {.hostname = "a"},
                                             .faults = judge_faults(logged, {})});
    require_valid(document);
    const std::string text =
        render_faults(document.inventory.faults, Time()) + document.json->dump();
    require(text.find_first_of("\x1b\r\a") == std::string::npos, "no control characters");
  };
  may_refuse([&] { require_sound(parse_saved_log(input, Time(std::chrono::days(20000))).faults); });
  LogPosition position;
  LoggedFaults faults;
  read_log(sysroot().holding(input), position, faults);
  require_sound(faults);
}

void units(std::string_view input) {
  may_refuse([&] {
    const Duration duration = parse_duration(input);
    require(parse_duration(format_duration(duration)) == duration, "durations read back");
  });
  may_refuse([&] { require(parse_size(input) >= 0, "no negative size"); });
  parse_time(std::string(input));
  const auto cpus = parse_cpu_list(input);
  require(parse_cpu_list(format_cpu_list(cpus)) == cpus, "CPU lists read back");
  if (const auto address = parse_pci_address(input)) {
    require(parse_pci_address(to_string(*address)) == address, "addresses read back");
  }
  require(valid_utf8(one_line(input)) == one_line(input), "one_line gives UTF-8");
}

// As Slurm reads "gpu[08-11,20],login": a range is padded to the width of its lower bound.
std::set<std::string> unfold(const std::string& list) {
  std::set<std::string> names;
  for (std::size_t start = 0; start < list.size();) {
    const auto stop = std::min(list.find_first_of(",[", start), list.size());
    const std::string prefix = list.substr(start, stop - start);
    start = stop + 1;
    if (list[stop] != '[') {
      names.insert(prefix);
      continue;
    }
    const auto close = list.find(']', stop);
    for (const std::string& range : split(list.substr(start, close - start), ",")) {
      const auto ends = split(range, "-");
      for (auto number = std::stol(ends.front()); number <= std::stol(ends.back()); ++number) {
        names.insert(fmt::format("{}{:0{}}", prefix, number, ends.front().size()));
      }
    }
    start = close + 2;
  }
  return names;
}

void host_list(std::string_view input) {
  const auto words = split(input, ",[] ");
  const std::set<std::string> names(words.begin(), words.end());
  require(unfold(fold_hostlist({names.begin(), names.end()})) == names, "host lists read back");
}

void condor_flags(std::string_view input) {
  static const Document kH100 = read_document(GPUINV_SOURCE_DIR "/schema/examples/h100.json");
  may_refuse([&] { discover_for_condor(kH100.inventory, parse_condor_flags(split(input, " "))); });
}

void config(std::string_view input) {
  sysroot().holding(input);
  may_refuse([&] { load_node_config(sysroot().input()); });
}

void opencl_bytes(std::string_view input) {
  for (const OpenClGroup& group : opencl_property_groups()) {
    for (const OpenClProperty& row : group.properties) {
      encode(decode_opencl_bytes(row.shape, row.names, input)).dump();  // Throws unless UTF-8.
    }
  }
}

void report(std::string_view input) {
  may_refuse([&] { decode_answer(parse_json(input), nvml_source()); });
  may_refuse([&] {
    render_every_way(survey_soundly(anonymize(parse_capture(input, all_sources()), all_sources())));
  });
}

void inventory(std::string_view input) {
  may_refuse([&] { render_every_way(parse_document(input)); });
}

void any_inventory(std::string_view input) {
  const Document written = make_document(Arbitrary(input).make<Inventory>());
  const Document read = parse_document(print_json(*written.json));
  require(encode(read.inventory) == *written.json, "inventories read back");
  require(diff(written.inventory, read.inventory).empty(), "nothing differs from itself");
  render_every_way(read);
  render_every_way(under_policy(read, {.expect_gpus = 2, .ignore = {"device_lost"}}));
}

void any_capture(std::string_view input) {
  Arbitrary arbitrary(input);
  Capture capture{.report_id = "1", .collected_at = "1", .hostname = "a"};
  const auto add = [&]<class Report>(const ProbeName& name, Report) {
    Probe probe = arbitrary.make<Probe>();
    probe.name = name;
    capture.answers.push_back({probe, arbitrary.make<Report>()});
  };
  add(kHostProbe, HostReport{});
  add(kPciProbe, PciReport{});
  add(kKfdProbe, KfdReport{});
  add(kNvmlProbe, NvmlReport{});
  add(kCudaProbe, CudaReport{});
  add(kOpenClProbe, OpenClReport{});
  add(kKernelLogProbe, KernelLogReport{});
  add(kHistoryProbe, HistoryReport{});
  may_refuse([&] {
    const Document replayed =
        survey_soundly(parse_capture(print_capture(capture, all_sources()), all_sources()));
    require(*replayed.json == *survey(capture, {}, {}).json, "captures read back");
    render_every_way(replayed);
  });
}

constexpr Target kTargets[] = {
    {"sysfs", sysfs},
    {"kernel_log", kernel_log},
    {"units", units},
    {"host_list", host_list},
    {"condor_flags", condor_flags},
    {"config", config},
    {"opencl_bytes", opencl_bytes},
    {"report", report},
    {"inventory", inventory},
    {"any_inventory", any_inventory},
    {"any_capture", any_capture},
#ifdef GPUINV_COLLECTOR
    {"ingest", ingest},
#endif
};

}  // namespace

std::span<const Target> targets() { return kTargets; }

}  // namespace gpuinv::fuzz
