#include "cli/session.h"

#include <unistd.h>

#include "base/find.h"
#include "base/process.h"
#include "base/text.h"
#include "health/offer.h"
#include "inventory/queries.h"
#include "render/yaml.h"
#include "scan/capture_file.h"
#include "sources/dumps/dump.h"
#include "sources/host/kernel.h"
#include "sources/registry.h"
#include "sources/survey.h"

namespace gpuinv {
namespace {

// Of the configuration, only `faults` holds for a dump: the rest describes the node that reads it.
Document document_in(const NodeText& node, const Path& file, const FaultSettings& faults,
                     const Policy& policy) {
  const std::string_view text = trim(node.text);
  if (!is_json_object(text)) {
    if (const auto dump = capture_of_dump(node.text, node_name_of(node, file)))
      return survey(*dump, {.faults = faults}, policy);
    if (!text.empty() && !text.starts_with('[')) {
      throw Error("not an inventory, nor the output of `nvidia-smi -q`, nor a bug report: {}",
                  one_line(text.substr(0, text.find_first_of("\r\n")).substr(0, 100)));
    }
  }
  return under_policy(parse_document(node.text), policy);
}

// The wall clock may have been set back since, so the kernel's must agree where it is known.
bool is_young(const Inventory& inventory, Duration max_age, const Path& sysroot) {
  const auto within_limit = [&](Duration age) { return age >= Duration{} && age <= max_age; };
  const auto collected = parse_time(inventory.collected_at);
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  if (!collected || !within_limit(now - *collected)) return false;
  const Node& node = inventory.node;
  if (!node.boot_id || !node.uptime_ms) return true;
  const auto uptime_ms = read_uptime_ms(sysroot);
  return read_boot_id(sysroot) == node.boot_id && uptime_ms &&
         within_limit(Duration(*uptime_ms - *node.uptime_ms));
}

// A probe that was skipped, for a pause or a sleeping GPU, may well answer now.
bool has_asked(const Inventory& inventory, const ScanOptions& scan) {
  const ProbeContext& context = scan.context;
  if (context.wake && find_by(inventory.devices, &Device::presence, Presence::asleep) != nullptr)
    return false;
  const Needs needs = scan.quick ? context.needs.without(need::kCostly) : context.needs;
  return std::ranges::all_of(all_sources(), [&](const Source& source) {
    const Probe* probe = find_probe(inventory, source.name);
    return !source.is_needed(needs) || (probe != nullptr && probe->status != ProbeStatus::skipped &&
                                        probe->status != ProbeStatus::unfinished);
  });
}

// The agent's last inventory, if it is young enough and holds all that this scan would ask.
std::optional<Document> recent_document(const Path& file, Duration max_age,
                                        const ScanOptions& scan) try {
  Document document = read_document(file);
  const Inventory& inventory = document.inventory;
  if (inventory.schema_version == kSchemaVersion && has_asked(inventory, scan) &&
      is_young(inventory, max_age, scan.context.sysroot))
    return document;
  return std::nullopt;
} catch (const Error&) {  // The caller scans instead.
  return std::nullopt;
}

}  // namespace

Session::Session(GlobalOptions options)
    : options_(std::move(options)), saved_(options_.from), scanner_(all_sources()) {}

Config& Session::config() {
  if (config_) return *config_;
  if (options_.config && tolerated_ == Mistakes::in_configuration &&
      access(options_.config->c_str(), R_OK) != 0) {
    throw FileError("read", *options_.config, errno);
  }
  const ConfigUser user = tolerated_ == Mistakes::none ? ConfigUser::command : ConfigUser::judge;
  Config& config = config_.emplace(load_node_config(options_.config, user));
  for (const std::string& warning : config.warnings) complain("warning: " + warning);
  if (options_.timeout) config.timeout = *options_.timeout;
  if (options_.expect) {
    config.expect = options_.expect;
  } else if (config.expect && access(config.expect->c_str(), R_OK) != 0 && errno == EACCES) {
    complain(fmt::format("warning: {}; going on without it",
                         FileError("read", *config.expect, EACCES).what()));
    config.expect.reset();
  }
  if (options_.expect_gpus) {
    config.expect_gpus = options_.expect_gpus;
    for (Profile& profile : config.profiles) profile.gpus.reset();
  }
  config.wake = config.wake || options_.wake;
  config.ignore.insert(config.ignore.end(), options_.ignore.begin(), options_.ignore.end());
  return config;
}

Path Session::state_dir() { return folder_under(options_.sysroot, config().agent.state_dir); }

void Session::hurry() {
  if (!options_.timeout)
    config().timeout = std::min<Duration>(config().timeout, std::chrono::seconds(10));
}

void Session::demand_idle(IdleDemand demand) {
  policy();
  policy_->idle = std::move(demand);
}

Document Session::filtered(Document document) const {
  return filter_by_type(std::move(document), options_.type.value_or(TypeFilter::all));
}

const Policy& Session::policy() {
  if (policy_) return *policy_;
  const Config& site = config();
  try {
    return policy_.emplace(policy_of(site));
  } catch (const Error& error) {
    if (tolerated_ < (options_.expect ? Mistakes::anywhere : Mistakes::in_configuration)) throw;
    return policy_.emplace(policy_without_expect_file(site, error));
  }
}

ScanOptions Session::scan_for(Needs needs) {
  // Only OpenCL shows CPUs, and says which device is the default.
  if (options_.type == TypeFilter::cpu || options_.type == TypeFilter::platform_default) {
    needs = needs | need::kOpenCl;
  }
  ScanOptions scan = scan_options(config(), options_.sysroot, needs);
  scan.context.state_dir = state_dir();
  scan.quick = options_.quick;
  return scan;
}

Capture Session::capture(Needs needs) {
  if (options_.replay) return read_capture(*options_.replay, all_sources());
  const auto now = Clock::now();
  if (!last_scan_) deadline_ = now + config().timeout;
  if (last_scan_ && now >= deadline_) return *last_scan_;
  ScanOptions scan = scan_for(needs);
  scan.timeout = std::chrono::ceil<Duration>(deadline_ - now);
  last_scan_ = scanner_.scan(scan, last_scan_.value_or(Capture{}));
  return *last_scan_;
}

SavedNodes::Reader Session::reader() {
  return [this, &site = policy()](const NodeText& node, const Path& file) {
    return filtered(document_in(node, file, config_->faults, site));
  };
}

Document Session::fresh_document(Needs needs) {
  if (!options_.from.empty()) return saved_.only(reader());
  const Policy& site = policy();
  return filtered(survey(capture(needs), config(), site));
}

Document Session::document(Needs needs) {
  // The agent made its findings without these flags.
  const bool own_policy = options_.expect || options_.expect_gpus || !options_.ignore.empty();
  if (options_.max_age && is_live() && !own_policy) {
    const auto recent =
        recent_document(config().agent.last_inventory(), *options_.max_age, scan_for(needs));
    if (recent) return filtered(*recent);
  }
  return fresh_document(needs);
}

Document Session::named_document(Needs needs) {
  Document plain = document(needs);
  const Inventory& inventory = plain.inventory;
  // A node without GPUs is common, and its Slurm files should not wait for the compute APIs.
  const bool is_off_the_bus = !inventory.devices.empty() && depends_on_runtime(inventory);
  if (!is_live() || !(is_off_the_bus || depends_on_opencl(inventory))) return plain;
  return document(needs | need::kHealth | need::kOpenCl |
                  (is_off_the_bus ? need::kRuntime : Needs()));
}

Document read_unjudged(const Path& file) {
  const auto read = [](const NodeText& node, const Path& of) {
    return document_in(node, of, {}, {});
  };
  return SavedNodes({file}).only(read);
}

Inventory Session::rescan(Needs needs, Duration timeout) {
  ScanOptions scan = scan_for(needs);
  scan.timeout = timeout;
  scan.quick = true;
  return survey(scanner_.scan(scan), config(), policy()).inventory;
}

void Session::print(std::string_view text) const {
  if (options_.output && *options_.output != "-") {
    if (text_of_file(*options_.output) != text) write_atomically(*options_.output, text);
    return;
  }
  if (!write_all(STDOUT_FILENO, text)) throw FileError("write", "standard output", errno);
}

bool Session::print_as_data(const Json& value) const {
  if (options_.json) print(print_json(value));
  if (options_.yaml) print(print_yaml(value));
  return wants_data();
}

bool Session::wants_colour() const {
  return !options_.output && isatty(STDOUT_FILENO) == 1 &&
         environment_variable("NO_COLOR").empty() && environment_variable("TERM") != "dumb";
}

OptionalText warning_of_more_gpus(const Inventory& inventory) {
  const OptionalText cause = why_list_is_partial(inventory);
  if (!cause) return std::nullopt;
  return fmt::format("warning: {} may have GPUs that are not listed: {}", inventory.node.hostname,
                     *cause);
}

void complain(std::string_view message) {
  write_all(STDERR_FILENO, fmt::format("gpuinv: {}\n", one_line(message)));
}

}  // namespace gpuinv
