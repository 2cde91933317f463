#include "sources/kernel_log/saved_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <ctime>

#include "base/error.h"
#include "sources/host/kernel.h"
#include "sources/kernel_log/fold.h"
#include "sources/kernel_log/kmsg.h"
#include "sources/kernel_log/reading.h"

namespace gpuinv {
namespace {

// `rest` follows the seconds: a fraction, then perhaps a zone.
std::int64_t unix_seconds_of(std::tm parts, std::string_view rest) {
  if (take(rest, ".") || take(rest, ",")) take_number<std::int64_t>(rest);
  std::tm zone{};
  if (!rest.starts_with(" UTC") &&
      (rest.starts_with(' ') || strptime(std::string(rest).c_str(), "%z", &zone) == nullptr)) {
    parts.tm_isdst = -1;
    return mktime(&parts);
  }
  return timegm(&parts) - zone.tm_gmtoff;
}

// For "kwi 15 07:56:59", where the month's name is in any language.
std::optional<std::int64_t> parse_time_of_month(std::string_view text) {
  std::tm parts{};
  if (!take_until(text, " ") ||
      strptime(std::string(text.substr(0, 64)).c_str(), " %d %T", &parts) == nullptr)
    return std::nullopt;
  return ((parts.tm_mday * std::int64_t{24} + parts.tm_hour) * 60 + parts.tm_min) * 60 +
         parts.tm_sec;
}

struct SavedLine {
  std::string_view message;
  std::string_view date;  // It is costly to read, and matters only for a fault.
  std::optional<std::int64_t> uptime_ms;
  bool is_marked = false;  // What stood before the message shows that it is the kernel's.
};

// Takes off what dmesg puts in brackets: "[  123.456789] ", "[  123.456789 <    0.000012>] ",
// "[Sat Jan 31 02:58:11 2026] " and the caller's "[ T1234] ", but not "[drm] ".
void take_brackets(SavedLine& line) {
  std::string_view rest = line.message;
  while (take(rest, "[")) {
    std::string_view inside = take_until(rest, "]").value_or("");
    inside = trim(inside.substr(0, inside.find('<')));
    if (inside.empty() || std::isdigit(static_cast<unsigned char>(inside.back())) == 0) return;
    if (const auto uptime = parse_uptime(inside)) {
      line.uptime_ms = uptime;
    } else if (line.date.empty() && inside.find(':') != std::string_view::npos) {
      line.date = inside;
    }
    line.is_marked = line.is_marked || inside.find_first_of(".:") != std::string_view::npos;
    line.message = rest = trim(rest);
  }
}

// Nothing for a line that says that it is not the kernel's.
std::optional<SavedLine> take_apart(std::string_view text) {
  if (const auto record = parse_record(text)) {
    if (!record->is_the_kernels) return std::nullopt;
    return SavedLine{.message = record->message, .uptime_ms = record->uptime_ms, .is_marked = true};
  }
  if (take(text, "<") && (take_number(text).value_or(0) >> 3 != 0 || !take(text, ">"))) {
    return std::nullopt;  // dmesg --raw
  }
  if (take(text, "kern  :")) take_until(text, ": ");  // dmesg --decode
  SavedLine line{.message = text};
  take_brackets(line);
  // The first ": " of a line of syslog ends the name of who wrote it.
  std::string_view rest = line.message;
  const std::string_view header = take_until(rest, ": ").value_or("");
  if (header == "kernel" || header.ends_with(" kernel")) {
    line.is_marked = true;
    line.date = header;
    line.message = trim(rest);
  } else if (rest = line.message; take_like(rest, "2*-*-*T*:*:* ")) {  // dmesg --time-format iso
    line.is_marked = starts_like(line.message, "*T*:*:*,");            // Syslog writes no comma.
    line.date = line.message;
    line.message = rest;
  }
  take_brackets(line);
  return line;
}

std::string without_colours(std::string_view text) {
  std::string plain;
  while (const auto before = take_until(text, "\x1b[")) {
    plain += *before;
    take_until(text, "m");
  }
  return plain + std::string(text);
}

// A saved log does not say what is below a port, and other devices' errors are no GPU's.
std::optional<LogMessage> without_knowing_the_bus(std::optional<LogMessage> parsed) {
  if (!parsed || !parsed->may_be_no_gpu) return parsed;
  if (!parsed->detail.starts_with("pcieport ")) return std::nullopt;
  parsed->component = Component::port;
  parsed->meaning = meaning_for_a_port(parsed->meaning);
  return parsed;
}

void refuse_what_is_no_text(std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"\3757zXZ", "it is compressed; pipe it through xzcat"},
      {"\x28\xb5\x2f\xfd", "it is compressed; pipe it through zstdcat"},
      {"BZh", "it is compressed; pipe it through bzcat"},
      {"PK\3\4", "it is a zip archive; unpack it first"},
      {"LPKSHHRH", "it is a journal; pipe in `journalctl -k --file`"},
      {"\xfe\xff", "it is UTF-16; pipe it through `iconv -f UTF-16 -t UTF-8`"}};
  for (const auto& [signature, cause] : kSignatures) {
    if (text.starts_with(signature)) throw Error("{}", cause);
  }
  // Without its mark, UTF-16 shows by the zero beside each of its first letters.
  if (text.size() < 4 || (text[0] == 0) == (text[1] == 0)) return;
  if (text[0] == 0 ? text[2] == 0 : text[3] == 0) {
    throw Error("it is UTF-16; pipe it through `iconv -f UTF-16{} -t UTF-8`",
                text[0] == 0 ? "BE" : "LE");
  }
}

