#pragma once

// Chosen columns, a row a device.

#include "inventory/field_path.h"

namespace gpuinv {

using FieldRow = std::vector<Json>;

// A processor that OpenCL shows has a row only on request.
std::vector<FieldRow> field_rows(const Document& document, const std::vector<FieldPath>& fields,
                                 bool with_cpus);

std::string field_table(const std::vector<FieldPath>& fields, const std::vector<FieldRow>& rows,
                        bool with_header);
std::string field_csv(const std::vector<FieldPath>& fields, const std::vector<FieldRow>& rows,
                      bool with_header);

// A list with an object for each row.
Json field_objects(const std::vector<FieldPath>& fields, const std::vector<FieldRow>& rows);

}  // namespace gpuinv
