#include "cli/command_line.h"

#include <unistd.h>

#include "base/find.h"
#include "cli/command.h"
#include "cli/fleet.h"
#include "cli/global_flags.h"

namespace gpuinv {
namespace {

// `--from` takes many files, so it would swallow a command that follows them. With the command in
// front, the flags that stood before it are simply its own.
const Command& move_command_to_front(const CLI::App& app, std::vector<std::string>& words) {
  const auto all = commands();
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (const Command* command = find_by(all, &Command::name, *word)) {
      auto end = word + 1;
      const CLI::App* inner = app.get_subcommand(*word);
      if (end != words.end() &&
          !inner->get_subcommands([&](const CLI::App* below) { return below->check_name(*end); })
               .empty()) {
        ++end;
      }
      // Its operands go along, for the same reason.
      while (end != words.end() && (!end->starts_with('-') || *end == "-")) ++end;
      std::rotate(words.begin(), word, end);
      return *command;
    }
    const CLI::Option* flag = word->starts_with('-') ? app.get_option_no_throw(*word) : nullptr;
    if (flag != nullptr && flag->get_items_expected_min() > 0 && word + 1 != words.end()) ++word;
  }
  return all.front();
}

std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const auto extras = app.remaining(true);
  if (dynamic_cast<const CLI::ExtrasError*>(&error) == nullptr || extras.empty())
    return error.what();
  const std::string& word = extras.front();
  const bool lacks_command = app.get_subcommands().empty();
  return fmt::format("unknown {} '{}'",
                     word.starts_with('-') ? "flag"
                     : lacks_command       ? "command"
                                           : "argument",
                     word);
}

}  // namespace

int run_command_line(std::vector<std::string> words) {
  CLI::App app("Lists and describes every GPU and accelerator of this node.", "gpuinv");
  app.set_version_flag("--version", "gpuinv " GPUINV_VERSION);
  app.require_subcommand(0, 1)->fallthrough();
  app.footer("Example:\n  gpuinv --json > node.json");
  GlobalOptions options;
  declare_global_flags(app, options);
  std::map<const Command*, Action> actions;
  for (const Command& command : commands()) {
    CLI::App& inner = *app.add_subcommand(std::string(command.name), std::string(command.summary));
    inner.group("Commands")
        ->footer(fmt::format("The flags of `gpuinv --help` work here too.\n\nExample:\n  {}",
                             command.example));
    actions[&command] = command.declare(inner);
  }

  const Command& command = move_command_to_front(app, words);
  if (command.declare == declare_fleet) become_fleet_program(words);
  const auto wrong_usage = [&](std::string_view cause) {
    complain(fmt::format("{}; see gpuinv --help", cause));
    return command.usage_status;
  };
  try {
    std::ranges::reverse(words);  // As CLI11 takes them.
    app.parse(words);
    if ((options.json || options.yaml) && !command.prints_data) {
      throw UsageError("{} prints neither JSON nor YAML on request", command.name);
    }
    Session session(std::move(options));
    return actions.at(&command)(session);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return wrong_usage(explain(app, error));
  } catch (const UsageError& error) {
    return wrong_usage(error.what());
  } catch (const std::exception& error) {
    complain(error.what());
    return command.error_status;
  }
}

}  // namespace gpuinv
