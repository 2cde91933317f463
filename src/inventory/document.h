#pragma once

// Reads inventories from JSON and writes them to it. The published schema and the check here both
// follow from the model's lists of fields, and a test holds them against each other.

#include <memory>

#include "base/files.h"
#include "base/json.h"
#include "inventory/inventory.h"

namespace gpuinv {

// An inventory beside its JSON. The JSON of one that was read keeps fields from newer releases.
struct Document {
  Inventory inventory;
  std::shared_ptr<const Json> json;
};

// Gives the inventory its fingerprint.
Document make_document(Inventory inventory);

// A saved document with the findings and states of its inventory as judged anew.
Document with_judgement(const Document& saved, const Inventory& judged);

// schema/inventory-1.schema.json.
std::string_view schema_text();

// Up to `most` ways in which the JSON is not an inventory that this release can read, each as
// "PATH: WHAT IS WRONG".
std::vector<std::string> find_faults(const Json& json, std::size_t most);

// The typed model, in today's terms whichever release wrote it. Throws Error with the first fault.
Inventory validated_inventory(const Json& json);

// The same for text, and for a file, plain or gzipped ("-" is standard input), which errors name.
Document parse_document(std::string_view text);
Document read_document(const Path& path);

// The same for JSON that is known to be valid.
Inventory decode_inventory(const Json& json);

Json encode_findings(const std::vector<Finding>& findings);
Json encode_faults(const std::vector<Fault>& faults);
Json encode_device(const Device& device);
Json encode_uses(const std::optional<std::vector<GpuUse>>& uses);

enum class TypeFilter { all, gpu, cpu, accelerator, platform_default };
constexpr auto names_of(TypeFilter) {
  return enum_names("all", "gpu", "cpu", "accelerator", "default");
}

// Without the other devices and their findings. Unknown fields of what stays are kept.
Document filter_by_type(Document document, TypeFilter filter);

// Fills in what an older release left out. An inventory that has it already stays as it is.
void upgrade(Inventory& inventory);

}  // namespace gpuinv
