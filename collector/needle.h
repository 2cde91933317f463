#pragma once

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"

namespace gpuinv::collector {

// A text to look for within many others, in any case. Horspool's search, since strcasestr and the
// standard searchers take several times as long for a fleet's serials.
class Needle {
 public:
  explicit Needle(std::string_view text) : text_(to_lower(text)) {
    strides_.fill(text_.size());
    for (std::size_t at = 0; at + 1 < text_.size(); ++at) {
      strides_[slot_of(text_[at])] = text_.size() - 1 - at;
    }
  }

  const std::string& text() const { return text_; }

  bool is_in(std::string_view haystack) const {
    const auto is_same = [](char lower, char any) {
      return lower == (any >= 'A' && any <= 'Z' ? any - 'A' + 'a' : any);
    };
    for (std::size_t end = text_.size(); end <= haystack.size();
         end += strides_[slot_of(haystack[end - 1])]) {
      if (std::equal(text_.begin(), text_.end(), haystack.begin() + end - text_.size(), is_same)) {
        return true;
      }
    }
    return false;
  }

 private:
  // The same for both cases of a letter.
  static std::size_t slot_of(char letter) { return static_cast<unsigned char>(letter) | 0x20U; }

  std::string text_;
  std::array<std::size_t, 256> strides_{};
};

}  // namespace gpuinv::collector
