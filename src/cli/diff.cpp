#include "inventory/diff.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "inventory/codec.h"

namespace gpuinv {

Action declare_diff(CLI::App& command) {
  const auto files = std::make_shared<std::pair<std::string, std::string>>();
  command.add_option("OLD", files->first, "The earlier inventory (- is standard input)")
      ->required();
  command.add_option("NEW", files->second, "The later one")->required();
  return [files](Session& session) {
    const auto read = [&](const Path& file) {
      constexpr std::size_t kMostCards = 1024;  // Pairing them grows with the square.
      Inventory inventory = session.filtered(read_unjudged(file)).inventory;
      if (std::max(inventory.devices.size(), inventory.adapters.size()) > kMostCards)
        throw Error("{}: a node has at most {} devices or adapters", input_name(file), kMostCards);
      return inventory;
    };
    const Inventory before = read(files->first);
    const std::vector<Change> changes = diff(before, read(files->second));
    Json list = Json::array();
    std::string lines;
    for (const Change& change : changes) {
      list.push_back({{"kind", name_of(change.kind)},
                      {"device", encode(change.device)},
                      {"adapter", encode(change.adapter)},
                      {"pci_address", encode(change.address)},
                      {"before", encode(change.before)},
                      {"after", encode(change.after)},
                      {"message", change.message}});
      lines += one_line(change.message) + '\n';
    }
    if (!session.print_as_data({{"changes", list}})) session.print(lines);
    return changes.empty() ? 0 : 1;
  };
}

}  // namespace gpuinv
