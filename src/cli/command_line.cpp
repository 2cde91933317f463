#include "cli/command_line.h"

#include <unistd.h>

#include "base/find.h"
#include "base/help.h"
#include "cli/command.h"
#include "sources/survey.h"

namespace gpuinv {
namespace {

Path as_path(const std::string& text) {
  if (text.empty()) throw Error("the file's name is empty");
  return text;
}

TypeFilter as_type(const std::string& text) {
  const auto type = parse_enum<TypeFilter>(to_lower(text));
  if (!type) throw Error("'{}' is none of gpu, cpu, accelerator, default and all", one_line(text));
  return *type;
}

int as_gpu_count(const std::string& text) {
  const auto count = parse_number<std::uint16_t>(text);
  if (!count) throw Error("'{}' is not a number of GPUs", one_line(text));
  return *count;
}

void declare_global_flags(CLI::App& app, GlobalOptions& options) {
  auto* json = app.add_flag("--json", options.json, "Print JSON");
  app.add_flag("--yaml", options.yaml, "Print YAML, which holds the same as the JSON")
      ->excludes(json);
  add_value(app, "-o,--output", "FILE", options.output, as_path,
            "Write the result to this file, atomically");
  add_value(app, "--type", "TYPE", options.type, as_type,
            "Take only the devices of this type: gpu, cpu, accelerator, default or all");
  auto* from =
      app.add_option_function<std::vector<std::string>>(
             "--from", [&](const auto& files) { options.from.assign(files.begin(), files.end()); },
             "Read inventories, nvidia-smi -q or bug reports: files, a folder, or -")
          ->type_name("FILE");
  add_value(app, "--replay", "FILE", options.replay, as_path, "Make the inventory from a capture")
      ->excludes(from);
  add_value(app, "--max-age", "DURATION", options.max_age, parse_duration,
            "Take the agent's last inventory if it is this young");
  add_value(app, "--timeout", "DURATION", options.timeout, as_time_span,
            "Give up on drivers after this long (30s)");
  app.add_flag("--quick", options.quick, "Leave out CUDA and OpenCL, which take most of the time");
  app.add_flag("--wake", options.wake, "Ask sleeping GPUs too, which wakes them");
  add_value(app, "--expect-gpus", "N", options.expect_gpus, as_gpu_count,
            "It is critical if the node has fewer GPUs than this");
  add_value(app, "--expect", "FILE", options.expect, as_path,
            "It is critical if a device of this saved inventory is gone");
  add_value(app, "--ignore", "CODE[@DEVICE]", options.ignore,
            "Accept the findings with this code, on all devices or one")
      ->delimiter(',')
      ->check([](const std::string& code) { return why_not_a_finding_code(code).value_or(""); });
  add_value(app, "--config", "FILE", options.config, as_path,
            "The configuration file (/etc/gpuinv/config.yaml)");
  add_value(app, "--sysroot", "DIR", options.sysroot, "Read /sys and /proc under this folder")
      ->check(CLI::ExistingDirectory.description(""));
}

// Runs gpuinv-fleet from beside this program or from PATH. It returns only if there is none.
void become_fleet_program(std::vector<std::string> words) {
  words.front() = "gpuinv-fleet";
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  std::error_code unknown;
  const Path beside =
      std::filesystem::read_symlink("/proc/self/exe", unknown).replace_filename(words.front());
  if (!unknown) execv(beside.c_str(), arguments.data());
  execvp(arguments.front(), arguments.data());
}

bool is_below(const CLI::App& app, const std::string& command, const std::string& word) {
  const auto is_named = [&](const CLI::App* below) { return below->check_name(word); };
  return !app.get_subcommand(command)->get_subcommands(is_named).empty();
}

// `--from` takes many files, so it would swallow a command that follows them. With the command in
// front, the flags that stood before it are simply its own.
const Command& move_command_to_front(const CLI::App& app, std::span<const Command> all,
                                     std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (const Command* command = find_by(all, &Command::name, *word)) {
      auto end = word + 1;
      if (command->declare == declare_condor) shield_condor_flags(app, {end, words.end()});
      if (end != words.end() && is_below(app, *word, *end)) ++end;
      // Its operands go along, for the same reason.
      while (end != words.end() && (!end->starts_with('-') || *end == "-")) ++end;
      std::rotate(words.begin(), word, end);
      return *command;
    }
    const CLI::Option* flag = word->starts_with('-') ? app.get_option_no_throw(*word) : nullptr;
    if (flag != nullptr && flag->get_items_expected_min() > 0 && word + 1 != words.end()) ++word;
  }
  // The default command's flags work without its name.
  const CLI::App* usual = app.get_subcommand(std::string(all.front().name));
  if (std::ranges::any_of(words, [&](const std::string& word) {
        const std::string name = word.substr(0, word.find('='));
        return name.starts_with("--") && name != "--help" &&
               usual->get_option_no_throw(name) != nullptr;
      })) {
    words.emplace(words.begin(), all.front().name);
  }
  return all.front();
}

// Some commands below `slurm` exit as their callers expect. To slurmd, any status but 0 from a
// prolog or an epilog is a reason to drain the node.
Command with_own_statuses(const CLI::App& app, const Command& slurm,
                          const std::vector<std::string>& words) {
  constexpr Command kBelowSlurm[] = {
      {.name = "slurm check", .prints_data = true, .error_status = 3, .usage_status = 3},
      {.name = "slurm test", .prints_data = true, .error_status = 3, .usage_status = 3},
      {.name = "slurm health", .usage_status = 1},
      {.name = "slurm prolog", .error_status = 0, .usage_status = 0},
      {.name = "slurm epilog", .error_status = 0, .usage_status = 0}};
  for (const std::string& word : words) {
    if (const Command* below = find_by(kBelowSlurm, &Command::name, "slurm " + word)) return *below;
    if (is_below(app, "slurm", word)) break;  // Any later such word is the value of a flag.
  }
  return slurm;
}

// The general flags that matter most to a command, in the words of the general help.
std::string footer_of(const CLI::App& app, const Command& command) {
  std::string flags;
  for (const std::string& name : split(command.general_flags, " ")) {
    flags += PlainHelp().make_option(app.get_option(name), false);
  }
  return fmt::format("{}The flags of `gpuinv --help` work here too.\n\nExample:\n  {}",
                     flags.empty() ? "" : "General options:\n" + flags + '\n', command.example);
}

}  // namespace

