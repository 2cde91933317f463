#include "agent/memory_keeper.h"

#include <utility>

#include "agent/storage.h"
#include "inventory/queries.h"
#include "sources/node_memory/files.h"
#include "sources/node_memory/recall.h"

namespace gpuinv {
namespace {

// Their counts are left out, because a failing GPU logs its fault anew whenever a scan opens it.
std::set<std::string> serious_faults_in(const NodeMemory& memory, const FaultSettings& settings) {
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

MemoryKeeper::~MemoryKeeper() {
  try {
    save();
  } catch (const Error& error) {
    spdlog::warn("cannot keep the node's memory: {}", error.what());
  }
}

void MemoryKeeper::save() {
  const auto unsaved = std::exchange(unsaved_, {});
  if (!unsaved) return;
  store(unsaved->file, unsaved->text, 0644);
  saved_fingerprint_ = unsaved->fingerprint;
  sweep_temporaries(unsaved->file.parent_path(), std::chrono::minutes(10));
  // At least daily, so that after a crash no card was last seen months ago.
  next_save_ = Steady::now() + std::chrono::hours(24);
}

void MemoryKeeper::begin(const Path& state_dir) {
  std::error_code error;
  if (std::filesystem::exists(state_dir / kMemoryFile, error) || error) return;
  saved_fingerprint_.clear();
  try {
    store(state_dir / kMemoryFile, text_of_memory({}), 0644);
  } catch (const Error&) {
    return;  // `keep` will meet it too, and says so.
  }
}

// Either copy is worth having, so trouble with one does not keep the other from being written.
void MemoryKeeper::store_copies(const NodeMemory& memory, const AgentSettings& settings) {
  unsaved_ = {settings.state_dir / kMemoryFile, text_of_memory(memory),
              fingerprint_of_memory(memory)};
  try {
    store(settings.run_dir / kMemoryFile, unsaved_->text, 0644);
  } catch (const Error&) {
    save();
    throw;
  }
  if (unsaved_->fingerprint != saved_fingerprint_ || Steady::now() >= next_save_) save();
}

bool MemoryKeeper::keep(const Capture& capture, const Inventory& inventory, const Config& config) {
  NodeMemory memory = recall(capture, inventory);
  const auto private_names =
      config.faults.share_processes ? std::nullopt : std::optional(take_process_names(memory));
  const Path file = config.agent.state_dir / kMemoryFile;
  try {
    // What could not be read this time may be whole, and must not be replaced on the disk.
    if (capture.report<HistoryReport>()->is_unreadable)
      store(config.agent.run_dir / kMemoryFile, text_of_memory(memory), 0644);
    if (!probe_is_ok(inventory, kHistoryProbe))
      throw Error("{}", describe(*find_probe(inventory, kHistoryProbe)));
    if (capture.report<HistoryReport>()->is_damaged) {
      spdlog::warn("{}", find_probe(inventory, kHistoryProbe)->detail.value_or(""));
      std::error_code ignored;
      std::filesystem::rename(file, file.string() + ".damaged", ignored);
      saved_fingerprint_.clear();
    }
    if (private_names)
      store_process_names(config.agent.state_dir, config.agent.run_dir, *private_names);
    store_copies(memory, config.agent);
    trouble_.clear("the node's memory is current again");
  } catch (const Error& error) {
    trouble_.report(fmt::format("cannot keep the node's memory: {}", error.what()));
  }
  const auto serious = serious_faults_in(memory, config.faults);
  return std::exchange(serious_faults_, serious) != serious;
}

}  // namespace gpuinv
