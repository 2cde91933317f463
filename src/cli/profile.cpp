#include "render/profile.h"

#include "cli/command.h"
#include "health/verdict.h"
#include "inventory/queries.h"

namespace gpuinv {

Action declare_profile(CLI::App& command) {
  struct Flags {
    OptionalText name;
    OptionalText nodes;
  };
  const auto flags = std::make_shared<Flags>();
  add_value(command, "--name", "NAME", flags->name,
            "The profile's name (the GPUs' model and number)");
  add_value(command, "--nodes", "LIST", flags->nodes,
            "The nodes that it is for, such as gpu[101-132] (this one)");
  return [flags](Session& session) {
    if (flags->nodes) static_cast<void>(Hostlist(*flags->nodes));
    const Inventory inventory = session.document(need::kAll).inventory;
    const Verdict verdict = verdict_on(inventory);
    if (verdict.status == NodeStatus::unknown) throw Error("{}", verdict.summary);
    if (const OptionalText cause = why_list_is_partial(inventory))
      throw Error("the node could not be read: {}", *cause);
    if (verdict.status != NodeStatus::ok) {
      complain("warning: this node may be no good example: " + verdict.summary);
    }
    session.print(render_profile(inventory, flags->name, flags->nodes));
    return 0;
  };
}

}  // namespace gpuinv
