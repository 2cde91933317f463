#include "render/slurm/types.h"

#include "base/find.h"
#include "base/text.h"

namespace gpuinv {
namespace {

constexpr std::size_t kLongestSlurmWord = 64;

constexpr std::string_view kBrandWords[] = {"nvidia", "tesla",  "geforce", "quadro",   "grid",
                                            "amd",    "radeon", "intel",   "instinct", "aws"};
constexpr std::string_view kSeriesWords[] = {"rtx", "gtx", "gt", "rx", "pro", "max", "flex", "tpu"};
constexpr std::string_view kVariantWords[] = {"ti", "super", "xt", "xtx", "gre", "ada", "sff"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_word_letter(char letter) { return is_digit(letter) || (letter >= 'a' && letter <= 'z'); }
bool has_digit(const std::string& word) { return std::ranges::any_of(word, is_digit); }

// Runs of words with one space between them: only those can be joined by '_' and still match.
using Phrase = std::vector<std::string>;

std::vector<Phrase> phrases_of(std::string_view model) {
  // pci.ids has "CHIP [PRODUCT]".
  if (const auto bracket = model.rfind('['); bracket != model.npos) model.remove_prefix(bracket);
  std::string name = to_lower(model);
  for (const std::string_view mark : {"(r)", "(tm)"}) {
    for (auto at = name.find(mark); at != name.npos; at = name.find(mark, at)) {
      name.replace(at, mark.size(), mark.size(), '/');
    }
  }
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool joins = name[at] == ' ' && is_word_letter(name[at + 1]);
    if (!is_word_letter(name[at]) && !joins) name[at] = '/';
  }
  std::vector<Phrase> phrases;
  for (const std::string& phrase : split(name, "/")) phrases.push_back(split(phrase, " "));
  return phrases;
}

// The model number with its series and variant, else the first words that are no brand.
Phrase telling_words(const std::vector<Phrase>& phrases) {
  for (const Phrase& phrase : phrases) {
    auto first = std::ranges::find_if(phrase, has_digit);
    if (first == phrase.end()) continue;
    auto end = first + 1;
    while (end != phrase.end() && contains(kVariantWords, *end)) ++end;
    // Slurm would read the 890m of "gpu:890m" as a count.
    if (first != phrase.begin() && is_digit(first->front())) --first;
    while (first != phrase.begin() && contains(kSeriesWords, first[-1])) --first;
    return {first, end};
  }
  for (const Phrase& phrase : phrases) {
    auto first = phrase.begin();
    while (first != phrase.end() && contains(kBrandWords, *first)) ++first;
    if (first != phrase.end()) return {first, phrase.end()};
  }
  return phrases.empty() ? Phrase{"unknown"} : phrases.front();
}

// The "-4C" of "GRID A100-4C", or the "-1-5C" of a vGPU on a MIG instance. Otherwise empty.
std::string_view vgpu_profile(std::string_view model) {
  const auto dash = model.find('-', model.rfind(' ') + 1);
  if (dash == model.npos) return {};
  const std::string_view profile = model.substr(dash);
  const auto series = profile.find_first_not_of("-0123456789");
  const bool is_one = series == profile.size() - 1 && is_digit(profile[series - 1]) &&
                      contains(std::string_view("ABCQ"), profile.back());
  return is_one ? profile : std::string_view();
}

}  // namespace

std::string slurm_word(std::string_view text) {
  std::string word = to_lower(text.substr(0, kLongestSlurmWord));
  for (char& letter : word) {
    if (!is_word_letter(letter) && letter != '.' && letter != '-' && letter != '+') letter = '_';
  }
  return word;
}

std::string slurm_type(std::string_view model) {
  const std::string type = join(telling_words(phrases_of(model)), "_").append(vgpu_profile(model));
  return slurm_word(is_digit(type.front()) ? "gpu_" + type : type);
}

std::string autodetected_name(std::string_view model, std::string_view profile) {
  std::string name = to_lower(model);
  if (!profile.empty()) name = name.substr(0, name.find('-')) + "_" + to_lower(profile);
  std::ranges::replace(name, ' ', '_');
  return name;
}

std::string slurm_mig_type(std::string_view model, std::string_view profile) {
  const std::string name = autodetected_name(model, profile);
  const std::string type = slurm_type(model);
  const auto start = name.find(type);
  if (start == name.npos) return slurm_word(type + "_" + std::string(profile));
  // Of a name too long for a Type the end is kept, since the profile stands there.
  const std::size_t excess = name.size() - std::min(name.size(), kLongestSlurmWord);
  return slurm_word(name.substr(std::max(start, excess)));
}

}  // namespace gpuinv
