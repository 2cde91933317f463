#include "scan/scanner.h"

#include <sys/resource.h>
#include <sys/utsname.h>

#include <nlohmann/json.hpp>
#include <thread>

#include "base/find.h"
#include "base/ids.h"
#include "base/text.h"
#include "scan/capture_file.h"
#include "scan/child.h"

namespace gpuinv {
namespace {

// A driver that is denied descriptors, memory or threads fails in the same ways as a sick one. Such
// a failure is ours, and must never read as the node's.
OptionalText tight_limit() {
  struct Limit {
    decltype(RLIMIT_AS) resource;
    rlim_t enough;
    char flag;
  };
  // Runtimes reserve address space for all the memory of the host and of its GPUs.
  constexpr rlim_t kAmpleSpace = rlim_t{1} << 44;
  constexpr Limit kLimits[] = {{RLIMIT_NOFILE, 256, 'n'},
                               {RLIMIT_NPROC, 256, 'u'},
                               {RLIMIT_AS, kAmpleSpace, 'v'},
                               {RLIMIT_DATA, kGiB, 'd'}};
  for (const auto& [resource, enough, flag] : kLimits) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_cur < enough) {
      return fmt::format("a low ulimit -{}", flag);
    }
  }
  return std::nullopt;
}

Answer reported_by(const Child& child, const Source& source) {
  try {
    Json json = child.last_report.empty() ? Json::object() : parse_json(child.last_report);
    for (const std::string_view part : child.parts) {
      const auto space = part.find(' ');
      json["report"][Json::json_pointer(std::string(part.substr(0, space)))] =
          parse_json(part.substr(space + 1));
    }
    return decode_answer(json, source);
  } catch (const std::exception& error) {
    return {{.status = ProbeStatus::failed, .detail = one_line(error.what())},
            source.ask.decode({}, {})};
  }
}

// What the child has reported so far, and how it has fared.
Answer answer_of(const Child& child, const Source& source) {
  Answer answer = reported_by(child, source);
  Probe& probe = answer.probe;
  if (child.end && child.end != ProbeStatus::ok) {
    probe.status = *child.end;
    probe.detail = one_line(*child.end_detail);
    probe.stopped_at = child.last_device;
  }
  const bool is_blamed =
      probe.status == ProbeStatus::failed || probe.status == ProbeStatus::crashed;
  if (const auto limit = is_blamed ? tight_limit() : std::nullopt) {
    probe.status = ProbeStatus::unfinished;
    probe.detail = fmt::format("{}, under {}", probe.detail.value_or("it failed"), *limit);
  }
  probe.name = {child.name};
  probe.duration_ms = child.duration.count();
  probe.age_seconds = 0;
  probe.diagnostics = driver_text(child.noise);
  return answer;
}

// A source that this scan asks.
struct Task {
  const Source* source;
  std::size_t stages_planned = 0;
  std::vector<Child*> children;
};

// One scan: plans each stage of each source once what it comes after is known.
class Scan {
 public:
  Scan(Runner& runner, const ScanOptions& options, Capture known)
      : runner_(runner), options_(options), known_(std::move(known)) {
    if (options.quick) context_.needs = context_.needs.without(need::kCostly);
  }

  Capture run(Sources sources) {
    std::vector<const Source*> later;
    for (const Source& source : sources) {
      if (!source.is_needed(options_.context.needs) || known_.answer(source.name) != nullptr)
        continue;
      if (source.can_start_at_once != nullptr && source.is_needed(context_.needs) &&
          source.can_start_at_once(context_.sysroot)) {
        start(tasks_.emplace_back(Task{&source, 1}), {source.name});
      } else {
        later.push_back(&source);
      }
    }
    for (const Source* source : later) add_task(*source);
    bool cancelled = false;
    for (advance(); !runner_.all_ended() && !cancelled && Clock::now() < deadline_; advance()) {
      cancelled = !runner_.listen(deadline_, options_.cancel_descriptor);
    }
    if (!cancelled) note_slow_children();
    runner_.stop_all(
        cancelled ? "cancelled" : "no answer within " + format_duration(options_.timeout),
        options_.timeout / 8);
    return collect(sources);
  }

 private:
  void add_task(const Source& source) {
    Task& task = tasks_.emplace_back(Task{&source});
    if (!source.is_needed(context_.needs)) {
      start(task, {source.name, "left out by --quick"});
      task.stages_planned = source.stages.size();
    } else if (source.stages.empty()) {
      start(task, {source.name});
    }
  }

