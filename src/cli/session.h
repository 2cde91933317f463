#pragma once

#include "cli/saved_nodes.h"
#include "config/config.h"
#include "health/policy.h"
#include "inventory/document.h"
#include "inventory/needs.h"
#include "scan/scanner.h"

namespace gpuinv {

// The flags that every command takes.
struct GlobalOptions {
  bool json = false;
  bool yaml = false;
  std::optional<TypeFilter> type;
  std::optional<Duration> timeout;
  std::vector<Path> from;
  std::optional<Path> replay;
  std::optional<Duration> max_age;
  Path sysroot = "/";
  std::optional<Path> config;
  std::optional<Path> output;
  bool quick = false;
  bool wake = false;
  std::vector<std::string> ignore;
  std::optional<Path> expect;
  std::optional<int> expect_gpus;
};

// Wrong usage that the flag parser cannot see.
class UsageError : public Error {
  using Error::Error;
};

// Which mistakes become a warning in the verdict, rather than stopping the command.
enum class Mistakes {
  none,
  in_configuration,
  anywhere,  // Also a file that a flag names, and that cannot be read.
};

// One run of a command: where its inventory comes from, and where its result goes.
class Session {
 public:
  explicit Session(GlobalOptions options);

  const GlobalOptions& options() const { return options_; }

  // For a command that must judge the node whatever else is wrong. Call it before all else.
  void tolerate(Mistakes mistakes) { tolerated_ = mistakes; }

  // The configuration file with the flags laid over it. A command may lay its own flags over that.
  Config& config();

  // Where the node's memory is. By default, that of a --sysroot is inside it.
  Path state_dir();
  const Path& run_dir() { return config().agent.run_dir; }

  // For commands that someone waits for while a driver hangs: 10 s, unless --timeout says
  // otherwise.
  void hurry();

  void demand_idle(IdleDemand demand);

  // Whether the inventory describes this node now, rather than coming from a file.
  bool is_live() const { return options_.from.empty() && !options_.replay; }

  // The document with only the devices that --type asks for.
  Document filtered(Document document) const;

  // From --replay, else from a scan. A later call adds the sources that it needs besides,
  // within the one deadline, and asks no other again.
  Capture capture(Needs needs);

  // From --from, else from the capture; judged by the configuration, and then filtered by --type.
  Document fresh_document(Needs needs);

  // The same, unless --max-age lets the agent's last inventory stand in.
  Document document(Needs needs);

  // The same, and with the compute APIs too if only they can name one of this node's GPUs.
  Document named_document(Needs needs);

  // Another scan of this node, as with --quick. It reuses nothing, and has a deadline of its own.
  Inventory rescan(Needs needs, Duration timeout);

  // Whether --from names several nodes.
  bool reads_many() const { return saved_.are_many(); }

  // What `digest` makes of each of those, in their order. It is called on several threads at once.
  template <class Digest>
  auto map_saved(const Digest& digest) {
    return saved_.map(reader(), digest);
  }

  // How a saved node's text becomes its document.
  SavedNodes::Reader reader();

  // Writes the whole result to standard output, or atomically to the -o file if that differs.
  void print(std::string_view text) const;

  // As JSON or YAML if a flag asks for that. False if none does.
  bool print_as_data(const Json& value) const;

  bool wants_data() const { return options_.json || options_.yaml; }
  bool wants_colour() const;

 private:
  const Policy& policy();
  ScanOptions scan_for(Needs needs);

  GlobalOptions options_;
  Mistakes tolerated_ = Mistakes::none;
  std::optional<Config> config_;
  std::optional<Policy> policy_;
  SavedNodes saved_;
  Scanner scanner_;
  std::optional<Capture> last_scan_;
  std::chrono::steady_clock::time_point deadline_;
};

// A saved inventory as it stands, or a dump as it is judged without the site's expectations.
Document read_unjudged(const Path& file);

// For the commands that list a node's GPUs: a warning if there may be more.
OptionalText warning_of_more_gpus(const Inventory& inventory);

// "gpuinv: MESSAGE" on standard error.
void complain(std::string_view message);

}  // namespace gpuinv
