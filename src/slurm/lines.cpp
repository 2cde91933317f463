#include "slurm/lines.h"

#include <algorithm>

#include "base/text.h"
#include "render/columns.h"
#include "render/slurm/files.h"

namespace gpuinv::slurm {
namespace {

constexpr std::string_view kBlanks = " \t\r\v\f";
constexpr std::size_t kLongestQuote = 120;

std::size_t after_blanks(std::string_view text, std::size_t at) {
  return std::min(text.find_first_not_of(kBlanks, at), text.size());
}

std::size_t next_blank(std::string_view text, std::size_t at) {
  return std::min(text.find_first_of(kBlanks, at), text.size());
}

// Some lines of a file, joined.
struct Statement {
  std::string text;
  std::vector<std::size_t> starts;  // Where each begins in the text.
  Place place;

  Place place_of(std::size_t at) const {
    const auto later = std::ranges::upper_bound(starts, at) - starts.begin() - 1;
    return {place.file, place.line + static_cast<int>(later)};
  }

  // Adds a line without its comment and escapes. True if the next one continues it.
  bool add(std::string_view line) {
    starts.push_back(text.size());
    for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
      if (line[at] == '\\') {
        const std::size_t next = after_blanks(line, ++at);
        if (next == line.size() || (line[next] == '#' && next > at)) return true;
      }
      text += line[at];
    }
    return false;
  }
};

// The Key=value at this position, which then moves past it.
std::optional<Key> take_key(const Statement& statement, std::size_t& position) {
  constexpr std::string_view kLetters =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
  const std::string& text = statement.text;
  const std::size_t name_end = std::min(text.find_first_not_of(kLetters, position), text.size());
  std::size_t at = after_blanks(text, name_end);
  if (std::string_view("+-*/").find(text[at]) != std::string_view::npos) ++at;
  if (name_end == position || text[at] != '=') return std::nullopt;
  at = after_blanks(text, at + 1);
  if (at == text.size()) return std::nullopt;

  std::size_t end = next_blank(text, at);
  Key key{text.substr(position, name_end - position), text.substr(at, end - at),
          statement.place_of(position)};
  if (const auto quote = text[at] == '"' ? text.find('"', at + 1) : std::string::npos;
      quote != std::string::npos && next_blank(text, quote) == quote + 1) {
    key.value = text.substr(at + 1, quote - at - 1);
    end = quote + 1;
  }
  position = after_blanks(text, end);
  return key;
}

class ConfReader {
 public:
  ConfReader(const Path& file, std::string cluster, Problems& problems)
      : folder_(file.parent_path()), cluster_(std::move(cluster)), problems_(problems) {}

