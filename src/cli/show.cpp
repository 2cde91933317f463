#include "render/show/show.h"

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "inventory/device_choice.h"

namespace gpuinv {

Action declare_show(CLI::App& command) {
  const auto word = std::make_shared<std::string>();
  const CLI::Option* given = command.add_option(
      "DEVICE", *word, "Its position in the list, its id or the start of that, or its PCI address");
  return [word, given](Session& session) {
    const Document document = session.document(need::kAll);
    const auto position =
        *given ? std::optional(select_device(document.inventory.devices, *word)) : std::nullopt;
    if (!session.print_as_data(position ? document.json->at("devices").at(*position)
                                        : *document.json)) {
      session.print(render_show(document.inventory, position));
    }
    return 0;
  };
}

}  // namespace gpuinv