int run_command_line(std::vector<std::string> words) {
  CLI::App app("Lists and describes every GPU and accelerator of this node.", "gpuinv");
  use_plain_help(app, "gpuinv");
  app.require_subcommand(0, 1)->fallthrough();
  GlobalOptions options;
  declare_global_flags(app, options);
  std::map<std::string_view, Action> actions;
  const std::span<const Command> all = commands();
  for (const Command& command : all) {
    CLI::App& inner = *app.add_subcommand(std::string(command.name), std::string(command.summary));
    inner.group("Commands")->footer([&app, &command] { return footer_of(app, command); });
    actions[command.name] = command.declare(inner);
  }
  // The footer is set only now, or each command would inherit it.
  app.footer(
      "`gpuinv help COMMAND` tells of one command. Without any, gpuinv runs list.\n\nExample:\n  "
      "gpuinv --json > node.json");

  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    const bool is_known = words.empty() || actions.contains(words.front());
    if (is_known) words.emplace_back("--help");
  }
  Command command = move_command_to_front(app, all, words);
  const Action action = actions.at(command.name);
  if (command.name == "slurm") command = with_own_statuses(app, command, words);
  if (command.name == "fleet") become_fleet_program(words);
  const auto wrong_usage = [&](std::string_view cause) {
    complain(fmt::format("{}; see gpuinv --help", cause));
    return command.usage_status;
  };
  try {
    std::ranges::reverse(words);  // As CLI11 takes them.
    app.parse(words);
    Session session(std::move(options));
    if (session.wants_data() && !command.prints_data)
      throw UsageError("{} prints neither JSON nor YAML on request", command.name);
    return action(session);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return wrong_usage(explain(app, error));
  } catch (const UsageError& error) {
    return wrong_usage(error.what());
  } catch (const std::exception& error) {
    std::ranges::for_each(lines_of(error), complain);
    return command.error_status;
  }
}

}  // namespace gpuinv
