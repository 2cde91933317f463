#include "fuzz/targets.h"

#include <fstream>
#include <set>

#include "base/cpu_list.h"
#include "base/hostlist.h"
#include "fuzz/arbitrary.h"
#include "fuzz/sysroot.h"
#include "health/verdict.h"
#include "inventory/diff.h"
#include "inventory/document.h"
#include "render/best.h"
#include "render/condor/discovery.h"
#include "render/faults.h"
#include "render/labels.h"
#include "render/show/show.h"
#include "render/slurm/reason.h"
#include "render/status.h"
#include "render/table.h"
#include "render/topology.h"
#include "scan/anonymize.h"
#include "scan/asker.h"
#include "scan/capture_file.h"
#include "slurm/report.h"
#include "sources/amd/gpu_metrics.h"
#include "sources/amd/source.h"
#include "sources/dumps/dump.h"
#include "sources/dumps/node_texts.h"
#include "sources/host/source.h"
#include "sources/kernel_log/kernel_log.h"
#include "sources/kernel_log/logged_fault.h"
#include "sources/kernel_log/saved_log.h"
#include "sources/node_memory/recall.h"
#include "sources/nvidia/source.h"
#include "sources/opencl/queries.h"
#include "sources/opencl/source.h"
#include "sources/pci/source.h"
#include "sources/rdma/source.h"
#include "sources/registry.h"
#include "sources/survey.h"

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
  for (const std::string& fault : find_faults(*document.json, 1)) require(false, fault);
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
  for (const auto& field : parse_vpd(input))
    require(field.second == one_line(field.second), "a text of the VPD is one line");
  const Path& root = sysroot().holding(input);
  require_valid(survey_soundly(
      {.report_id = "1",
       .collected_at = "1",
       .hostname = "a",
       .answers = {answer_of(kHostProbe, probe_host, root), answer_of(kPciProbe, probe_pci, root),
                   answer_of(kKfdProbe, probe_kfd, root),
                   answer_of(kRdmaProbe, probe_rdma, root)}}));
}

// As it is, and under a header of each version that fits its size.
void gpu_metrics(std::string_view input) {
  GpuMetrics earlier;
  const auto require_sound = [&](std::string_view bytes) {
    const GpuMetrics now = parse_gpu_metrics(bytes);
    Device device{.id = "a"};
    take_gpu_metrics(std::exchange(earlier, now), now, device);
    require_valid(make_document(
        {.report_id = "1", .collected_at = "1", .node = {.hostname = "a"}, .devices = {device}}));
  };
  require_sound(input);
  char minor = 3;
  for (const int size : {120, 288, 360, 1664, 2208, 3872, static_cast<int>(input.size())}) {
    std::string table{static_cast<char>(size), static_cast<char>(size >> 8), 1, minor++};
    table += input.substr(std::min(input.size(), table.size()));
    table.resize(size);
    require_sound(table);
  }
}

void kernel_log(std::string_view input) {
  const auto require_sound = [](const LoggedFaults& logged) {
    require(logged.size() <= 500, "faults are bounded");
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

void dump(std::string_view input) {
  may_refuse([&] {
    const auto nodes = node_texts_in(std::string(input));
    for (const NodeText& node : std::span(nodes).first(std::min<std::size_t>(nodes.size(), 4))) {
      const auto capture = capture_of_dump(node.text, "a");
      if (!capture) continue;
      const Document document = survey_soundly(*capture);
      require_valid(document);
      render_every_way(document);
    }
  });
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

void host_list(std::string_view input) {
  const auto words = split(input, ",[] \t");
  const std::set<std::string> names(words.begin(), words.end());
  may_refuse([&] {
    const auto unfolded = Hostlist(fold_hostlist({names.begin(), names.end()})).names();
    require(std::set(unfolded.begin(), unfolded.end()) == names, "host lists read back");
  });
  may_refuse([&] {
    const Hostlist list(input);
    if (list.size() > 1000) return;
    require(list.names().size() == list.size(), "a host list knows its size");
    for (const std::string& name : list.names()) require(list.contains(name), "and its names");
  });
}

// slurm.conf, gres.conf and scontrol's answer, with a form feed between them.
void slurm_files(std::string_view input) {
  static const Inventory kH100 =
      read_document(GPUINV_SOURCE_DIR "/schema/examples/h100.json").inventory;
  std::string text(input);
  for (auto at = text.find(".."); at != text.npos; at = text.find("..", at)) text[at] = '_';
  // So that Include stays within the folder, only a device's file starts with a slash.
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool in_word = at > 0 && std::isalnum(static_cast<unsigned char>(text[at - 1])) != 0;
    if (text[at] == '/' && !in_word && text.compare(at, 11, "/dev/nvidia") != 0) text[at] = '_';
  }
  std::vector<std::string> parts = split(text, "\f");
  parts.resize(3);
  const Path folder = sysroot().input().parent_path();
  std::ofstream(folder / "slurm.conf") << parts[0];
  std::ofstream(folder / "gres.conf") << parts[1];
  may_refuse([&] {
    const slurm::Site site = slurm::read_site(folder / "slurm.conf");
    const auto controller = slurm::parse_node_states(parts[2]);
    const SlurmSettings settings;
    const std::vector nodes{slurm::check_node(kH100, {site, settings, &controller, {}, "gpu001"})};
    const auto remarks = slurm::gather_remarks(site, nodes);
    require(std::ranges::count(slurm::print_remarks(remarks), '\n') == std::ssize(remarks),
            "a problem is one line");
    print_json({slurm::encode_remarks(remarks), slurm::encode_records(nodes)});
  });
}

void condor_flags(std::string_view input) {
  static const Document kH100 = read_document(GPUINV_SOURCE_DIR "/schema/examples/h100.json");
  may_refuse([&] { discover_for_condor(kH100.inventory, parse_condor_flags(split(input, " "))); });
}

void config(std::string_view input) {
  sysroot().holding(input);
  may_refuse([&] { load_node_config(sysroot().input(), ConfigUser::all); });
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
  const auto add = [&]<class Report>(const ProbeName& name, const Report&) {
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
    {"dump", dump},
    {"sysfs", sysfs},
    {"kernel_log", kernel_log},
    {"units", units},
    {"host_list", host_list},
    {"slurm_files", slurm_files},
    {"condor_flags", condor_flags},
    {"config", config},
    {"opencl_bytes", opencl_bytes},
    {"report", report},
    {"inventory", inventory},
    {"any_inventory", any_inventory},
    {"any_capture", any_capture},
    {"gpu_metrics", gpu_metrics},
#ifdef GPUINV_COLLECTOR
    {"ingest", ingest},
#endif
};

}  // namespace

std::span<const Target> targets() { return kTargets; }

}  // namespace gpuinv::fuzz
