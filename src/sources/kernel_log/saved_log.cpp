#include "sources/kernel_log/saved_log.h"

#include "base/error.h"
#include "sources/kernel_log/fold.h"
#include "sources/kernel_log/kmsg.h"
#include "sources/kernel_log/reading.h"
#include "sources/kernel_log/stamp.h"

namespace gpuinv {
namespace {

struct SavedLine {
  std::string_view message;
  std::string_view date;  // It is costly to read, and matters only for a fault.
  std::optional<std::int64_t> uptime_ms;
};

// dmesg's "[  123.456789] ", "[Sat Jan 31 02:58:11 2026] " and "[ T1234] ", but not "[drm] ".
void take_brackets(SavedLine& line) {
  std::string_view rest = line.message;
  while (take(rest, "[")) {
    const std::string_view inside = trim(take_until(rest, "]").value_or(""));
    if (inside.empty() || std::isdigit(static_cast<unsigned char>(inside.back())) == 0) return;
    if (const auto uptime = parse_uptime(inside)) {
      line.uptime_ms = uptime;
    } else if (line.date.empty() && inside.find(':') != std::string_view::npos) {
      line.date = inside;
    }
    line.message = rest = trim(rest);
  }
}

// Nothing for a line that says that it is not the kernel's.
std::optional<SavedLine> take_apart(std::string_view text) {
  if (const auto record = parse_record(text)) {
    if (!record->is_the_kernels) return std::nullopt;
    return SavedLine{.message = record->message, .uptime_ms = record->uptime_ms};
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
    line.date = header;
    line.message = trim(rest);
  } else if (rest = line.message; take_like(rest, "2*-*-*T*:*:* ")) {  // dmesg --time-format iso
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
std::optional<Sighting> without_knowing_the_bus(std::optional<Sighting> sighting) {
  if (!sighting || !sighting->may_be_no_gpu) return sighting;
  if (!sighting->detail.starts_with("pcieport ")) return std::nullopt;
  sighting->meaning = {
      sighting->meaning.severity == Severity::info
          ? "a PCIe port corrected errors; the log does not say if a GPU is below it"
          : "a PCIe port had an uncorrected error; the log does not say if a GPU is below it"};
  return sighting;
}

}  // namespace

SavedLog parse_saved_log(std::string_view text, Time now) {
  if (text.starts_with("\x1f\x8b")) throw Error("it is compressed; pipe it through zcat");
  if (text.starts_with("LPKSHHRH")) throw Error("it is a journal; pipe in `journalctl -k --file`");
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
    throw Error("it is UTF-16; pipe it through `iconv -f UTF-16 -t UTF-8`");
  }
  text = without_byte_order_mark(text);
  FaultFold fold(std::nullopt);
  SavedLog log;
  int boots = 0;
  std::string plain;
  while (!text.empty()) {
    const auto end = static_cast<std::size_t>(
        std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin());
    std::string_view raw = text.substr(0, end);
    text.remove_prefix(std::min(end + 1, text.size()));
    if (raw.find('\x1b') != std::string_view::npos) raw = plain = without_colours(raw);
    // Pasted lines are indented or quoted, and a crash leaves NULs in syslog.
    raw = trim(
        raw.substr(std::min(raw.find_first_not_of(std::string_view("\0 \t>", 4)), raw.size())));
    if (raw.empty()) continue;
    ++log.lines;
    const auto line = take_apart(raw);
    if (!line) continue;
    if (raw.starts_with("-- Boot ") || raw.starts_with("-- Reboot") ||
        line->message.starts_with("Linux version ")) {
      fold.begin_boot(std::to_string(++boots));
    }
    if (const auto sighting = without_knowing_the_bus(parse_message(line->message))) {
      fold.add(*sighting, {line->uptime_ms, parse_stamp(line->date, now), log.lines});
    }
  }
  log.faults = std::move(fold.faults());
  log.last_boot = fold.boot_id();
  return log;
}

}  // namespace gpuinv