  // Gives the file's last line.
  Place read(const Path& file) {
    const std::string whole = read_file(file, kMostBytes);
    bytes_ += std::ssize(whole);
    if (bytes_ > kMostBytes || ++files_ > kMostFiles) {
      throw Error("{}: past the limit of {} files or {} in all", input_name(file), kMostFiles,
                  format_size(kMostBytes));
    }
    Place place{input_name(file), 0};
    std::string_view text = without_byte_order_mark(whole);
    if (text.size() != whole.size()) {
      refuse({place.file}, "the file starts with a byte order mark", "save it without one");
    }
    result.is_generated |= is_generated_gres_conf(text);
    open_.push_back(file.lexically_normal());
    while (!text.empty()) {
      Statement statement{.place = {place.file, place.line + 1}};
      for (bool goes_on = true; goes_on && !text.empty(); ++place.line) {
        const std::size_t end = std::min(text.find('\n'), text.size());
        goes_on = statement.add(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
      }
      take(statement);
    }
    open_.pop_back();
    return {place.file, std::max(place.line, 1)};
  }

  ConfFile result;

 private:
  static constexpr Bytes kMostBytes = 16 * kMiB;
  static constexpr int kMostFiles = 4096;
  static constexpr std::size_t kDeepest = 32;
  static constexpr int kMostFaults = 100;

  void refuse(const Place& place, const std::string& cause, std::string fix = {}) {
    if (++faults_ > kMostFaults) {
      throw Error("{}: over {} lines are not in Slurm's syntax", place.file, kMostFaults);
    }
    problems_.push_back({kRefused, place, cause + ", so Slurm does not start", std::move(fix)});
  }

  void take(const Statement& statement) {
    const std::string& text = statement.text;
    if (const auto end = next_blank(text, 0); to_lower(text.substr(0, end)) == "include") {
      return include(std::string(trim(text.substr(end))), statement.place);
    }
    if (const auto at = text.find("\u00a0"); at != text.npos) {
      problems_.push_back({kRefused, statement.place_of(at),
                           "it has a no-break space, which Slurm takes for a part of a word",
                           "write a plain one"});
    }
    Line line;
    for (std::size_t at = after_blanks(text, 0); at < text.size();) {
      auto key = take_key(statement, at);
      if (!key) {
        const std::string word = one_line(text.substr(at, next_blank(text, at) - at));
        refuse(statement.place_of(at),
               fmt::format("'{}' is no Key=value", cut_to(word, kLongestQuote)));
        break;
      }
      if (key->is("ClusterName")) cluster_ = to_lower(key->value);
      line.push_back(std::move(*key));
    }
    if (!line.empty()) result.lines.push_back(std::move(line));
  }

  void include(std::string name, const Place& place) {
    for (auto at = name.find("%c"); at != name.npos; at = name.find("%c", at + cluster_.size())) {
      if (name.size() > kLongestPath) break;
      name.replace(at, 2, cluster_);
    }
    // A relative name starts at slurm.conf's folder from 23.02 on, and before at its own file's.
    std::error_code error;
    Path file = folder_ / name;
    if (!std::filesystem::exists(file, error) && !error) file = open_.back().parent_path() / name;
    const bool is_there = std::filesystem::is_regular_file(file, error);
    if (error == std::errc::permission_denied) throw FileError("read", file, error.value());
    if (!is_there) {
      refuse(place,
             fmt::format("there is no file '{}' to include", cut_to(one_line(name), kLongestQuote)),
             name.find('*') != name.npos ? "name each file: Include takes no pattern" : "");
    } else if (open_.size() > kDeepest || std::ranges::count(open_, file.lexically_normal()) > 0) {
      refuse(place, input_name(file) + " includes itself");
    } else {
      read(file);
    }
  }

  static constexpr std::size_t kLongestPath = 4096;
  Path folder_;
  std::string cluster_;
  Problems& problems_;
  std::vector<Path> open_;
  Bytes bytes_ = 0;
  int files_ = 0;
  int faults_ = 0;
};

}  // namespace

bool Key::is(std::string_view other) const {
  return name.size() == other.size() && to_lower(name) == to_lower(other);
}

std::string Key::text() const { return cut_to(one_line(name + '=' + value), kLongestQuote); }

const Key* find_key(const Line& line, std::string_view name) {
  const auto found =
      std::find_if(line.rbegin(), line.rend(), [&](const Key& key) { return key.is(name); });
  return found != line.rend() ? &*found : nullptr;
}

std::string value_in(const Line& line, std::string_view name) {
  const Key* key = find_key(line, name);
  return key != nullptr ? key->value : "";
}

bool has_known_keys(const Line& line, const std::vector<std::string>& known, Problems& problems) {
  const std::size_t before = problems.size();
  for (const Key& key : line) {
    if (std::ranges::any_of(known, [&](const std::string& name) { return key.is(name); })) continue;
    const auto meant = closest_word(key.name, known);
    problems.push_back({kRefused, key.place,
                        fmt::format("Slurm has no key {} here, so it does not start",
                                    cut_to(key.name, kLongestQuote)),
                        meant ? "write " + Key{*meant, key.value}.text() : ""});
  }
  return problems.size() == before;
}

std::optional<Hostlist> read_hostlist(const Key& key, Problems& problems) {
  try {
    return Hostlist(key.value);
  } catch (const Error& error) {
    problems.push_back({kRefused, key.place,
                        fmt::format("{}: {}, so Slurm does not start", key.text(), error.what())});
    return std::nullopt;
  }
}

ConfFile read_conf_file(const Path& file, std::string cluster, Problems& problems) {
  ConfReader reader(file, std::move(cluster), problems);
  reader.result.end = reader.read(file);
  return std::move(reader.result);
}

}  // namespace gpuinv::slurm
