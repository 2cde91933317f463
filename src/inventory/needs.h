#pragma once

namespace gpuinv {

// What a command or format needs to know, beyond the host and the bus. A source is asked only where
// it serves a need, and only for that much.
struct Needs {
  unsigned bits = 0;

  constexpr bool operator==(const Needs&) const = default;
  constexpr Needs operator|(Needs other) const { return {bits | other.bits}; }
  constexpr Needs without(Needs other) const { return {bits & ~other.bits}; }
  constexpr bool includes(Needs other) const { return (bits & other.bits) != 0; }  // Any of them.
};

namespace need {

inline constexpr Needs kLayout{1 << 0};    // Names, memory, partitions and links.
inline constexpr Needs kHealth{1 << 1};    // All that a finding on a device can come from.
inline constexpr Needs kReadings{1 << 2};  // Clocks, power, heat and use.
inline constexpr Needs kDetails{1 << 3};   // What only the inventory and `show` print.
inline constexpr Needs kAudit{1 << 4};     // Checks that take tens of milliseconds a device.
inline constexpr Needs kRuntime{1 << 5};   // The vendor's compute API: CUDA.
inline constexpr Needs kOpenCl{1 << 6};
inline constexpr Needs kFaults{1 << 7};  // Of kHealth, only the kernel log and the node's memory.
inline constexpr Needs kProcesses{1 << 8};  // Who is on the GPUs. It is not in kAll.
inline constexpr Needs kAdapters{1 << 9};   // Apart, so that a hung one delays no scheduler's file.
inline constexpr Needs kFitness{1 << 10};   // Of kHealth, not what only warns.
inline constexpr Needs kChoice{1 << 11};    // All of kOffer, where there are GPUs to choose from.
inline constexpr Needs kIdentity{1 << 12};  // Of kLayout, only names, UUIDs and addresses.

// What --quick leaves out, and the agent's routine scans reuse.
inline constexpr Needs kCostly = kAudit | kRuntime | kOpenCl;
inline constexpr Needs kBareOffer = kLayout | kFitness | kFaults;  // Which, but not how well.
inline constexpr Needs kOffer = kLayout | kHealth;
inline constexpr Needs kVerdict = kOffer | kAdapters | kCostly;
inline constexpr Needs kAll = kVerdict | kReadings | kDetails;

}  // namespace need
}  // namespace gpuinv
