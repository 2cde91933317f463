#include "cli/session.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/recent.h"
#include "render/yaml.h"
#include "scan/capture_file.h"
#include "scan/scanner.h"
#include "survey/survey.h"

namespace gpuinv {

Config& Session::config() {
  if (config_) return *config_;
  Config& config = config_.emplace(load_config(options_.config));
  if (options_.timeout) config.timeout = *options_.timeout;
  if (options_.expect) config.expect = options_.expect;
  if (options_.expect_gpus) config.expect_gpus = options_.expect_gpus;
  config.wake = config.wake || options_.wake;
  config.ignore.insert(config.ignore.end(), options_.ignore.begin(), options_.ignore.end());
  return config;
}

Document Session::filtered(const Document& document) const {
  return filter_by_type(document, options_.type.value_or(TypeFilter::all));
}

Capture Session::capture(Sources sources) {
  if (options_.replay) return read_capture(*options_.replay);
  // Only OpenCL shows CPUs, and says which device is the default.
  if (options_.type == TypeFilter::cpu || options_.type == TypeFilter::platform_default)
    sources.opencl = true;
  const auto now = Clock::now();
  if (!last_scan_) deadline_ = now + config().timeout;
  if (last_scan_ && now >= deadline_) return *last_scan_;
  const auto left = std::chrono::ceil<Duration>(deadline_ - now);
  return last_scan_.emplace(
      Scanner().scan({sources, left, options_.sysroot, config().wake, config().agent.run_dir}));
}

Document Session::document(Sources sources) {
  if (options_.from.size() > 1)
    throw UsageError("this command reads one inventory, but --from names several");
  if (!options_.from.empty()) return filtered(read_document(options_.from.front()));
  // The agent made its findings without these flags.
  const bool own_policy = options_.expect || options_.expect_gpus || !options_.ignore.empty();
  if (options_.max_age && is_live() && !own_policy) {
    const Path file = config().agent.last_inventory();
    const auto recent = recent_document(file, *options_.max_age, sources, options_.sysroot);
    if (recent) return filtered(*recent);
  }
  return filtered(survey(capture(sources), config()));
}

void Session::for_each_document(Sources sources,
                                const std::function<void(const Document&)>& visit) {
  if (options_.from.empty()) return visit(document(sources));
  for (const Path& given : options_.from) {
    std::vector<Path> files;
    if (std::error_code ignored; !std::filesystem::is_directory(given, ignored))
      files.push_back(given);
    for (const std::string& name : list_folder(given)) {
      if (name.ends_with(".json") && !name.starts_with('.')) files.push_back(given / name);
    }
    if (files.empty()) throw Error("{}: the folder holds no .json file", input_name(given));
    for (const Path& file : files) visit(filtered(read_document(file)));
  }
}

void Session::print(std::string_view text) const {
  if (options_.output && *options_.output != "-") return write_atomically(*options_.output, text);
  if (!write_all(STDOUT_FILENO, text)) throw FileError("write", "standard output", errno);
}

bool Session::print_as_data(const Json& value) const {
  if (options_.json) print(print_json(value));
  if (options_.yaml) print(print_yaml(value));
  return options_.json || options_.yaml;
}

bool Session::wants_colour() const {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return !options_.output && isatty(STDOUT_FILENO) == 1 &&
         (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void complain(std::string_view message) {
  write_all(STDERR_FILENO, fmt::format("gpuinv: {}\n", one_line(message)));
}

}  // namespace gpuinv
