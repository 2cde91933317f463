#include "agent/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/sinks/systemd_sink.h>
#include <sys/stat.h>
#include <unistd.h>

namespace gpuinv {
namespace {

bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status {};
  return stream != nullptr && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

}  // namespace

void start_logging(bool verbose) {
  spdlog::sink_ptr sink = std::make_shared<spdlog::sinks::stderr_sink_mt>();
  if (stderr_is_journal()) sink = std::make_shared<spdlog::sinks::systemd_sink_mt>();
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("gpuinv-agent", sink));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%SZ %l: %v", spdlog::pattern_time_type::utc);
  spdlog::set_level(verbose ? spdlog::level::debug : spdlog::level::info);
}

void Trouble::report(const std::string& message, const std::string& kind) {
  const std::string& new_kind = kind.empty() ? message : kind;
  spdlog::log(new_kind == kind_ ? spdlog::level::debug : spdlog::level::warn, "{}", message);
  kind_ = new_kind;
}

void Trouble::clear(std::string_view recovery) {
  if (!kind_.empty() && !recovery.empty()) spdlog::info("{}", recovery);
  kind_.clear();
}

}  // namespace gpuinv
