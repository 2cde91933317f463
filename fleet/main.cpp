// gpuinv-fleet: the collector's API from a shell.

#include <unistd.h>

#include "base/help.h"
#include "base/process.h"
#include "base/text.h"
#include "collector/api/parameter_table.h"
#include "fleet/api.h"
#include "fleet/tables.h"

namespace gpuinv::fleet {
namespace {

using namespace collector::parameter_groups;

enum class Form { table, json, csv, hostlist };

// The heading in the help of the commands that can also print CSV and host lists.
constexpr const char* kListCommands = "Lists";

// Runs once the flags are parsed, and gives what is to be printed.
using Action = std::function<std::string(const Api&, Form)>;

// Adds the flags to a command.
using Declare = std::function<Action(CLI::App& command)>;

struct Command {
  const char* name;
  const char* summary;
  const char* example;
  Declare declare;
};

using SharedTarget = std::shared_ptr<Target>;
using Groups = std::vector<collector::ParameterGroup>;

std::string word_of(const CLI::Option* option) { return option->as<std::string>(); }

// The flag has the name of the API's parameter that it sets.
void add_parameter(CLI::App& command, const SharedTarget& target,
                   const collector::Parameter& parameter) {
  const std::string name = parameter.name;
  std::string help = parameter.description;
  if (target->query.contains(name)) help += fmt::format(" ({})", target->query[name]);
  std::string flag = name;
  std::ranges::replace(flag, '_', '-');
  if (parameter.type == nullptr) {
    const auto take = [target, name](std::int64_t count) {
      target->query[name] = count > 0 ? "true" : "false";
    };
    command.add_flag_function(fmt::format("--{0},!--no-{0}", flag), take, help);
    return;
  }
  // An empty variable in a script must not select the whole fleet.
  const auto take = [target, name, flag](const std::string& value) {
    if (trim(value).empty()) throw CLI::ValidationError("--" + flag, "is empty");
    target->query[name] = value;
  };
  auto* option = command.add_option_function<std::string>(flag == "q" ? "-q,--search" : "--" + flag,
                                                          take, help);
  if (option->type_name(parameter.type)->get_type_name() == "LIST") option->join(',');
}

// `defaults` are the parameters that the shell sets unless a flag does.
SharedTarget declare_target(CLI::App& command, const char* route, const Groups& groups,
                            const Query& defaults = {}) {
  auto target = std::make_shared<Target>(Target{{route}, defaults});
  for (const collector::ParameterGroup group : groups) {
    for (const collector::Parameter& parameter : group) add_parameter(command, target, parameter);
  }
  return target;
}

// The answer as JSON, or as `text` renders it.
std::string printed(const Json& answer, Form form,
                    const std::function<std::string(const Json&)>& text) {
  return form == Form::json ? print_json(answer) : text(answer);
}

template <class Row>
Declare list(const char* route, const Groups& groups, const Query& defaults = {}) {
  return [=](CLI::App& command) -> Action {
    command.group(kListCommands);
    const auto target = declare_target(command, route, groups, defaults);
    const auto most = std::make_shared<std::optional<std::size_t>>();
    command.add_option("--limit", *most, "Only the first so many")
        ->type_name("N")
        ->check(CLI::PositiveNumber.description(""));
    return [=](const Api& api, Form form) {
      if (form != Form::csv) {
        const Json items = api.items(*target, *most);
        return form == Form::hostlist ? hostlist_of(items) : printed(items, form, table_of<Row>);
      }
      if (std::same_as<Row, collector::Outlier> || std::same_as<Row, collector::Acknowledgement>)
        throw UsageError("this command prints no CSV");
      if (*most || target->query.contains("sort"))
        throw UsageError("--csv takes neither --limit nor --sort");
      return api.text({{target->path.front() + ".csv"}, target->query});
    };
  };
}

Action declare_report(CLI::App& command) {
  const auto target = declare_target(command, "report", {kReportPeriod});
  return
      [target](const Api& api, Form form) { return printed(api.json(*target), form, period_text); };
}

Action declare_search(CLI::App& command) {
  const auto* text =
      command.add_option("TEXT", "A part of a host name, serial or UUID, or a job's id")
          ->required();
  return [text](const Api& api, Form form) {
    return printed(api.json({{"search"}, {{"q", word_of(text)}}}), form, search_text);
  };
}

Action declare_states(CLI::App& command) {
  const auto* node = command.add_option("NODE", "Its host name")->required();
  auto* id = command.add_option("ID", "Print this state's inventory, as for gpuinv --from");
  auto* diff = command.add_flag("--diff")->needs(id);
  diff->description("Print what changed since the state before it");
  return [=](const Api& api, Form form) {
    Target target{{"nodes", word_of(node), "inventories"}};
    if (word_of(id).empty()) return printed(api.items(target), form, table_of<collector::StateRow>);
    target.path.push_back(word_of(id));
    if (!diff->as<bool>()) return print_json(api.json(target));
    target.path.emplace_back("changes");
    return printed(api.json(target), form, change_lines);
  };
}

Action declare_rma(CLI::App& command) {
  const auto target = declare_target(command, "devices", {kNodeOfCard});
  const auto* card = command.add_option("CARD", "Its serial or UUID")->required();
  return [=](const Api& api, Form form) {
    if (form != Form::json) return api.text({{"devices", word_of(card), "rma.txt"}, target->query});
    return print_json(api.json({{"devices", word_of(card), "rma"}, target->query}));
  };
}

Action declare_ack(CLI::App& command) {
  const auto body = std::make_shared<std::map<std::string, std::string>>();
  const auto add = [&](const std::string& flag, const char* type, const char* key,
                       const char* help) {
    const auto take = [body, flag, key](const std::string& value) {
      if (trim(value).empty()) throw CLI::ValidationError(flag, "is empty");
      (*body)[key] = valid_utf8(value);
    };
    return command.add_option_function<std::string>(flag, take, help)->type_name(type);
  };
  add("NODE", "", "node", "Its host name")->required();
  add("--note", "TEXT", "note", "Why, such as a ticket's number")->required();
  add("--device", "CARD", "device", "Only this card, by serial, id, PCI address or slot");
  add("--code", "CODE", "code", "Only this finding; node_silent also covers a silence to come");
  add("--until", "TIME", "until", "A date, a time, or a span such as 7d (until it is over)");
  return [body](const Api& api, Form form) {
    return printed(
        api.json({{"acknowledgements"}}, {"POST", Json(*body).dump()}), form,
        [](const Json& one) { return table_of<collector::Acknowledgement>(Json::array({one})); });
  };
}

Action declare_unack(CLI::App& command) {
  const auto* id = command.add_option("ID", "As `gpuinv fleet acks` lists it")->required();
  return [id](const Api& api, Form form) {
    const Json answer = api.json({{"acknowledgements", word_of(id)}}, {"DELETE"});
    if (form == Form::json) return print_json(answer);
    return fmt::format("Withdrew acknowledgement {}.\n", word_of(id));
  };
}

Action declare_retire(CLI::App& command) {
  const auto* node = command.add_option("NODE", "Its host name")->required();
  auto* card = command.add_option("--device", "Only a card that has gone from it, by serial or id");
  card->type_name("CARD");
  const auto* purge =
      command.add_flag("--purge")->description("Erase its past too")->excludes(card);
  return [=](const Api& api, Form form) {
    // Without a card, the path would name the node itself, and retire it.
    if (*card && word_of(card).find_first_not_of(". ") == std::string::npos)
      throw UsageError("--device: names no card");
    Target target{{"nodes", word_of(node)}};
    if (*card) target.path.insert(target.path.end(), {"devices", word_of(card)});
    const bool purges = purge->as<bool>();
    if (purges) target.query["purge"] = "true";
    const Json answer = api.json(target, {"DELETE"});
    if (form == Form::json) return print_json(answer);
    return fmt::format("{} {}.\n", purges ? "Erased" : "Retired", one_line(target.path.back()));
  };
}

std::vector<Command> commands() {
  using namespace collector;
  return {
      {"nodes", "The nodes that match", "gpuinv fleet nodes --attention --hostlist",
       list<NodeRow>("nodes", {kNodeFilter, kFleetFilters, kAsOf, kNodeOrder})},
      {"devices", "The GPUs that match", "gpuinv fleet devices --at 2026-01-31 --csv",
       list<DeviceRow>("devices", {kNodeFilter, kFleetFilters, kAsOf},
                       {{"type", "gpu,accelerator"}})},
      {"events", "What changed, the newest first", "gpuinv fleet events --since 7d",
       list<Event>("events", {kNodeFilter, kHistoryFilters, kEventFilters},
                   {{"by", "occurred_at"}})},
      {"incidents", "Findings from their start to their end",
       "gpuinv fleet incidents --open --severity critical",
       list<Incident>("incidents", {kNodeFilter, kHistoryFilters, kOpenFilter, kIncidentFilters},
                      {{"silences", "true"}})},
      {"faults", "Every logged fault, a job's own too", "gpuinv fleet faults --job 81234",
       list<ListedFault>("faults", {kNodeFilter, kHistoryFilters, kFaultFilters})},
      {"outliers", "Nodes that differ from most of their make and product", "gpuinv fleet outliers",
       list<Outlier>("outliers", {kNodeFilter, kAsOf})},
      {"search", "Nodes and cards by a part of their name, also those that have left",
       "gpuinv fleet search 291818", declare_search},
      {"states", "A node's earlier states", "gpuinv fleet states gpu017 4711 --diff",
       declare_states},
      {"report", "What came, left and failed in a period, and GPU-days lost",
       "gpuinv fleet report --from 2026-01-01 --to 2026-03-31", declare_report},
      {"rma", "One card's return report", "gpuinv fleet rma 1650123291818", declare_rma},
      {"ack", "Mark what is wrong with a node as known",
       "gpuinv fleet ack gpu017 --note 'ticket 4711' --until 7d", declare_ack},
      {"acks", "The acknowledgements", "gpuinv fleet acks --node gpu017",
       list<Acknowledgement>("acknowledgements", {kNodeFilter, kOpenFilter}, {{"open", "true"}})},
      {"unack", "Withdraw an acknowledgement", "gpuinv fleet unack 12", declare_unack},
      {"retire", "Take a node out of the fleet, and keep its past", "gpuinv fleet retire gpu017",
       declare_retire},
  };
}

void declare_connection(CLI::App& app, Endpoint& endpoint) {
  const auto file = [&](const char* flag, std::optional<Path>& field, const char* help) {
    return app
        .add_option_function<std::string>(
            flag, [&field](const std::string& path) { field = path; }, help)
        ->type_name("FILE");
  };
  app.add_option("--url", endpoint.url, "The collector's address; or set GPUINV_URL")
      ->type_name("URL")
      ->envname("GPUINV_URL");
  file("--token-file", endpoint.token_file,
       "A read or admin token; or set GPUINV_TOKEN to the token")
      ->envname("GPUINV_TOKEN_FILE");
  file("--ca-file", endpoint.ca_file, "Trust this CA, not the system's")->envname("GPUINV_CA_FILE");
  const auto take_timeout = [&](const std::string& text) {
    try {
      endpoint.timeout = parse_duration(text);
    } catch (const Error& error) {
      throw CLI::ValidationError("--timeout", error.what());
    }
  };
  app.add_option_function<std::string>("--timeout", take_timeout,
                                       "Give up on a request after this long (2m)")
      ->type_name("DURATION");
}

void declare_forms(CLI::App& app, Form& form) {
  auto* json = app.add_flag_callback(
      "--json", [&] { form = Form::json; }, "Print JSON; a list is an array");
  auto* csv = app.add_flag_callback(
                     "--csv", [&] { form = Form::csv; }, "Print a list as CSV")
                  ->excludes(json);
  app.add_flag_callback(
         "--hostlist", [&] { form = Form::hostlist; },
         "Print a list's nodes as Slurm names them: gpu[001-003]")
      ->excludes(json, csv);
}

// The token is never taken from a flag, which other users of the machine could read.
void add_token_of_environment(Endpoint& endpoint) {
  const std::string token(trim(environment_variable("GPUINV_TOKEN")));
  if (token.empty() || endpoint.token_file) return;
  if (!is_one_word(token)) throw UsageError("GPUINV_TOKEN must be one token, without spaces");
  endpoint.headers.push_back("Authorization: Bearer " + token);
}

int fail(std::string_view cause, int status) {
  fmt::print(stderr, "gpuinv fleet: {}\n", one_line(cause));
  return status;
}

// Gives the exit code: 1 where the collector did not answer or refused, and 2 for wrong usage.
int run(int argc, char** argv) {
  CLI::App app("Asks the fleet's collector, and marks faults as known.", "gpuinv fleet");
  use_plain_help(app, "gpuinv-fleet");
  app.require_subcommand(0, 1)->fallthrough();
  app.footer(
      "A LIST is a,b for either, and '!a' for all but that.\n\nExample:\n  gpuinv fleet nodes "
      "--url https://inventory.example.org:8790 --vendor nvidia --driver '<580'");
  Endpoint endpoint{.timeout = std::chrono::minutes(2)};
  Form form = Form::table;
  declare_connection(app, endpoint);
  declare_forms(app, form);
  std::map<const CLI::App*, Action> actions;
  for (const Command& command : commands()) {
    CLI::App& inner = *app.add_subcommand(command.name, command.summary);
    inner.group("Commands")
        ->footer(fmt::format("The flags of `gpuinv fleet --help` work here too.\n\nExample:\n  {}",
                             command.example));
    actions[&inner] = command.declare(inner);
  }
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw UsageError("name a command; see gpuinv fleet --help");
    const CLI::App* command = app.get_subcommands().front();
    if ((form == Form::csv || form == Form::hostlist) && command->get_group() != kListCommands)
      throw UsageError("this command prints text or JSON");
    add_token_of_environment(endpoint);
    const std::string result = actions.at(command)(Api(endpoint), form);
    if (!write_all(STDOUT_FILENO, result)) throw FileError("write", "standard output", errno);
    return 0;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail(fmt::format("{}; see gpuinv fleet --help", explain(app, error)), 2);
  } catch (const UsageError& error) {
    return fail(error.what(), 2);
  } catch (const std::exception& error) {
    return fail(error.what(), 1);
  }
}

}  // namespace
}  // namespace gpuinv::fleet

int main(int argc, char** argv) {
  gpuinv::occupy_standard_streams();
  return gpuinv::fleet::run(argc, argv);
}
