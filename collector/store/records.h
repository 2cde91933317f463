#pragma once

// The records that are stored whole, as gzipped JSON with a version. A key that is missing reads as
// its member's default, so a new member needs no migration.

#include "collector/model/error_counts.h"
#include "collector/model/order.h"
#include "collector/model/summary.h"

namespace gpuinv::collector {

// A note that a report was taken, so that it is recognised if it comes again.
struct Receipt {
  std::string report_id;
  OptionalText boot_id;
  Moment moment;
};

// What a node's next report is compared with, besides its timeline.
struct RecentReports {
  std::vector<Receipt> receipts;  // The last few.
  std::vector<OtherBoot> other_boots;

  // A report that began an entry is known for ever by that. Any other that comes again after its
  // receipt has gone is taken for a late one, which changes nothing.
  void add(Receipt receipt) {
    constexpr std::size_t kMostReceipts = 32;
    if (receipts.size() >= kMostReceipts) receipts.erase(receipts.begin());
    receipts.push_back(std::move(receipt));
  }
};

// What is kept of a node's latest report, and is no part of its history.
struct NodeDetails {
  std::string collected_at;
  std::optional<SlurmNode> slurm;                  // From the last one that could be described.
  std::optional<SlurmNode> slurm_without_missing;  // Takes its place once no GPU is missed.
  OptionalText slurm_error;                        // Why `slurm` is not from the latest.
};

// What release 0.1.0 stored of each node, as far as it is still needed.
struct Version1Node {
  std::optional<SlurmNode> slurm;
  Timestamp first_seen = 0;
  Timestamp last_seen = 0;
};

// For the types that records.cpp lists at its end.
template <class Record>
std::string pack(const Record& record);

// A record's JSON, by which two can be compared.
std::string as_text(const Observation& seen);
std::string as_text(const TimelineState& state);

// Gives nothing without bytes, or for a damaged record, which the log names by `what` and `id`.
template <class Record>
std::optional<Record> unpack(const OptionalText& bytes, std::string_view what, std::string_view id);

}  // namespace gpuinv::collector
