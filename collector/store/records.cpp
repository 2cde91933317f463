#include "collector/store/records.h"

#include "gzip/gzip.h"
#include "inventory/codec.h"

namespace gpuinv {

void fields(Is<SlurmType> auto& type, auto&& field) {
  field("name", type.name);
  field("model", type.model);
  field("from_settings", type.from_settings);
}

void fields(Is<SlurmNode> auto& node, auto&& field) {
  field("name", node.name);
  field("cpus", node.cpus);
  field("real_memory_mib", node.real_memory_mib);
  field("gres", node.gres);
  field("features", node.features);
  field("autodetect", node.autodetect);
  field("gres_lines", node.gres_lines);
  field("comments", node.comments);
  field("types", node.types);
  field("warnings", node.warnings);
}

namespace collector {

void fields(Is<Model> auto& model, auto&& field) {
  field("type", model.type);
  field("vendor", model.vendor);
  field("name", model.name);
  field("driver", model.driver);
  field("vbios", model.vbios);
  field("capability", model.capability);
  field("memory_bytes", model.memory_bytes);
  field("memory_shared_with_host", model.memory_shared_with_host);
  field("extensions", model.extensions);
}

void fields(Is<DeviceSummary> auto& device, auto&& field) {
  field("id", device.id);
  field("reported_id", device.reported_id);
  field("serial", device.serial);
  field("address", device.address);
  field("state", device.state);
  field("has_uuid", device.has_uuid);
  field("last_known", device.last_known);
  field("partitions", device.partitions);
  field("model", device.model);
}

void fields(Is<NodeSummary> auto& node, auto&& field) {
  field("hostname", node.hostname);
  field("first_seen", node.first_seen);
  field("last_seen", node.last_seen);
  field("collected_at", node.collected_at);
  field("reported_state", node.reported_state);
  field("problem", node.problem);
  field("findings", node.findings);
  field("blind", node.blind);
  field("make", node.make);
  field("product", node.product);
  field("labels", node.labels);
  field("models", node.models);
  field("devices", node.devices);
  field("slurm", node.slurm);
  field("slurm_error", node.slurm_error);
}

void fields(Is<Ledger> auto& ledger, auto&& field) {
  field("boot_id", ledger.boot_id);
  field("uptime_ms", ledger.uptime_ms);
  field("known", ledger.known);
}

namespace {

std::string pack_record(const auto& record) {
  return gzip(encode(record).dump(-1, ' ', false, Json::error_handler_t::replace));
}

template <class Record>
Record unpack_record(std::string_view bytes) {
  Record record;
  decode(Json::parse(gunzip(bytes)), record);
  return record;
}

}  // namespace

std::string pack(const NodeSummary& summary) { return pack_record(summary); }
std::string pack(const Ledger& ledger) { return pack_record(ledger); }
NodeSummary unpack_summary(std::string_view bytes) { return unpack_record<NodeSummary>(bytes); }
Ledger unpack_ledger(std::string_view bytes) { return unpack_record<Ledger>(bytes); }

}  // namespace collector
}  // namespace gpuinv
