#include "config/fault_settings.h"

#include "base/text.h"

namespace gpuinv {
namespace {

std::map<int, Severity> read_severities(const Setting& table) {
  std::map<int, Severity> severities;
  table.for_each([&](const std::string& key, const Setting& value) {
    const auto code = parse_number<int>(key);
    const auto severity = parse_enum<Severity>(value.text());
    if (!code || *code < 0) value.refuse("is no code; give its number");
    if (!severity) value.refuse("must be info, warning or critical");
    severities[*code] = *severity;
  });
  return severities;
}

}  // namespace

Severity FaultSettings::severity_of(const Fault& fault) const {
  const auto& table = fault.kind == FaultKind::sxid ? sxid_severities : xid_severities;
  const auto own = fault.code ? table.find(*fault.code) : table.end();
  return own != table.end() ? own->second : fault.severity;
}

FaultSettings read_fault_settings(const Setting& section) {
  FaultSettings settings;
  const auto read_tables = [&](const Setting& tables) {
    tables.read({
        {"xid", [&](auto& table) { settings.xid_severities = read_severities(table); }},
        {"sxid", [&](auto& table) { settings.sxid_severities = read_severities(table); }},
    });
  };
  section.read({
      {"severity", read_tables},
      {"remember_cards", [&](auto& value) { settings.remember_cards = value.boolean(); }},
      {"share_processes", [&](auto& value) { settings.share_processes = value.boolean(); }},
  });
  return settings;
}

}  // namespace gpuinv
