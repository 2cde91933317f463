#include "render/metrics_text.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"

namespace gpuinv {
namespace {

std::string escape_label_value(std::string_view value) {
  std::string escaped;
  for (const char letter : one_line(value)) {
    if (letter == '\\' || letter == '"') escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

}  // namespace

void MetricsText::start(std::string_view name, std::string_view type, std::string_view help) {
  name_ = name;
  header_ = fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
  series_.clear();
}

void MetricsText::sample(const Labels& labels, std::optional<double> value) {
  if (!value) return;
  std::vector<std::string> pairs;
  for (const auto& [name, text] : labels) {
    if (!text.empty()) pairs.push_back(fmt::format("{}=\"{}\"", name, escape_label_value(text)));
  }
  const std::string series = pairs.empty() ? "" : "{" + join(pairs, ",") + "}";
  if (!series_.insert(series).second) return;
  text_ += fmt::format("{}{}{} {}\n", std::exchange(header_, ""), name_, series, *value);
}

}  // namespace gpuinv
