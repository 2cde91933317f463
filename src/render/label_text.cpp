#include "render/label_text.h"

#include <fmt/core.h>

#include "base/ids.h"
#include "base/text.h"

namespace gpuinv {

std::string legal_label(std::string_view text) {
  constexpr std::string_view kAlphanumeric =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
  constexpr std::size_t kLongest = 63;
  constexpr std::size_t kHead = 34;
  constexpr std::size_t kHash = 8;
  constexpr std::size_t kTail = kLongest - kHead - kHash - 2;

  std::string kept(text);
  std::erase_if(kept, [&](char letter) {
    return kAlphanumeric.find(letter) == kAlphanumeric.npos &&
           std::string_view("-_. ").find(letter) == std::string_view::npos;
  });
  kept.erase(kept.find_last_of(kAlphanumeric) + 1);
  kept.erase(0, kept.find_first_of(kAlphanumeric));
  std::string label = join(split(kept, " "), "-");
  if (label.size() <= kLongest) return label;
  return fmt::format("{}-{}-{}", label.substr(0, kHead), hash_text(label).substr(0, kHash),
                     label.substr(label.size() - kTail));
}

std::string print_label_set(std::string_view name_space, const LabelSet& labels) {
  LabelSet legal;
  for (const auto& [name, value] : labels) legal.emplace(legal_label(name), legal_label(value));
  std::string text;
  for (const auto& [name, value] : legal)
    text += fmt::format("{}/{}={}\n", name_space, name, value);
  return text;
}

}  // namespace gpuinv
