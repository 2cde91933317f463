#include "collector/ingest/ingest.h"

#include "base/find.h"
#include "inventory/diff.h"

namespace gpuinv::collector {
namespace {

// Clocks lie. Reports that lack a boot id or an uptime count in the order in which they arrive.
bool is_late(Store& store, const Node& node, const Ledger& ledger) {
  if (!node.boot_id) return false;
  if (node.boot_id != ledger.boot_id) return !store.note_boot(node.hostname, *node.boot_id);
  return node.uptime_ms && node.uptime_ms < ledger.uptime_ms;
}

// Only a UUID follows a chip from node to node, and processors of one model can share theirs.
std::optional<Event> arrival_from_elsewhere(Store& store, const Device& device,
                                            const std::string& node, Timestamp now) {
  if (!device.uuid || device.type == DeviceType::cpu) return std::nullopt;
  std::vector<Placement> earlier = store.placements(device.id, std::nullopt, 1);
  if (earlier.empty() || earlier.front().node == node) return std::nullopt;
  Placement& last = earlier.front();
  last.until = now;  // That node may be switched off, and never say that the device has left.
  store.update_placement(last);
  return Event{.kind = std::string(name_of(ChangeKind::device_moved)),
               .device = device.id,
               .before = last.node,
               .after = node,
               .from_node = last.node,
               .message = fmt::format(
                   "{} ({}{}) moved here from node {}", device.name.value_or("a device"), device.id,
                   device.serial ? ", serial " + *device.serial : "", last.node)};
}

void place_devices(Store& store, const std::string& node, const std::optional<Inventory>& before,
                   Step& step, Timestamp now) {
  std::map<std::string, Placement> left;
  for (const Placement& placement : store.present_placements(node)) {
    left[placement.device] = placement;
  }
  for (const Device& device : step.known.devices) {
    const Placement here{device.id,
                         node,
                         clip_known(device.name),
                         clip_known(device.serial),
                         device.pci ? OptionalText(to_string(device.pci->address)) : std::nullopt,
                         now};
    if (const auto was = left.extract(device.id)) {
      const Placement& old = was.mapped();
      if (old.name != here.name || old.serial != here.serial || old.address != here.address) {
        store.update_placement(here);
      }
    } else if (!before || find_by(before->devices, &Device::id, device.id) == nullptr) {
      // Only on arrival, or two nodes that show one UUID would pass it back and forth for ever.
      if (const auto moved = arrival_from_elsewhere(store, device, node, now)) {
        step.events.push_back(*moved);
      }
      store.begin_placement(here);
    }
  }
  for (auto& entry : left) {
    entry.second.until = now;
    store.update_placement(entry.second);
  }
}

}  // namespace

Ingested ingest(Store& store, const Report& report, Timestamp now) {
  const Inventory& latest = report.inventory;
  const std::string& node = latest.node.hostname;
  if (!store.note_report(node, latest.report_id)) return {Outcome::duplicate};

  NodeRecord record = store.load_node(node).value_or(NodeRecord{{.first_seen = now}});
  Ledger& ledger = record.ledger;
  const bool same_fingerprint = ledger.known && ledger.known->fingerprint == latest.fingerprint;
  if (is_late(store, latest.node, ledger)) {
    if (!same_fingerprint) store.add_inventory(node, latest.report_id, {report.body}, now, true);
    return {Outcome::late};
  }

  Step step = follow(ledger.known, latest);
  place_devices(store, node, ledger.known, step, now);
  for (Event& event : step.events) {
    event.time = now;
    event.node = node;
    store.add_event(event);
  }
  // The fingerprint is the sender's word, so it can add to what counts as a change but hide none.
  const bool changed = !same_fingerprint || !step.events.empty();
  if (changed) {
    store.add_inventory(node, latest.report_id, {report.body}, now, false);
  } else {
    store.refresh_inventory(node, {report.body});
  }

  NodeSummary summary = summarize(latest, step.known);
  summary.first_seen = record.summary.first_seen;
  summary.last_seen = now;
  summary.slurm = report.slurm ? report.slurm : record.summary.slurm;
  summary.slurm_error = report.slurm_error;
  record.summary = std::move(summary);
  ledger.known = std::move(step.known);
  if (latest.node.boot_id) {
    ledger.boot_id = latest.node.boot_id;
    ledger.uptime_ms = latest.node.uptime_ms;
  }
  store.save_node(record);
  return {changed ? Outcome::stored : Outcome::unchanged, std::move(record.summary)};
}

bool retire(Store& store, const std::string& node, Timestamp now) {
  if (!store.remove_node(node)) return false;
  for (Placement& placement : store.present_placements(node)) {
    placement.until = now;
    store.update_placement(placement);
  }
  store.add_event({.time = now,
                   .node = node,
                   .kind = std::string(name_of(FleetChange::node_removed)),
                   .message = "removed from the fleet"});
  return true;
}

}  // namespace gpuinv::collector
