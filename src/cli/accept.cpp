// `accept`, and `slurm test`, which fills its folder first.

#include <poll.h>
#include <unistd.h>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/test.h"
#include "gpu_test/accept/acceptance.h"
#include "inventory/codec.h"
#include "slurm/test_jobs.h"

namespace gpuinv {
namespace {

struct AcceptFlags {
  Path folder;
  AcceptanceTerms terms;
  std::optional<Path> html;
};

std::vector<std::string> as_node_names(const std::string& hostlist) {
  std::vector<std::string> names = Hostlist(hostlist).names();
  if (names.empty()) throw Error("the list names no node");
  return names;
}

// Tells what `gpuinv test --json` prints from an inventory, without the cost of parsing it.
bool is_test_run(std::string_view text) {
  return text.find(R"("schema_version")") == text.npos && text.find(R"("started_at")") != text.npos;
}

std::vector<Delivery> read_deliveries(Session& session, const AcceptFlags& flags) {
  // Where no node has delivered, each is still named.
  const auto is_log = [](const std::string& name) { return name == "logs"; };
  if (!flags.terms.nodes.empty() && std::ranges::all_of(list_folder(flags.folder), is_log))
    return {};
  // A test's result travels as a document that has only its JSON.
  const auto read = [inventory = session.reader()](const NodeText& node, const Path& file) {
    if (!is_test_run(node.text)) return inventory(node, file);
    return Document{{.schema_version = ""}, std::make_shared<Json>(parse_json(node.text))};
  };
  const auto digest = [&profiles = session.config().profiles](const Document& one) {
    if (one.inventory.schema_version.empty())
      return Delivery{.run = decode_as<TestRun>(*one.json, "result of a test")};
    return Delivery{.candidate = candidate_of(one.inventory, profiles)};
  };
  std::vector<Delivery> all;
  for (auto& saved : SavedNodes({flags.folder}).map(read, digest))
    all.emplace_back(std::move(saved.result).value_or(Delivery{.error = saved.error})).file =
        saved.name;
  return all;
}

int accept_folder(Session& session, AcceptFlags flags) {
  flags.terms.ignore = session.config().ignore;
  const Acceptance acceptance = judge_deliveries(read_deliveries(session, flags), flags.terms);
  if (!session.print_as_data(encode_acceptance(acceptance)))
    session.print(render_acceptance(acceptance, session.wants_colour()));
  if (flags.html) write_atomically(*flags.html, render_sign_off(acceptance, current_time()));
  return static_cast<int>(acceptance.status);
}

// Returns once every job has ended, or has been cancelled after a signal.
void wait_for(slurm::TestJobs& jobs) {
  const Descriptor interruptions = take_over_interruptions();
  pollfd signal{interruptions.get(), POLLIN, 0};
  std::string shown;
  // The pauses grow, so that a long wait is no burden to the controller.
  for (int pause_ms = 0; jobs.advance();) {
    replace_line_on_terminal(one_line(jobs.progress()));
    if (isatty(STDERR_FILENO) != 1 && std::exchange(shown, jobs.progress()) != shown)
      complain(shown);
    if (!jobs.is_submitting()) pause_ms = std::min(pause_ms + 250, 10'000);
    if (poll(&signal, 1, pause_ms) <= 0) continue;
    jobs.cancel();
    break;
  }
  replace_line_on_terminal("");
}

}  // namespace

Action declare_accept(CLI::App& command) {
  const auto flags = std::make_shared<AcceptFlags>();
  command.add_option("DIR", flags->folder, "The nodes' `gpuinv --json` and `gpuinv test --json`")
      ->required()
      ->check(CLI::ExistingDirectory.description(""));
  add_value(command, "--nodes", "HOSTLIST", flags->terms.nodes, as_node_names,
            "The nodes that must be there. Others in DIR serve only as peers");
  add_value(command, "--html", "FILE", flags->html, "Also write a page to print and sign");
  return [flags](Session& session) {
    if (!session.is_live()) throw UsageError("accept reads DIR, and neither --from nor --replay");
    return accept_folder(session, *flags);
  };
}

Action declare_slurm_test(CLI::App& command) {
  const auto order = std::make_shared<slurm::TestOrder>();
  add_value(command, "HOSTLIST", "TEXT", order->nodes, as_node_names, "Such as gpu[101-116]")
      ->required();
  command.add_option("SBATCH_FLAGS", order->sbatch_flags, "After --, such as --reservation=new");
  add_value(command, "--duration", "DURATION", order->burn_in, as_time_span,
            "A burn-in of this length");
  command.footer(
      "-o DIR is needed: a folder that all the nodes share, which `gpuinv accept` then reads.");
  return [order](Session& session) {
    GlobalOptions options = session.options();
    if (!options.output || !session.is_live())
      throw UsageError("slurm test needs -o DIR, and takes neither --from nor --replay");
    if (!order->sbatch_flags.empty() && !order->sbatch_flags.front().starts_with('-'))
      throw UsageError("'{}' was not expected; join the nodes with commas", order->sbatch_flags[0]);
    order->folder = *std::exchange(options.output, {});
    if (options.sysroot != "/") order->gpuinv_flags = {"--sysroot", absolute(options.sysroot)};
    if (options.timeout)
      order->gpuinv_flags.push_back("--timeout=" + format_duration(*options.timeout));
    Session judge(options);
    judge.config();  // A mistake in it must not come to light only after the burn-in.
    slurm::TestJobs jobs(*order);
    wait_for(jobs);
    jobs.remove_empty_logs();
    return accept_folder(judge, {order->folder, {order->nodes, jobs.never_ran()}});
  };
}

}  // namespace gpuinv
