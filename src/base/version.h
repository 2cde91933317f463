#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpuinv {

enum class VersionForm {
  plain,
  firmware,  // It may have spaces and brackets, as in "U32 v2.72" or "-[IVE160M-2.70]-".
};

// A demand on a version, such as "570.133.20", "580", ">=580.65" or ">=570, <580". Parts compare as
// numbers, and only as many as the demand has: 580.65.06 is a 580.
class VersionDemand {
 public:
  // Throws Error.
  explicit VersionDemand(std::string_view text, VersionForm form = VersionForm::plain);

  bool is_met_by(std::string_view version) const;
  const std::string& text() const { return text_; }

 private:
  struct Bound {
    std::string sign;
    std::vector<std::string> parts;
  };

  std::string text_;
  VersionForm form_;
  std::vector<Bound> bounds_;
};

}  // namespace gpuinv
