#include "agent/fault_watch.h"

#include <fmt/core.h>
#include <sys/inotify.h>

#include <cstring>

#include "agent/log.h"
#include "base/text.h"
#include "sources/kernel_log/kernel_log.h"
#include "sources/kernel_log/message.h"
#include "sources/node_memory/files.h"

namespace gpuinv {
namespace {

// A busy log wakes the agent no more often than this.
constexpr Duration kRest{500};

std::size_t gist_of(const LogMessage& parsed) {
  const int recovery = parsed.recovery ? static_cast<int>(parsed.recovery->after) : -1;
  return std::hash<std::string>()(
      fmt::format("{} {} {} {} {} {}", static_cast<int>(parsed.role), recovery,
                  to_string(parsed.address.value_or(PciAddress{})), parsed.code.value_or(0),
                  parsed.pid.value_or(0), parsed.meaning.text));
}

}  // namespace

void FaultWatch::start(const Path& sysroot, const AgentSettings& settings) {
  heard_.clear();
  if (!files_) files_ = Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  for (const Path& folder : {settings.state_dir, settings.run_dir}) {
    try {
      make_folders(folder);
      inotify_add_watch(files_.get(), folder.c_str(), IN_MOVED_TO);
    } catch (const FileError&) {
      spdlog::debug("{} cannot be watched", one_line(folder.string()));
    }
  }
  try {
    const Path file = kernel_log_file(sysroot);
    log_.emplace(file).skip_to_end();
    // poll() calls a plain file readable at all times.
    if (log_->is_plain_file()) inotify_add_watch(files_.get(), file.c_str(), IN_MODIFY);
  } catch (const FileError&) {
    log_.reset();
  }
}

int FaultWatch::log_descriptor() const {
  return log_ && !log_->is_plain_file() && !is_resting() ? log_->descriptor() : -1;
}

int FaultWatch::files_descriptor() const { return is_resting() ? -1 : files_.get(); }

FaultWatch::News FaultWatch::take() {
  News news;
  if (is_resting() && Steady::now() < rest_ends_) return news;
  rest_ends_ = Steady::time_point::max();
  std::array<char, 4096> events;
  for (ssize_t size = 0; (size = read(files_.get(), events.data(), events.size())) > 0;) {
    inotify_event event{};
    for (ssize_t at = 0; at < size; at += static_cast<ssize_t>(sizeof event + event.len)) {
      std::memcpy(&event, &events[at], sizeof event);
      const std::string_view name = event.len > 0 ? &events[at + sizeof event] : "";
      news.from_root = news.from_root || name == kMarksFile || name == kServiceFile;
    }
  }
  try {
    news.in_log = log_ && has_news_in_log();
  } catch (const FileError&) {
    log_.reset();
  }
  return news;
}

bool FaultWatch::has_news_in_log() {
  constexpr std::size_t kMostHeard = 4096;
  bool is_new = false;
  LogContext context;
  while (const auto record = log_->next()) {
    rest_ends_ = Steady::now() + kRest;
    const auto parsed =
        record->is_the_kernels ? parse_message(record->message, context) : std::nullopt;
    if (heard_.size() >= kMostHeard) heard_.clear();
    if (parsed && heard_.insert(gist_of(*parsed)).second) is_new = true;
  }
  return is_new;
}

}  // namespace gpuinv
