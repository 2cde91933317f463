#include <fmt/core.h>

#include <algorithm>

#include "base/find.h"
#include "inventory/diff.h"
#include "inventory/fabric.h"

namespace gpuinv {
namespace {

std::string nameplate_of(const Adapter& adapter) {
  return fmt::format("{} ({}{})", adapter.model.value_or("an adapter"), adapter.id,
                     adapter.serial ? ", serial " + *adapter.serial : "");
}

OptionalText condition_of(const AdapterPort& port) {
  if (!port.state) return std::nullopt;
  const std::string state(name_of(*port.state));
  return port.gbps ? fmt::format("{} at {:g} Gb/s", state, *port.gbps) : state;
}

class AdapterChanges {
 public:
  void add(ChangeKind kind, const Adapter& adapter, OptionalText before, OptionalText after,
           std::string_view what) {
    list.push_back({.kind = kind,
                    .address = adapter.pci ? std::optional(adapter.pci->address) : std::nullopt,
                    .before = std::move(before),
                    .after = std::move(after),
                    .message = fmt::format("{}: {}", title_of(adapter), what),
                    .adapter = adapter.id});
  }

  void compare(const Adapter& was, const Adapter& is) {
    const auto watch = [&](ChangeKind kind, std::string_view label, const OptionalText& before,
                           const OptionalText& after) {
      if (differs(before, after))
        add(kind, is, before, after,
            fmt::format("{} changed from {} to {}", label, *before, *after));
    };
    if (has_own_id(was) && has_own_id(is) && was.id != is.id) {
      add(ChangeKind::adapter_replaced, is, was.id, is.id,
          fmt::format("replaced {} with {}", nameplate_of(was), nameplate_of(is)));
    } else {
      if (was.pci && is.pci)
        watch(ChangeKind::adapter_moved, "address", place_of(was), place_of(is));
      watch(ChangeKind::firmware_changed, "firmware", was.firmware, is.firmware);
    }
    watch(ChangeKind::adapter_renamed, "name", was.name, is.name);
    for (const AdapterPort& port : is.ports) {
      if (const AdapterPort* before = find_by(was.ports, &AdapterPort::port, port.port)) {
        watch(ChangeKind::port_changed, fmt::format("port {}", port.port), condition_of(*before),
              condition_of(port));
      }
    }
  }

  std::vector<Change> list;
};

}  // namespace

std::vector<Change> diff_adapters(const Inventory& before, const Inventory& after) {
  if (!saw_adapters(before) || !saw_adapters(after)) return {};
  std::map<std::string, const Adapter*> left;
  for (const Adapter& was : before.adapters) left.emplace(was.id, &was);
  AdapterChanges changes;
  Adapters newcomers;
  for (const Adapter& is : after.adapters) {
    if (const auto was = left.extract(is.id)) {
      changes.compare(*was.mapped(), is);
    } else {
      newcomers.push_back(&is);
    }
  }
  std::multimap<std::string, const Adapter*> vacated;
  for (const auto& was : left) vacated.emplace(place_of(*was.second), was.second);
  for (const Adapter* is : newcomers) {
    if (const auto was = vacated.extract(place_of(*is))) {
      changes.compare(*was.mapped(), *is);
    } else {
      changes.add(ChangeKind::adapter_added, *is, {}, is->id, "added " + nameplate_of(*is));
    }
  }
  for (const auto& [place, was] : vacated)
    changes.add(ChangeKind::adapter_removed, *was, was->id, {}, "removed " + nameplate_of(*was));
  return std::move(changes.list);
}

}  // namespace gpuinv
