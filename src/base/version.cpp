#include "base/version.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/find.h"
#include "base/text.h"

namespace gpuinv {
namespace {

std::vector<std::string> parts_of_version(std::string_view version) {
  std::vector<std::string> parts = split(to_lower(version), ".-+ ()[]");
  for (std::string& part : parts) part.erase(0, part.find_first_not_of('0'));
  return parts;
}

// No form has signs within a version, so that ">=2 <3" is refused for its missing comma.
bool has_form(std::string_view version, VersionForm form) {
  if (form == VersionForm::firmware) return version.find_first_of("<>=!*?") == version.npos;
  return is_made_of(version, "._+~-");
}

// A part counts first by the number that it starts with: BIOS 2.3a is older than 2.4, and kernel
// 553.el8 than 553.16. The numbers of a VBIOS are hex. Without leading zeros, the longer is larger.
auto rank_of_part(const std::string& part, VersionForm form) {
  const bool is_hex =
      form == VersionForm::plain && part.find_first_not_of("0123456789abcdef") == part.npos;
  const std::string number = is_hex ? part : part.substr(0, part.find_first_not_of("0123456789"));
  return std::tuple(number.size(), number, part.size(), part);
}

// By as many parts as both have.
bool is_above(const std::vector<std::string>& one, const std::vector<std::string>& other,
              VersionForm form) {
  const auto [own, its] = std::ranges::mismatch(one, other);
  return own != one.end() && its != other.end() &&
         rank_of_part(*own, form) > rank_of_part(*its, form);
}

}  // namespace

VersionDemand::VersionDemand(std::string_view text, VersionForm form)
    : text_(one_line(trim(text))), form_(form) {
  constexpr std::string_view kSigns[] = {"", "=", "==", "!=", "<", "<=", ">", ">="};
  for (const std::string& bound : split(text, ",")) {
    const std::size_t start = std::min(bound.find_first_not_of("<>=! "), bound.size());
    const std::string sign(trim(bound.substr(0, start)));
    const std::string version = bound.substr(start);
    const auto parts = parts_of_version(version);
    if (!contains(kSigns, sign) || !has_form(version, form) || parts.empty() ||
        contains(parts, "x")) {
      bounds_.clear();
      break;
    }
    bounds_.push_back({sign, parts});
  }
  if (bounds_.empty()) {
    throw Error("'{}' is no version; write one such as 570.133.20, 580 or \">=580.65\"", text_);
  }
  const auto excludes = [form](const Bound& lower, const Bound& upper) {
    if (lower.sign == "!=" || upper.sign == "!=") return false;
    if (lower.sign.starts_with('<') || upper.sign.starts_with('>')) return false;
    return is_above(lower.parts, upper.parts, form) ||
           (lower.parts == upper.parts && (lower.sign == ">" || upper.sign == "<"));
  };
  for (const Bound& lower : bounds_) {
    if (std::ranges::any_of(bounds_, [&](const Bound& upper) { return excludes(lower, upper); })) {
      throw Error("no version is all of '{}'; write a choice as a list, such as [a, b]", text_);
    }
  }
}

bool VersionDemand::is_met_by(std::string_view version) const {
  return std::ranges::all_of(bounds_, [&](const Bound& bound) {
    std::vector<std::string> parts = parts_of_version(version);
    parts.resize(bound.parts.size());
    if (parts == bound.parts) return bound.sign != "<" && bound.sign != ">" && bound.sign != "!=";
    return bound.sign == "!=" ||
           bound.sign.starts_with(is_above(parts, bound.parts, form_) ? '>' : '<');
  });
}

}  // namespace gpuinv