// Pasted lines are indented or quoted, and a crash leaves NULs in syslog.
std::string_view without_margin(std::string_view line) {
  const auto start = line.find_first_not_of(std::string_view("\0 \t>", 4));
  return trim(line.substr(std::min(start, line.size())));
}

// What dmesg and journalctl print in place of a log that they may not read.
bool is_an_excuse(std::string_view line) {
  return line.starts_with("dmesg: ") || line.starts_with("-- No entries") ||
         line.starts_with("-- Logs begin") || line.starts_with("-- Journal begins");
}

bool mentions_a_fault(std::string_view line) {
  const auto has = [&](std::string_view words) { return line.find(words) != line.npos; };
  return has("Xid (") || has("fallen off the bus") || has("GPU reset begin") ||
         has("uncorrectable hardware error(");
}

// What grep leaves of a log has no line that starts a boot. But the uptime then runs backwards, or
// is less than the time that has passed since the line before.
bool has_rebooted_between(const LogTime& earlier, const LogTime& later) {
  constexpr std::chrono::minutes kSlack{1};
  if (!earlier.uptime_ms || !later.uptime_ms) return false;
  const bool runs_backwards = time_between(earlier, later) < -kSlack;
  const auto by_date = [](LogTime moment) {
    moment.uptime_ms.reset();
    return moment;
  };
  const auto passed = known_time_between(by_date(earlier), by_date(later));
  if (!passed) return runs_backwards;
  return *passed > Duration{} && (runs_backwards || *passed - kSlack > Duration(*later.uptime_ms));
}

class SavedLogReader {
 public:
  explicit SavedLogReader(Time now) : now_(now) {}

  void read(std::string_view raw, std::int64_t number) {
    if (raw.empty() || is_an_excuse(raw)) return;
    is_empty_ = false;
    const auto line = take_apart(raw);
    if (!line) {
      is_a_log_ = is_a_log_ || mentions_a_fault(raw);
      return;
    }
    if (raw.starts_with("-- Boot ") || raw.starts_with("-- Reboot") ||
        line->message.starts_with("Linux version ")) {
      begin_boot();
    }
    // The uptime stands still during a suspend, which would look like a reboot.
    if (line->message.starts_with("PM: suspend")) last_fault_ = {};
    is_a_log_ = is_a_log_ || line->is_marked || looks_like_a_drivers(line->message);
    if (const auto parsed = without_knowing_the_bus(parse_message(line->message, context_))) {
      add(*parsed, {line->uptime_ms, parse_stamp(line->date, now_), number,
                    parse_time_of_month(line->date)});
    } else if (!doubt_ && mentions_a_fault(raw)) {
      doubt_ = fmt::format(
          "line {} speaks of a fault, but is not the kernel's own or has an unknown form; such "
          "lines do not count",
          number);
    }
  }

