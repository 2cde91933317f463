#pragma once

// What is stored as gzipped JSON. Later releases must read these keys, or migrate the database.

#include "collector/fleet/summary.h"
#include "collector/history/memory.h"
#include "collector/history/order.h"

namespace gpuinv::collector {

struct Receipt {
  std::string report_id;
  OptionalText boot_id;
  Moment moment;
};

// What a node's next report is held against, beside its timeline.
struct Ledger {
  std::vector<Receipt> receipts;  // The last few.
  std::vector<Rival> rivals;

  // Ids of reports that began an entry last for ever. An older repeat of any other is still late.
  void add(Receipt receipt) {
    constexpr std::size_t kMostReceipts = 32;
    if (receipts.size() >= kMostReceipts) receipts.erase(receipts.begin());
    receipts.push_back(std::move(receipt));
  }
};

// For Observation, Memory, Ledger, NodeSummary and Mailbox.
template <class Record>
std::string pack(const Record& record);

// Equal for equal ones.
std::string as_text(const Observation& seen);

// A damaged one is none, and the log names it by `what` and `id`.
template <class Record>
std::optional<Record> unpack(std::string_view bytes, std::string_view what, std::string_view id);

}  // namespace gpuinv::collector
