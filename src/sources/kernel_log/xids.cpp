// What the Xids of NVIDIA's GPUs and the SXids of its switches mean.
//
// The actions are those of NVIDIA's Xid catalog. What takes a reset or more is critical. A fault
// that is blamed on the hardware asks for another card when it keeps coming back. So the hardware
// is not blamed where the catalog points to software, a cable or another device.

#include "base/find.h"
#include "sources/kernel_log/message.h"
#include "sources/kernel_log/reading.h"

namespace gpuinv {
namespace {

constexpr Meaning of_a_job(std::string_view text) { return {text, Severity::info, Blame::job}; }

constexpr Meaning notice(std::string_view text, Blame blame = Blame::unknown) {
  return {text, Severity::info, blame};
}

constexpr Meaning worrying(std::string_view text, Blame blame, Remedy action = Remedy::none) {
  return {text, Severity::warning, blame, action};
}

constexpr Meaning fatal(std::string_view text, Remedy action = Remedy::reset,
                        Blame blame = Blame::hardware) {
  return {text, Severity::critical, blame, action};
}

struct XidRow {
  int first;
  int last;
  Meaning meaning;
};

constexpr Meaning kBadCommands = of_a_job("the job sent commands that the GPU could not run");
constexpr Meaning kCopyEngine = notice("a copy engine raised an error");
constexpr Meaning kVideoEngine = notice("a video or image engine raised an error");
constexpr Meaning kDriverNotice = notice("a notice from the driver, which asks for nothing");
constexpr Meaning kPowerNotice =
    notice("a notice on power or the chip's controllers", Blame::hardware);
constexpr Meaning kSecureLinkNotice = notice("a notice on the encryption of an NVLink");

constexpr XidRow kXids[] = {
    {8, 8, of_a_job("the job's work ran too long and was stopped")},
    {11, 11, kBadCommands},
    {13, 13, of_a_job("the job's code raised an exception, such as an illegal instruction")},
    {14, 14, kDriverNotice},
    {25, 25, kBadCommands},
    {31, 31, of_a_job("the job used an address that is not its own")},
    {32, 32, kBadCommands},
    {37, 38, kDriverNotice},
    {39, 41, kCopyEngine},
    {43, 43, of_a_job("the job was stopped after an error of its own")},
    {44, 44, kDriverNotice},
    {45, 45, of_a_job("the driver cleaned up after a job that was killed or had failed")},
    {46, 46, fatal("the GPU stopped processing")},
    {48, 48, fatal("an uncorrectable memory error")},
    {54, 54, fatal("a power cable is not connected", Remedy::reboot, Blame::unknown)},
    {60, 60, kVideoEngine},
    {62, 62, fatal("a controller inside the GPU halted")},
    {63, 63,
     worrying("faulty memory will be replaced at the next reset", Blame::hardware, Remedy::reset)},
    {64, 64, fatal("faulty memory could not be replaced by a spare", Remedy::replace)},
    {66, 67, kDriverNotice},
    {68, 68, kVideoEngine},
    {69, 69, kBadCommands},
    {70, 72, kCopyEngine},
    {74, 74, fatal("an NVLink failed")},
    {75, 77, kCopyEngine},
    {78, 78,
     notice("a vGPU could not start; host and guest drivers may not match", Blame::software)},
    {79, 79, kOffTheBus},
    {80, 80, kBadCommands},
    {82, 84, kVideoEngine},
    {85, 85, kCopyEngine},
    {86, 86, kVideoEngine},
    {88, 89, kVideoEngine},
    {92, 92, worrying("many memory errors are being corrected", Blame::hardware)},
    {93, 93, kDriverNotice},
    {94, 94, worrying("a memory error ended one job, and was contained", Blame::hardware)},
    {95, 95, fatal("a memory error could not be contained")},
    {96, 105, kVideoEngine},
    {106, 108, kDriverNotice},
    // Often a job's doing. If the GPU needs the catalog's reset, its recovery action says so.
    {109, 109, worrying("the GPU took too long to switch between jobs", Blame::unknown)},
    {110, 110, fatal("the GPU reported a security fault", Remedy::reset, Blame::software)},
    {119, 119, fatal("the GPU's firmware (GSP) did not answer", Remedy::reset, Blame::software)},
    {120, 120, fatal("the GPU's firmware (GSP) failed", Remedy::reset, Blame::software)},
    {121, 121, notice("an error on the link to the CPU was corrected")},
    {126, 135, kCopyEngine},
    {136, 136, fatal("an NVLink could not be trained")},
    {137, 138, kDriverNotice},
    {139, 139, kVideoEngine},
    {140, 140, fatal("the GPU could not recover from a memory error")},
    {141, 141, kDriverNotice},
    {142, 142, fatal("a video encoder failed", Remedy::replace)},
    {143, 143, fatal("the GPU could not initialise")},
    {144, 150, worrying("an NVLink raised an error", Blame::unknown)},
    {151, 151,
     worrying("a key could not be rotated; restart the guest", Blame::software, Remedy::reboot)},
    {152, 153, kDriverNotice},
    {154, 154, worrying("the driver asks for a recovery", Blame::unknown)},
    {155, 155, fatal("an NVLink went down", Remedy::reset, Blame::software)},
    {156, 156, fatal("a faulty part of the chip was retired", Remedy::reset, Blame::unknown)},
    {157, 157, kDriverNotice},
    {158, 158, fatal("the GPU timed out inside")},
    {159, 159, fatal("a request over the link to the CPU failed", Remedy::reset, Blame::unknown)},
    {160, 161, notice("a notice on the repair of a memory channel")},
    {162, 165, kPowerNotice},
    {166, 166, kSecureLinkNotice},
    {167, 167, notice("a PCIe request timed out", Blame::hardware)},
    {168, 168, notice("errors have reduced the GPU's usable memory", Blame::hardware)},
    {169, 169, kPowerNotice},
    {170, 170, kSecureLinkNotice},
    {171, 171, fatal("an uncorrectable error in the GPU's main memory")},
    {172, 172, fatal("an uncorrectable error in the chip's own memory (SRAM)")},
    // Where these need a remedy, Xid 154 follows and names it.
    {173, 173, notice("an error on the link to the CPU", Blame::hardware)},
    {174, 174, kDriverNotice},
    {175, 175, notice("an error in the memory subsystem", Blame::hardware)},
    {176, 176, notice("a PCIe error", Blame::hardware)},
};

// "... link 14(0x100000, 0x0, 0x0, ...)".
bool has_only_harmless_nvlink_bits(std::string_view text) {
  constexpr unsigned kHarmless = 1U << 0 | 1U << 23 | 1U << 30;
  std::string_view words = after_last(text, "(0x");
  const auto first = take_number<unsigned>(words, 16);
  if (first.value_or(0) == 0 || (*first & ~kHarmless) != 0) return false;
  while (take(words, ", 0x")) {
    if (take_number<unsigned>(words, 16) != 0U) return false;
  }
  return words.starts_with(')');
}

bool is_link_event(int code) { return code >= 144 && code <= 150; }

// "UNIT Fatal|Nonfatal XC0 i0 Link 3 (0xINFO ...)". For 149, INFO tells why the link went down.
std::optional<Meaning> meaning_of_link_event(int code, std::string_view text) {
  constexpr Meaning kHarmless = notice("an NVLink raised an error, and carries on");
  constexpr unsigned kIgnoredCauses[] = {38, 40};
  constexpr unsigned kOthersCauses[] = {15, 16, 17, 18, 21, 22, 32, 33, 34, 35, 36, 37};
  const std::string_view head = trim(text.substr(0, text.rfind(" XC")));  // The word is padded.
  if (head.ends_with("Nonfatal")) return kHarmless;
  if (!head.ends_with("Fatal")) {
    // Of these codes only 149 is mostly fatal.
    if (code != 149) return std::nullopt;
    return fatal("an NVLink failed", Remedy::reset, Blame::unknown);
  }
  if (code == 150) return fatal("the NVLinks' firmware failed", Remedy::reset, Blame::software);
  std::string_view info = after_last(text, "(0x");
  const unsigned cause = take_number<unsigned>(info, 16).value_or(0) >> 20 & 63;
  if (code == 149 && contains(kIgnoredCauses, cause)) return kHarmless;
  if (code == 149 && contains(kOthersCauses, cause)) {
    return fatal("an NVLink was taken down by its other end or by software", Remedy::reset,
                 Blame::unknown);
  }
  return fatal("an NVLink failed");
}

// For the codes whose message says how bad it is.
std::optional<Meaning> meaning_by_text(int code, std::string_view text) {
  if (code == 74 && has_only_harmless_nvlink_bits(text)) {
    return notice("an NVLink raised an error that can be ignored");
  }
  if (code == 94 && (text.ends_with("D-RST: Yes") || text.ends_with("RST: Yes, D-RST: No"))) {
    return fatal("a memory error was contained, but the GPU needs a reset");
  }
  if (code == 94 && starts_like(text, "GSP-RISCV instance "))
    return fatal("the processor of the GPU's firmware (GSP) had a fatal error");
  return is_link_event(code) ? meaning_of_link_event(code, text) : std::nullopt;
}

bool is_harmless_sxid(int code) {
  constexpr int kHarmless[] = {11012, 11021, 11022, 11023, 12021, 12023, 15008, 15011,
                               19049, 19055, 19057, 19059, 19062, 19065, 19068, 19071,
                               20001, 20009, 20012, 22013, 24001, 24002, 24003};
  return contains(kHarmless, code);
}

bool is_always_fatal_sxid(int code) {
  return code == 12020 || code == 22003 || code == 22011 || (code >= 23001 && code <= 23017);
}

// A line that says Fatal or Non-fatal is believed, whatever its code.
Meaning meaning_of_sxid(int code, std::string_view text) {
  const bool survived = text.starts_with("Non-fatal") || text.starts_with("Correctable");
  if (text.starts_with("Fatal") || (!survived && is_always_fatal_sxid(code))) {
    return {"an NVSwitch failed", Severity::critical, Blame::hardware, Remedy::reset};
  }
  if (code == 10004 || code == 10005) {
    return {"an NVSwitch is too hot", Severity::warning, Blame::hardware};
  }
  if (text.starts_with("Correctable") || is_harmless_sxid(code)) {
    return {"an NVSwitch raised an error that can be ignored"};
  }
  return {"an NVSwitch raised an error, and carries on", Severity::warning};
}

}  // namespace

Meaning meaning_of_xid(int code, std::string_view text) {
  if (const auto meaning = meaning_by_text(code, text)) return *meaning;
  for (const XidRow& row : kXids) {
    if (code >= row.first && code <= row.last) return row.meaning;
  }
  return worrying("a code that this release does not know; see NVIDIA's Xid catalog",
                  Blame::unknown);
}

Meaning meaning_of_cleanup_after(int code) {
  const Meaning cause = meaning_of_xid(code, {});
  if (cause.severity == Severity::critical) return cause;
  const bool is_hardware_notice =
      cause.severity == Severity::info && cause.blame == Blame::hardware;
  return is_link_event(code) || is_hardware_notice ? kEndedAJob : cause;
}

// "nvidia-nvswitch3: SXid (PCI:0000:04:00.0): 22013, Non-fatal, Link 44 TEXT".
std::optional<LogMessage> parse_nvswitch(std::string_view message) {
  if (!take_like(message, "nvidia-nvswitch*: SXid (PCI:")) return std::nullopt;
  const auto address = parse_pci_address(take_until(message, "): ").value_or(""));
  const auto code = take_number(message);
  if (!address || !code || !take(message, ", ")) return std::nullopt;
  const bool goes_on = message.starts_with("Severity ") || message.starts_with("Data {");
  return LogMessage{.role = goes_on ? LogMessage::Role::echo : LogMessage::Role::fault,
                    .kind = FaultKind::sxid,
                    .code = code,
                    .address = address,
                    .meaning = meaning_of_sxid(*code, message),
                    .detail = message};
}

}  // namespace gpuinv