  SavedLog finish() {
    if (is_empty_)
      doubt_ = "the log is empty; without root, dmesg and journalctl may print nothing";
    if (!is_a_log_ && !doubt_) {
      throw Error(
          "it is no kernel log, since none of its lines is the kernel's; save what `sudo dmesg` or "
          "`sudo journalctl -k` prints");
    }
    if (!doubt_ && fold_.dropped() > 0) {
      doubt_ = fmt::format("the list is full, so it leaves out {}, the mildest and oldest first",
                           count_of(fold_.dropped(), "fault"));
    }
    return {std::move(fold_.faults()), fold_.boot_id(), doubt_};
  }

 private:
  void begin_boot() {
    is_a_log_ = true;
    last_fault_ = {};
    fold_.begin_boot(std::to_string(++boots_));
  }

  void add(const LogMessage& parsed, const LogTime& moment) {
    is_a_log_ = true;
    if (!parsed.meaning.text.empty()) {
      // A bug report holds the same lines several times over.
      const auto began_then = [&](const LoggedFault& logged) {
        return logged.first.uptime_ms == moment.uptime_ms &&
               logged.fault.boot_id == fold_.boot_id();
      };
      if (has_rebooted_between(last_fault_, moment) &&
          std::ranges::none_of(fold_.faults(), began_then))
        begin_boot();
      last_fault_ = moment;
    }
    fold_.add(parsed, moment);
  }

  Time now_;
  FaultFold fold_{std::nullopt};
  LogContext context_;
  LogTime last_fault_;
  OptionalText doubt_;
  int boots_ = 0;
  bool is_empty_ = true;
  bool is_a_log_ = false;
};

}  // namespace

std::optional<std::int64_t> parse_stamp(std::string_view text, Time now) {
  constexpr const char* kFormats[] = {"%Y-%m-%dT%T", "%a %b %d %T %Y", "%a %Y-%m-%d %T",
                                      "%Y-%m-%d %T", "%b %d %T"};
  constexpr int kNoYear = -1;
  constexpr std::int64_t kDay = 86400;
  const std::string stamp(text.substr(0, 64));
  const std::time_t today = now.time_since_epoch().count();
  for (const char* format : kFormats) {
    std::tm parts{.tm_year = kNoYear};
    const char* rest = strptime(stamp.c_str(), format, &parts);
    if (rest == nullptr) continue;
    if (parts.tm_year == kNoYear) {
      std::tm this_year{};
      parts.tm_year = gmtime_r(&today, &this_year)->tm_year + 1;
      while (unix_seconds_of(parts, rest) > today + kDay) --parts.tm_year;
    }
    const std::int64_t seconds = unix_seconds_of(parts, rest);
    return seconds >= 0 ? std::optional(seconds) : std::nullopt;
  }
  return std::nullopt;
}

SavedLog parse_saved_log(std::string_view text, Time now) {
  refuse_what_is_no_text(text);
  SavedLogReader reader(now);
  std::string plain;
  for (std::int64_t number = 1; !text.empty(); ++number) {
    std::string_view raw = take_line(text);
    if (raw.find('\x1b') != std::string_view::npos) raw = plain = without_colours(raw);
    if (raw.find(kNoBreakSpace) != std::string_view::npos) raw = plain = with_plain_spaces(raw);
    reader.read(without_margin(raw), number);
  }
  return reader.finish();
}

}  // namespace gpuinv
