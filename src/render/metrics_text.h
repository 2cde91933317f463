#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace gpuinv {

// Writes Prometheus's text format, one family after the other. A family without samples is left
// out, and so is a repeated series, for which node_exporter would drop the whole file.
class MetricsText {
 public:
  using Labels = std::vector<std::pair<std::string_view, std::string>>;

  void gauge(std::string_view name, std::string_view help) { start(name, "gauge", help); }
  void counter(std::string_view name, std::string_view help) { start(name, "counter", help); }

  // Of the family that was started last. A label's value can be any bytes; an empty one is left
  // out, and so is a sample whose value is not known.
  void sample(const Labels& labels, std::optional<double> value);

  const std::string& text() const { return text_; }

 private:
  void start(std::string_view name, std::string_view type, std::string_view help);

  std::string text_;
  std::string name_;
  std::string header_;
  std::unordered_set<std::string> series_;
};

}  // namespace gpuinv
