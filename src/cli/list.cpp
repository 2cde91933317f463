#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/command.h"
#include "render/field_rows.h"
#include "render/table.h"

namespace gpuinv {
namespace {

constexpr const char* kUsualFields = "host,index,name,address,memory,uuid,state";

struct ListFlags {
  std::vector<std::string> fields;
  bool csv = false;
  bool no_header = false;
};

struct ListedNode {
  std::vector<FieldRow> rows;
  OptionalText warning;
};

std::vector<FieldPath> chosen_fields(const ListFlags& flags) {
  std::vector<FieldPath> fields;
  for (std::string& name :
       split(flags.fields.empty() ? kUsualFields : join(flags.fields, ","), ",")) {
    try {
      fields.emplace_back(std::move(name));
    } catch (const Error& error) {
      throw UsageError("{}", error.what());
    }
  }
  if (fields.empty()) throw UsageError("--fields names no field");
  return fields;
}

int list_fields(Session& session, const ListFlags& flags) {
  const GlobalOptions& options = session.options();
  if (flags.csv && session.wants_data()) throw UsageError("choose one of --csv, --json and --yaml");
  const std::vector<FieldPath> fields = chosen_fields(flags);
  Needs needs = options.type == TypeFilter::all ? need::kIdentity | need::kOpenCl : need::kIdentity;
  for (const FieldPath& field : fields) needs = needs | field.needs();

  const auto rows_of = [&](const Document& document) {
    return ListedNode{field_rows(document, fields, options.type.has_value()),
                      warning_of_more_gpus(document.inventory)};
  };
  std::vector<FieldRow> rows;
  const auto add = [&](ListedNode node) {
    std::ranges::move(node.rows, std::back_inserter(rows));
    if (node.warning) complain(*node.warning);
  };
  int status = 0;
  if (session.reads_many()) {
    for (auto& node : session.map_saved(rows_of)) {
      if (node.result) add(std::move(*node.result));
      if (node.result) continue;
      complain(node.error);
      status = 1;
    }
  } else {
    add(rows_of(session.named_document(needs)));
  }
  if (session.wants_data()) {
    session.print_as_data(field_objects(fields, rows));
  } else {
    session.print((flags.csv ? field_csv : field_table)(fields, rows, !flags.no_header));
  }
  return status;
}

int list_devices(Session& session) {
  const Document document = session.document(session.wants_data() ? need::kAll : need::kVerdict);
  if (!session.print_as_data(*document.json)) {
    if (const OptionalText warning = warning_of_more_gpus(document.inventory)) complain(*warning);
    session.print(render_table(document.inventory, session.options().type.value_or(TypeFilter::all),
                               session.wants_colour()));
  }
  return 0;
}

}  // namespace

Action declare_list(CLI::App& command) {
  const auto flags = std::make_shared<ListFlags>();
  add_value(command, "--fields", "NAMES", flags->fields,
            "Print these columns, such as host,serial,pci.address");
  command.add_flag("--csv", flags->csv, "Print the columns as CSV");
  command.add_flag("--no-header", flags->no_header, "Leave out the line with the columns' names");
  return [flags](Session& session) {
    const bool wants_rows =
        !flags->fields.empty() || flags->csv || flags->no_header || session.reads_many();
    return wants_rows ? list_fields(session, *flags) : list_devices(session);
  };
}

}  // namespace gpuinv
