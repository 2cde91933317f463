#pragma once

// What repairs leave on the node's disk: how often each card was repaired, and the evidence.

#include "base/files.h"
#include "inventory/document.h"
#include "slurm/drain.h"

namespace gpuinv::slurm {

// What a repair is for. With neither member, it is the node as a whole.
struct RepairedCard {
  std::optional<PciAddress> address;
  OptionalText id;  // Unset if the card reports no identity.
};

// The card that the reason names first. After a reboot, nothing else remembers it.
RepairedCard card_named_by(const Drain& drain, const Inventory& inventory);

// The folder `repair` in the state folder.
class RepairRecords {
 public:
  explicit RepairRecords(const Path& state_dir) : folder_(state_dir / "repair") {}

  const Path& folder() const { return folder_; }

  // Within the last 30 days.
  int attempts_on(const RepairedCard& card, Time now) const;

  // Adds a new attempt, and more until the card or its place has this many. That makes up for a
  // disk that was lost since the repair began. Throws FileError.
  void count_up_to(int attempts, bool is_new, const RepairedCard& card, Time now) const;

  // These three save one kind of evidence each, and throw Error.
  void save_inventory(const Document& document) const;
  void save_kernel_log(const Inventory& inventory, const Path& sysroot) const;
  void save_vendor_report(const Inventory& inventory, Duration limit) const;

 private:
  Path folder_;
};

}  // namespace gpuinv::slurm
