#include "render/show/show.h"

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "inventory/device_choice.h"
#include "inventory/fabric.h"

namespace gpuinv {

Action declare_show(CLI::App& command) {
  const auto word = std::make_shared<std::string>();
  const CLI::Option* given =
      command.add_option("DEVICE", *word,
                         "Its position, PCI address, serial number, device file or the start of "
                         "its id; or an adapter's name");
  const CLI::Option* is_short = command.add_flag("--short")->description(
      "Print only what is most often asked for, in some 15 lines a device");
  return [word, given, is_short](Session& session) {
    const Document document = session.document(need::kAll);
    const std::vector<Adapter>& adapters = document.inventory.adapters;
    for (std::size_t at = 0; at < adapters.size(); ++at) {
      if (!is_named_by(adapters[at], *word)) continue;
      if (!session.print_as_data(document.json->at("adapters").at(at)))
        session.print(render_adapter(document.inventory, adapters[at]));
      return 0;
    }
    const auto position =
        *given ? std::optional(select_device(document.inventory.devices, *word)) : std::nullopt;
    if (!session.print_as_data(position ? document.json->at("devices").at(*position)
                                        : *document.json)) {
      session.print((*is_short ? render_summary : render_show)(document.inventory, position));
    }
    return 0;
  };
}

}  // namespace gpuinv
