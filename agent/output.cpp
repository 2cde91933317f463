#include "agent/output.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>

#include "agent/storage.h"
#include "agent/waiting.h"
#include "base/ids.h"
#include "base/process.h"
#include "base/text.h"
#include "inventory/queries.h"
#include "render/slurm/files.h"

namespace gpuinv {
namespace {

const Format* format_of(const Setting& name) {
  if (const Format* format = find_format(name.text())) return format;
  const std::string names = join(as_texts(formats(), &Format::name), ", ");
  name.refuse(fmt::format("'{}' is none of the formats {}", one_line(name.text()), names));
}

bool is_foreign(const Path& path, const OptionalText& text) {
  std::error_code error;
  if (!text) return std::filesystem::is_regular_file(path, error);
  return !trim(*text).empty() && !is_generated_gres_conf(*text);
}

// Without a shell. Throws Error, with the end of what the command printed, unless it exits with 0.
// At the time limit, or once `cancel` is readable, its process group is killed and not waited for.
void run_command(const std::vector<std::string>& command, Duration limit, int cancel) try {
  constexpr std::size_t kLongestTail = 400;
  Pipe output = make_pipe();
  const pid_t pid =
      spawn({.program = command.front(), .arguments = command, .output = output.write_end.get()});
  const auto deadline = Steady::now() + limit;
  std::string tail;
  int status = 0;
  while (true) {
    const bool has_ended = waitpid(pid, &status, WNOHANG) != 0;
    tail += read_available(output.read_end);
    if (tail.size() > kLongestTail) tail.erase(0, tail.size() - kLongestTail);
    if (has_ended) break;
    if (Steady::now() >= deadline || is_readable(cancel)) {
      kill(-pid, SIGKILL);
      if (is_readable(cancel)) throw Error("was killed, as the agent is stopping");
      throw Error("was killed after {}", format_duration(limit));
    }
    wait_for_any({output.read_end.get(), cancel}, Steady::now() + Duration(10));
  }
  if (status == 0) return;
  const std::string said = one_line(join(split(tail, "\n"), " "));
  throw Error("{}{}",
              WIFEXITED(status) ? fmt::format("exited with {}", WEXITSTATUS(status))
                                : fmt::format("died of signal {}", WTERMSIG(status)),
              said.empty() ? "" : ": " + said);
} catch (const FileError& error) {
  throw Error("did not start: {}", std::generic_category().message(error.error_number()));
}

}  // namespace

Output::Output(FileSettings file, const Path& state_dir)
    : file_(std::move(file)),
      format_(format_of(file_.format.value())),
      announced_file_(state_dir / "on-change-1" / hash_text(file_.path.string())) {
  announced_ = text_of_file(announced_file_).value_or("");
}

bool Output::write(const Document& document, const Config& config) {
  const std::string name = one_line(file_.path.string());
  try {
    const Rendered rendered = render(document, config);
    const bool replaced = replace(rendered.text);
    content_ = rendered.essence ? *rendered.essence : hash_text(rendered.text);
    if (replaced && !rendered.essence) {
      spdlog::info("wrote {}", name);
      announced_.clear();  // The command runs even if the write only undid someone's edit.
    }
    writing_.clear(name + " is current again");
    return true;
  } catch (const Error& error) {
    writing_.report(fmt::format("left {} as it is: {}", name, error.what()));
    return false;
  }
}

Rendered Output::render(const Document& document, const Config& config) {
  if (const OptionalText cause = why_blind(document.inventory); cause && format_->for_scheduler) {
    throw Error("the scan is blind: {}", *cause);
  }
  Rendered rendered = format_->render(document, config);
  if (rendered.warnings.empty()) {
    warnings_.clear();
  } else {
    warnings_.report(one_line(file_.path.string() + ": " + join(rendered.warnings, "; ")));
  }
  return rendered;
}

// False if the file held that text already.
bool Output::replace(const std::string& text) const {
  const OptionalText old = text_of_file(file_.path);
  if (old == text) {
    struct stat status {};
    if (stat(file_.path.c_str(), &status) == 0 && (status.st_mode & ALLPERMS) != file_.mode) {
      store(file_.path, text, file_.mode);
    }
    return false;
  }
  const bool is_gres = format_->name == "slurm-gres" || file_.path.filename() == "gres.conf";
  if (is_gres && is_foreign(file_.path, old)) {
    throw Error("gpuinv did not write it; move it away, or choose another path and Include that");
  }
  store(file_.path, text, file_.mode);
  sweep_temporaries(link_target(file_.path).parent_path(), std::chrono::minutes(10));
  return true;
}

bool Output::run_on_change(int cancel) {
  if (file_.on_change.empty() || content_.empty() || content_ == announced_) return true;
  const std::string name = one_line(file_.path.string());
  try {
    run_command(file_.on_change, file_.on_change_timeout, cancel);
  } catch (const Error& error) {
    command_.report(fmt::format("on_change of {}: {} {}; it runs again after the next scan", name,
                                one_line(file_.on_change.front()), error.what()),
                    content_);
    return false;
  }
  command_.clear();
  spdlog::info("ran on_change of {}", name);
  announced_ = content_;
  try {
    store(announced_file_, announced_, 0644);
  } catch (const Error& error) {
    spdlog::warn("on_change of {} will run again after a restart: {}", name, error.what());
  }
  return true;
}

}  // namespace gpuinv
