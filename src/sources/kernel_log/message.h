#pragma once

// What one message of the kernel says about a GPU, an adapter or a PCIe port. Its views point into
// that message.

#include <span>

#include "inventory/fault.h"

namespace gpuinv {

// What the tables say of a fault. Its text is stored, and tells one fault from another.
struct Meaning {
  std::string_view text;
  Severity severity = Severity::info;
  Blame blame = Blame::unknown;
  Remedy action = Remedy::none;
  bool failed_to_start = false;  // Such a fault is over once the GPU answers.
};

inline constexpr Meaning kCouldNotStart{"the driver could not start the GPU", Severity::critical,
                                        Blame::unknown, Remedy::reboot, true};
inline constexpr Meaning kOffTheBus{"the GPU has fallen off the bus", Severity::critical,
                                    Blame::hardware, Remedy::reboot};

// This message names no GPU, and matters more while links are down.
inline constexpr Meaning kLinksNotUp{"the NVLinks could not all be brought up", Severity::warning};

// For an error that the driver called harmless, and then named as the cause of a clean-up.
inline constexpr Meaning kEndedAJob{"an error ended a job, and the GPU carries on",
                                    Severity::warning};

struct LogMessage {
  enum class Role {
    fault,
    echo,     // It repeats a fault, and counts only if that was not seen.
    cleanup,  // A job was ended by the fault that has this code.
    process,  // It names the process of the fault before it.
    uuid,     // `detail` is the UUID of the GPU at this address.
    serial,   // `detail` is its serial number.
  };

  // NVIDIA's driver has changed what it asks for.
  struct RecoveryChange {
    RecoveryAction before;
    RecoveryAction after;
  };

  Role role = Role::fault;
  FaultKind kind = FaultKind::driver;
  std::optional<int> code;
  std::optional<PciAddress> address;
  std::optional<Component> component;
  Meaning meaning;
  std::string_view detail;
  std::optional<int> pid;
  std::string_view process_name;
  std::optional<RecoveryChange> recovery;
  bool may_be_no_gpu = false;  // The address is a port's, or that of any other device.
};

// What earlier messages have said that a later one needs.
struct LogContext {
  std::optional<PciAddress> subject;   // The GPU that NVIDIA's driver last named.
  std::optional<PciAddress> declined;  // A device that this driver leaves alone on purpose.
  std::uint32_t aer_errors = 0;  // The unmasked bits of the last error that firmware reported.
};

// A process names itself, and drivers print that name. So patterns start at the message's start,
// and what follows a name is read from the message's end.
std::optional<LogMessage> parse_message(std::string_view message, LogContext& context);

// Whether it starts as the messages of the kernel's drivers do.
bool looks_like_a_drivers(std::string_view message);

// A row of a driver's table. The pattern is as for take_like().
struct MessageRow {
  std::string_view pattern;
  Meaning meaning;
  LogMessage::Role role = LogMessage::Role::fault;
};

// The message by the first row that the text starts like.
std::optional<LogMessage> match_rows(std::span<const MessageRow> rows, std::string_view text);

// The parts of parse_message(). The last three take what follows "DRIVER ADDRESS: ", and leave the
// address to their caller.
std::optional<LogMessage> parse_nvrm(std::string_view message, LogContext& context);
std::optional<LogMessage> parse_nvswitch(std::string_view message);
std::optional<LogMessage> parse_drm(std::string_view driver, std::string_view text);
std::optional<LogMessage> parse_network(std::string_view text);
std::optional<LogMessage> parse_pcie(std::string_view text, LogContext& context);

// What an error of a PCIe port means where nobody knows what is below that port.
Meaning meaning_for_a_port(const Meaning& for_a_gpu);

// `text` is what follows the code and the process.
Meaning meaning_of_xid(int code, std::string_view text);

// For an Xid 45 that was "caused by previous Xid" of this code.
Meaning meaning_of_cleanup_after(int code);

}  // namespace gpuinv
