#pragma once

// The command lines of all programs. Slow to compile: include it only where one is declared.

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/text.h"

namespace gpuinv {

// Help without the types, checks and dependencies that CLI11's own formatter adds to each flag.
class PlainHelp : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_type_size() == 0) return "";
    std::string more = option->get_allow_extra_args() ? "..." : "";
    if (!option->nonpositional()) return more;
    const std::string type = option->get_type_name();
    const std::string name = type.substr(0, type.find(':'));
    const auto choice = type.find('{');
    if (name == "TEXT" && choice != type.npos)
      return " " + join(split(type.substr(choice), "{,}"), "|");
    return " " + (name == "INT" || name == "UINT" || name == "FLOAT" ? "N" : name) + more;
  }
};

// Call it before adding any subcommand, since those copy these settings.
inline void use_plain_help(CLI::App& app, const std::string& program) {
  app.formatter(std::make_shared<PlainHelp>());
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", program + " " GPUINV_VERSION)->description("Print the version");
}

// What is wrong with a command line, and for an unknown word which one may have been meant.
inline std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const auto extras = app.remaining(true);
  if (dynamic_cast<const CLI::ExtrasError*>(&error) == nullptr || extras.empty())
    return error.what();
  std::vector<std::string> flags;
  std::vector<std::string> commands;
  for (const CLI::App* level = &app; level != nullptr;) {
    for (const CLI::Option* flag : level->get_options()) {
      for (const std::string& name : flag->get_lnames()) flags.push_back("--" + name);
    }
    commands.clear();
    for (const CLI::App* below : level->get_subcommands([](const CLI::App*) { return true; }))
      commands.push_back(below->get_name());
    level = level->get_subcommands().empty() ? nullptr : level->get_subcommands().front();
  }
  const std::string& word = extras.front();
  if (word.starts_with('-')) {
    return "unknown flag '" + one_line(word) + "'" +
           did_you_mean(word.substr(0, word.find('=')), flags);
  }
  return (commands.empty() ? "unknown argument '" : "unknown command '") + one_line(word) + "'" +
         did_you_mean(word, commands);
}

// Parses the command line. Returns the exit status if the program must end here.
inline std::optional<int> parse_or_explain(CLI::App& app, int count, char** arguments) {
  try {
    app.parse(count, arguments);
    return std::nullopt;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    std::cerr << app.get_name() << ": " << explain(app, error) << "; see " << app.get_name()
              << " --help\n";
    return 2;
  }
}

}  // namespace gpuinv