  void start(Task& task, const Request& request) {
    const std::string& name = request.name.text;
    const auto never_start = [&](ProbeStatus status, const std::string& why) {
      task.children.push_back(
          &never_started_.emplace_back(Child{.name = name, .end = status, .end_detail = why}));
    };
    if (request.why_skip) return never_start(ProbeStatus::skipped, *request.why_skip);
    auto stuck = runner_.lingering(name);
    if (!stuck) stuck = find_stuck(request.name, context_);
    if (stuck) {
      return never_start(
          ProbeStatus::timeout,
          fmt::format("not started, since its last process ({}) is still stuck", *stuck));
    }
    ProbeContext context = context_;
    context.argument = request.argument;
    const auto left = std::chrono::floor<Duration>(deadline_ - Clock::now());
    const auto arguments =
        probe_arguments(request.name, context, time_since_boot() + left + kGrace);
    task.children.push_back(&runner_.start(name, arguments, request.variables));
    if (request.is_dispensable) dispensable_.push_back(task.children.back());
  }

  bool is_silent(const Child& child) const {
    return Clock::now() - child.last_heard > options_.timeout / 4;
  }

  void note_slow_children() {
    for (const Task& task : tasks_) {
      for (Child* child : task.children) {
        const bool is_starting = contains(task.source->starting_calls, child->last_call);
        child->may_be_slow =
            task.source->opens_driver && !child->end && (is_starting || !is_silent(*child));
      }
    }
  }

  // Whether what comes after this source can be planned.
  bool has_spoken(const ProbeName& name) const {
    const auto task = std::ranges::find(tasks_, name, [](auto& one) { return one.source->name; });
    if (task == tasks_.end()) return true;
    if (task->children.empty()) return task->stages_planned > 0;
    const Child& first = *task->children.front();
    return first.end ||
           (task->source->answers_early && (!first.last_report.empty() || is_silent(first)));
  }

  void advance() {
    for (Child* child : dispensable_) {
      if (is_silent(*child)) {
        Runner::give_up(*child, "silent for " + format_duration(options_.timeout / 4));
      }
    }
    for (Task& task : tasks_) {
      const std::vector<Stage>& stages = task.source->stages;
      while (task.stages_planned < stages.size()) {
        const Stage& stage = stages[task.stages_planned];
        if (!std::ranges::all_of(stage.after, [&](auto& name) { return has_spoken(name); })) break;
        ++task.stages_planned;
        for (const Request& request : stage.plan(heard_from(stage.after))) start(task, request);
      }
    }
  }

  // Decoding an answer takes time, so each is decoded once for all stages that wait for it.
  const Capture& heard_from(const std::vector<ProbeName>& names) {
    for (const Task& task : tasks_) {
      const ProbeName& name = task.source->name;
      if (!contains(names, name) || task.children.empty() || known_.answer(name) != nullptr)
        continue;
      const Child& first = *task.children.front();
      known_.answers.push_back(answer_of(first, *task.source));
      if (!first.end) provisional_.push_back(name);
    }
    return known_;
  }

  Capture collect(Sources sources) {
    Capture capture{.report_id = random_uuid(), .collected_at = format_time(current_time())};
    utsname system{};
    uname(&system);
    capture.hostname = driver_text(system.nodename).value_or("localhost");
    std::erase_if(known_.answers,
                  [&](const Answer& answer) { return contains(provisional_, answer.probe.name); });
    for (const Source& source : sources) {
      for (const Answer* answer : known_.answers_of(source.name))
        capture.answers.push_back(*answer);
      const Task* task = find_by(tasks_, &Task::source, &source);
      if (task == nullptr) continue;
      for (const Child* child : task->children) {
        if (known_.answer({child->name}) == nullptr) {
          capture.answers.push_back(answer_of(*child, source));
        }
      }
    }
    return capture;
  }

  Runner& runner_;
  const ScanOptions& options_;
  ProbeContext context_ = options_.context;
  Clock::time_point deadline_ = Clock::now() + options_.timeout;
  Capture known_;
  // The answers in known_ that their probe has since added to.
  std::vector<ProbeName> provisional_;
  std::vector<Task> tasks_;
  std::vector<Child*> dispensable_;
  std::list<Child> never_started_;
};

}  // namespace

Capture Scanner::scan(const ScanOptions& options, Capture known) {
  // A child of the previous scan may still be closing the driver, and must not count as stuck.
  const auto patience = Clock::now() + std::min(options.timeout / 4, Duration(2000));
  ScanOptions remaining = options;
  while (!runner_.reap() && Clock::now() < patience) {
    std::this_thread::sleep_for(Duration(5));
    remaining.timeout -= Duration(5);
  }
  Capture capture = Scan(runner_, remaining, std::move(known)).run(sources_);
  runner_.finish();
  return capture;
}

}  // namespace gpuinv
