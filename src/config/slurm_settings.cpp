#include "config/slurm_settings.h"

#include "base/text.h"

namespace gpuinv {

std::optional<std::string> why_not_a_slurm_type(std::string_view type) {
  constexpr std::size_t kLongest = 64;
  constexpr std::string_view kLegal = "abcdefghijklmnopqrstuvwxyz0123456789_.+-";
  if (type.empty() || type.size() > kLongest || type.find_first_not_of(kLegal) != type.npos) {
    return fmt::format("'{}' is no Type: use 1 to 64 of a-z, 0-9, '_', '.', '+' and '-'",
                       one_line(type));
  }
  if (type.find_first_not_of("0123456789") == type.npos) {
    return fmt::format("'{0}' is no Type: Slurm reads gpu:{0} as a count", type);
  }
  return std::nullopt;
}

SlurmSettings read_slurm_settings(const Setting& section) {
  SlurmSettings settings;
  const auto read_type = [&](const std::string& model, const Setting& type) {
    if (const auto cause = why_not_a_slurm_type(type.text())) type.refuse(*cause);
    settings.types[model] = type.text();
  };
  section.read({
      {"reserve_memory", [&](auto& value) { settings.reserve_memory = value.size(); }},
      {"types", [&](auto& value) { value.for_each(read_type); }},
      {"shards", [&](auto& value) { settings.shards = value.integer(0, kMaxShardsPerGpu); }},
      {"static_mig", [&](auto& value) { settings.static_mig = value.boolean(); }},
      {"constrained_devices", [&](auto& value) { settings.constrained_devices = value.boolean(); }},
      {"skip_failed", [&](auto& value) { settings.skip_failed = value.boolean(); }},
  });
  return settings;
}

}  // namespace gpuinv
