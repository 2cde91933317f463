#include "cli/command.h"
#include "render/table.h"

namespace gpuinv {

Action declare_list(CLI::App&) {
  return [](Session& session) {
    const Document document = session.document(
        session.options().json || session.options().yaml ? need::kAll : need::kVerdict);
    if (!session.print_as_data(*document.json)) {
      session.print(render_table(document.inventory,
                                 session.options().type.value_or(TypeFilter::all),
                                 session.wants_colour()));
    }
    return 0;
  };
}

}  // namespace gpuinv
