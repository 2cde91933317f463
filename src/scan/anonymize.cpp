#include "scan/anonymize.h"

#include <cctype>

#include "base/find.h"
#include "base/text.h"
#include "inventory/walk.h"

namespace gpuinv {

void Anonymizer::operator()(std::string& text, const Rule& rule) {
  if (at_prose_) {
    if (rule.secret == Secret::prose) replace_quotes(text);
  } else if (rule.secret == Secret::host) {
    secrets_[to_lower(text.substr(0, text.find('.')))] = "node";
    hide(text, "node");
  } else if (rule.secret == Secret::serial) {
    hide(text, fmt::format("SERIAL{:07}", stand_in(text)));
  } else if (rule.secret == Secret::chip) {
    const auto id = parse_number<std::uint64_t>(text, 16);
    hide(text, fmt::format("{:016x}", id ? hide_chip(*id) : stand_in(text)));
  } else {
    replace_uuids(text);
  }
}

void Anonymizer::operator()(std::uint64_t& number, const Rule& rule) {
  if (!at_prose_ && rule.secret == Secret::chip) number = hide_chip(number);
}

std::uint64_t Anonymizer::stand_in(const std::string& real) {
  return numbers_.emplace(to_lower(real), numbers_.size() + 1).first->second;
}

// One source writes it in hex and another in decimal. Zero is no id.
std::uint64_t Anonymizer::hide_chip(std::uint64_t id) {
  if (id == 0) return 0;
  const std::string hex = fmt::format("{:x}", id);
  const std::uint64_t number = stand_in(hex);
  secrets_[hex] = fmt::format("{:x}", number);
  secrets_[std::to_string(id)] = std::to_string(number);
  return number;
}

void Anonymizer::hide(std::string& text, const std::string& replacement) {
  secrets_[to_lower(text)] = replacement;
  // udev writes a GUID into a name without its colons.
  std::erase(text, ':');
  secrets_[to_lower(text)] = replacement;
  text = replacement;
}

void Anonymizer::replace_uuids(std::string& text) {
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
    text.replace(at, kShape.size(), fmt::format("{0:08x}-0000-4000-8000-{0:012x}", stand_in(uuid)));
    at += kShape.size() - 1;
  }
}

void Anonymizer::replace_quotes(std::string& text) const {
  const std::string lower = to_lower(text);
  std::string replaced;
  for (std::size_t at = 0; at < text.size();) {
    const auto quoted = std::ranges::find_if(secrets_, [&](const auto& secret) {
      return !secret.first.empty() && std::string_view(lower).substr(at).starts_with(secret.first);
    });
    if (quoted == secrets_.end()) {
      replaced += text[at++];
    } else {
      replaced += quoted->second;
      at += quoted->first.size();
    }
  }
  text = std::move(replaced);
}

// The report's id stays: it is random, and a collector must still tell reports apart.
Capture anonymize(Capture capture, Sources sources) {
  Anonymizer anonymizer;
  const auto show_every_field = [&] {
    anonymizer(capture.hostname, {.secret = Secret::host});
    for (Answer& answer : capture.answers) {
      walk(answer.probe, {}, anonymizer);
      const Source* source = find_by(sources, &Source::name, source_of(answer.probe.name));
      source->ask.anonymize(answer.report, anonymizer);
    }
  };
  show_every_field();
  anonymizer.turn_to_prose();
  show_every_field();
  return capture;
}

}  // namespace gpuinv
