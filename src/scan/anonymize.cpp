#include "scan/anonymize.h"

#include <cctype>

#include "inventory/codec.h"
#include "scan/report_fields.h"

namespace gpuinv {
namespace {

class Anonymizer {
 public:
  explicit Anonymizer(const Capture& capture) {
    secrets_[capture.hostname] = "node";
    if (capture.host) secrets_[capture.host->report.node.hostname] = "node";
  }

  // Identifiers in fields of their own. Free text is left until all of those are known.
  void replace_fields(Json& json, const std::string& key) {
    if (json.is_structured()) {
      for (const auto& member : json.items()) replace_fields(member.value(), member.key());
    } else if (key == "unique_id" || key == "hive_id") {  // Decimal from KFD, hex from amdgpu.
      if (json.is_number() && json != 0)
        json = stand_in(fmt::format("{:016x}", json.get<std::uint64_t>()));
      if (json.is_string()) json = fmt::format("{:016x}", stand_in(json));
    } else if (json.is_string()) {
      auto& text = json.get_ref<std::string&>();
      if (key == "hostname") text = "node";
      if (key == "serial") text = secrets_[text] = fmt::format("SERIAL{:07}", stand_in(text));
      if (key == "luid_khr") text = fmt::format("{:016x}", stand_in(text));
      replace_uuids(text);
    }
  }

  void replace_in_free_text(Json& json, const std::string& key) const {
    if (json.is_structured()) {
      for (const auto& member : json.items()) replace_in_free_text(member.value(), member.key());
    }
    if (!json.is_string() || (key != "detail" && key != "diagnostics" && key != "library")) return;
    auto& text = json.get_ref<std::string&>();
    for (const auto& [secret, replacement] : secrets_) {
      if (secret.empty()) continue;
      for (auto at = text.find(secret); at != std::string::npos;
           at = text.find(secret, at + replacement.size())) {
        text.replace(at, secret.size(), replacement);
      }
    }
  }

 private:
  std::uint64_t stand_in(const std::string& real) {
    return numbers_.emplace(to_lower(real), numbers_.size() + 1).first->second;
  }

  void replace_uuids(std::string& text) {
    constexpr std::string_view kShape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
    const auto fits = [](char shape, unsigned char letter) {
      return shape == '-' ? letter == '-' : std::isxdigit(letter) != 0;
    };
    for (std::size_t at = 0; at + kShape.size() <= text.size(); ++at) {
      const std::string uuid = text.substr(at, kShape.size());
      // All zeros is no identifier, and merging must still see that.
      if (!std::ranges::equal(kShape, uuid, fits) ||
          uuid.find_first_not_of("0-") == std::string::npos)
        continue;
      text.replace(at, kShape.size(),
                   fmt::format("{0:08x}-0000-4000-8000-{0:012x}", stand_in(uuid)));
      at += kShape.size() - 1;
    }
  }

  std::map<std::string, std::uint64_t> numbers_;
  std::map<std::string, std::string> secrets_;
};

}  // namespace

Capture anonymize(const Capture& capture) {
  Json json = encode(capture);
  Anonymizer anonymizer(capture);
  anonymizer.replace_fields(json, "");
  anonymizer.replace_in_free_text(json, "");
  Capture anonymous = decode_as<Capture>(json, "capture");
  anonymous.report_id =
      capture.report_id;  // Random, and a collector must still tell reports apart.
  return anonymous;
}

}  // namespace gpuinv
