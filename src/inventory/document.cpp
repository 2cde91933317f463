#include "inventory/document.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/ids.h"
#include "inventory/codec.h"
#include "inventory/queries.h"
#include "net/gzip.h"

namespace gpuinv {
namespace {

Json judgement_in(const Inventory& inventory) {
  Json json{{"findings", encode(inventory.findings)},
            {"ignored_findings", encode(inventory.ignored_findings)}};
  for (const Device& device : inventory.devices) {
    json["devices"].push_back({{"state", encode(device.state)},
                               {"state_reason", encode(device.state_reason)},
                               {"set_aside", encode(device.set_aside)}});
  }
  return json;
}

// The ways in which the JSON is not an inventory that this release can read.
std::vector<std::string> read_checked(const Json& json, Inventory& inventory, std::size_t most) {
  if (json.contains("capture_version") && !json.contains("schema_version"))
    return {"$: it is a capture: read it with --replay"};
  if (const auto version = json.find("schema_version");
      version != json.end() && version->is_string()) {
    const auto& text = version->get_ref<const std::string&>();
    if (parse_number<int>(text.substr(0, text.find('.'))).value_or(1) != 1)
      return {"$.schema_version: this release reads major version 1, not " + brief(*version)};
  }
  Decoder decoder(Decoder::Demand::schema, most);
  decoder.read(json, inventory);
  return decoder.faults();
}

bool passes(const Device& device, TypeFilter filter) {
  if (filter != TypeFilter::platform_default) return name_of(device.type) == name_of(filter);
  return std::ranges::any_of(device.opencl,
                             [](const OpenClView& view) { return view.is_default == true; });
}

}  // namespace

Document make_document(Inventory inventory) {
  inventory.fingerprint = fingerprint_of(inventory);
  auto json = std::make_shared<const Json>(encode(inventory));
  return {std::move(inventory), std::move(json)};
}

Document with_judgement(const Document& saved, const Inventory& judged) {
  const Json after = judgement_in(judged);
  if (judgement_in(saved.inventory) == after) return saved;
  Json json = *saved.json;
  for (const char* key : {"findings", "ignored_findings"}) json[key] = after[key];
  for (std::size_t at = 0; at < judged.devices.size(); ++at) {
    json["devices"][at].update(after["devices"][at]);
  }
  json["fingerprint"] = fingerprint_of(judged);
  return {decode_inventory(json), std::make_shared<const Json>(std::move(json))};
}

Document parse_document(std::string_view text) {
  auto json = std::make_shared<const Json>(parse_json(text));
  return {validated_inventory(*json), std::move(json)};
}

Document read_document(const Path& path) {
  const std::string text = read_file(path, kMaxJsonBytes);
  try {
    return is_gzip(text) ? parse_document(gunzip(text, kMaxJsonBytes)) : parse_document(text);
  } catch (const Error& error) {
    throw Error("{}: {}", input_name(path), error.what());
  }
}

Inventory validated_inventory(const Json& json) {
  Inventory inventory;
  const auto faults = read_checked(json, inventory, 1);
  if (!faults.empty()) throw Error("not a valid inventory: {}", faults.front());
  upgrade(inventory);
  return inventory;
}

std::vector<std::string> find_faults(const Json& json, std::size_t most) {
  Inventory unused;
  return read_checked(json, unused, most);
}

std::string_view schema_text() {
  return
#include "inventory-1.schema.json.inc"
      ;
}

Inventory decode_inventory(const Json& json) {
  auto inventory = decode_as<Inventory>(json, "inventory");
  upgrade(inventory);
  return inventory;
}

Json encode_findings(const std::vector<Finding>& findings) { return encode(findings); }

Json encode_faults(const std::vector<Fault>& faults) { return encode(faults); }

Json encode_device(const Device& device) { return encode(device); }

Json encode_uses(const std::optional<std::vector<GpuUse>>& uses) { return encode(uses); }

Document filter_by_type(Document document, TypeFilter filter) {
  if (filter == TypeFilter::all) return document;
  std::set<std::string> dropped;
  for (const Device& device : document.inventory.devices) {
    if (!passes(device, filter)) dropped.insert(device.id);
  }
  if (dropped.empty()) return document;

  Json json = *document.json;
  for (const auto& entry : {std::pair("devices", "id"), std::pair("findings", "device"),
                            std::pair("ignored_findings", "device")}) {
    if (!json.contains(entry.first)) continue;
    std::erase_if(json[entry.first].get_ref<Json::array_t&>(), [&](const Json& item) {
      const auto id = item.find(entry.second);
      return id != item.end() && id->is_string() && dropped.contains(id->get<std::string>());
    });
  }
  // Equal fingerprints promise equal content, so a filtered inventory needs one of its own.
  json["fingerprint"] = hash_text(document.inventory.fingerprint + std::string(name_of(filter)));
  Inventory inventory = decode_inventory(json);
  for (Device& device : inventory.devices)
    device.uses = find_device(document.inventory, device.id)->uses;
  return {std::move(inventory), std::make_shared<const Json>(std::move(json))};
}

}  // namespace gpuinv
