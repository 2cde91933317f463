#pragma once

// The commands of gpuinv: how each declares its flags and is run.

#include <CLI/CLI.hpp>

#include "cli/session.h"
#include "health/verdict.h"
#include "render/formats.h"

namespace gpuinv {

// Runs a command once the flags are parsed, and gives the exit code. It may throw Error (exit 1) or
// UsageError (exit 2).
using Action = std::function<int(Session&)>;

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  Action (*declare)(CLI::App& command);  // Adds the command's own flags.
  bool prints_data = false;              // Takes --json and --yaml.
  int error_status = 1;
  int usage_status = 2;
  std::string_view general_flags;  // The global flags that its help repeats.
};

// Each is defined in the file of its name, and listed in commands.cpp.
Action declare_list(CLI::App& command);
Action declare_show(CLI::App& command);
Action declare_best(CLI::App& command);
Action declare_topology(CLI::App& command);
Action declare_check(CLI::App& command);
Action declare_test(CLI::App& command);
Action declare_accept(CLI::App& command);
Action declare_slurm_test(CLI::App& command);  // In accept.cpp.
Action declare_slurm_check(CLI::App& command);
Action declare_status(CLI::App& command);
Action declare_faults(CLI::App& command);
Action declare_clear(CLI::App& command);  // In faults.cpp.
Action declare_repair(CLI::App& command);
Action declare_slurm(CLI::App& command);
Action declare_profile(CLI::App& command);
Action declare_condor(CLI::App& command);
Action declare_labels(CLI::App& command);
Action declare_diff(CLI::App& command);
Action declare_pause(CLI::App& command);
Action declare_resume(CLI::App& command);  // In pause.cpp.
Action declare_capture(CLI::App& command);
Action declare_validate(CLI::App& command);

// Adds `health`, `prolog` and `epilog` to `slurm`, and gives the action of each by its name.
std::map<std::string, Action> declare_slurm_hooks(CLI::App& slurm);

std::span<const Command> commands();

// The flag parser would take `-extra` for five short flags. So those of the words after `condor`
// that are not gpuinv's own travel as values of a hidden flag.
void shield_condor_flags(const CLI::App& gpuinv, std::span<std::string> words);

// A flag that takes one word, which the help calls `type`. For a list, the flag is repeated.
CLI::Option* add_value(CLI::App& app, const char* name, const char* type, auto& value,
                       const char* help) {
  return app.add_option(name, value, help)->type_name(type)->allow_extra_args(false);
}

// The same for a word that is read by `parse`, which throws Error for a bad one.
CLI::Option* add_value(CLI::App& app, const char* name, const char* type, auto& value, auto parse,
                       const char* help) {
  const auto take = [&value, parse, name](const std::string& text) {
    try {
      value = parse(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, error.what());
    }
  };
  return app.add_option_function<std::string>(name, take, help)->type_name(type);
}

inline Duration as_time_span(const std::string& text) {
  const Duration span = parse_duration(text);
  if (span == Duration::zero()) throw Error("it must be longer than 0");
  return span;
}

// The warnings go to standard error, and the text is the command's result.
inline void print_rendered(const Session& session, const Rendered& rendered) {
  for (const std::string& warning : rendered.warnings) complain("warning: " + warning);
  session.print(rendered.text);
}

// These two are for the commands that exit with a verdict.
inline void add_fail_on(CLI::App& command, std::string& fail_on) {
  command
      .add_option("--fail-on", fail_on,
                  "With critical, exit 0 for a warning and where nothing is known")
      ->check(CLI::IsMember({"warning", "critical"}));
}

inline int exit_status_of(NodeStatus status, std::string_view fail_on) {
  return fail_on == "critical" && status != NodeStatus::critical ? 0 : static_cast<int>(status);
}

}  // namespace gpuinv
