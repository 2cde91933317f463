#include "agent/memory_keeper.h"

#include "agent/storage.h"
#include "inventory/queries.h"
#include "sources/history/files.h"
#include "sources/history/recall.h"

namespace gpuinv {
namespace {

// Not by how often they came: a failing GPU logs its fault anew whenever a scan opens it.
std::set<std::string> serious_faults_in(const Memory& memory, const FaultSettings& settings) {
  std::set<std::string> faults;
  for (const LoggedFault& logged : memory.faults) {
    const Fault& fault = logged.fault;
    if (logged.recovered || logged.cleared || fault.boot_id != memory.log.boot_id ||
        settings.severity_of(fault) == Severity::info)
      continue;
    faults.insert(to_string(fault.pci_address.value_or(PciAddress{})) + describe(fault));
  }
  return faults;
}

}  // namespace

bool MemoryKeeper::keep(const Capture& capture, const Inventory& inventory, const Config& config) {
  const Memory memory = recall(capture, inventory);
  const Path file = config.agent.state_dir / kMemoryFile;
  try {
    // What could not be read this time may be whole, and must not be replaced.
    if (!probe_is_ok(inventory, kHistoryProbe))
      throw Error("{}", describe(*find_probe(inventory, kHistoryProbe)));
    if (capture.report<HistoryReport>()->is_damaged) {
      spdlog::warn("{}", find_probe(inventory, kHistoryProbe)->detail.value_or(""));
      std::error_code ignored;
      std::filesystem::rename(file, file.string() + ".damaged", ignored);
    }
    store(file, text_of_memory(memory), 0644);
    sweep_temporaries(config.agent.state_dir, std::chrono::minutes(10));
    trouble_.clear("the node's memory is current again");
  } catch (const Error& error) {
    trouble_.report(fmt::format("cannot keep the node's memory: {}", error.what()));
  }
  const auto serious = serious_faults_in(memory, config.faults);
  return std::exchange(serious_faults_, serious) != serious;
}

}  // namespace gpuinv
