#include "collector/notify/messages.h"

#include <cctype>
#include <set>

#include "base/text.h"
#include "collector/model/observation.h"
#include "inventory/codec.h"
#include "net/client.h"

namespace gpuinv::collector {
namespace {

constexpr std::size_t kMostNotices = 1000;
// A quarter of what nginx takes by default.
constexpr std::size_t kLargestMessage = 256 * kKiB;
// Mattermost takes 16,383 characters, and Slack cuts a text at 40,000.
constexpr std::size_t kLargestChatMessage = 16'000;

std::string link_to(const std::string& page, const Alarm& alarm) {
  return fmt::format("{}/#/nodes/{}", page, percent_encoded(alarm.node));
}

// Keeps a node's text from becoming a mention or a link in a chat, by putting an invisible
// character after each sign that could start one. Slack also makes a link of a bare domain.
std::string defused(std::string_view text, bool breaks_domains = true) {
  const std::string line = one_line(text);
  std::string safe;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char sign = line[at];
    const auto next = static_cast<unsigned char>(line[at + 1]);
    if (sign == '<' || sign == '>') {
      safe += sign == '<' ? "‹" : "›";
      continue;
    }
    safe += sign;
    const bool is_in_domain =
        sign == '.' && breaks_domains && (std::isalpha(next) != 0 || next >= 0x80);
    if (sign == '@' || sign == '#' || sign == '~' || sign == ']' || (sign == ':' && next == '/') ||
        is_in_domain) {
      safe += "\u2060";
    }
  }
  return safe;
}

// "gpu017, slot 3, NVIDIA H100, serial 165".
std::string whereabouts_of(const Alarm& alarm) {
  const AffectedDevice& card = alarm.affected;
  std::vector<std::string> parts{alarm.node};
  if (!alarm.finding.device) return alarm.node;
  parts.push_back(card.slot ? "slot " + *card.slot : card.address.value_or(*alarm.finding.device));
  if (card.model) parts.push_back(*card.model);
  if (card.serial) parts.push_back("serial " + *card.serial);
  return join(parts, ", ");
}

Json json_message(std::span<const Notice> unsent, const MessageContext& context) {
  Json notices = Json::array();
  for (const auto& [news, alarm, times] : unsent) {
    const bool is_silence = alarm.finding.code == kNodeSilent;
    const bool has_ended = news == News::ended || news == News::repaired;
    notices.push_back(
        {{"event", name_of(news)},
         {"incident", is_silence ? Json() : Json(alarm.id)},
         {"node", alarm.node},
         {"device", encode(alarm.finding.device)},
         {"slot", encode(alarm.affected.slot)},
         {"address", encode(alarm.affected.address)},
         {"serial", encode(alarm.affected.serial)},
         {"model", encode(alarm.affected.model)},
         {"code", alarm.finding.code},
         {"severity", encode(alarm.finding.severity)},
         {"message", alarm.finding.message},
         {"advice", encode(alarm.finding.advice)},
         {"started_at", format_stamp(alarm.started_at)},
         {"ended_at", has_ended ? Json(format_stamp(alarm.ended_at.value_or(0))) : Json()},
         {"outcome", has_ended ? encode(alarm.outcome) : Json()},
         {"times", times},
         {"url", link_to(context.page, alarm)}});
  }
  return {{"id", context.id}, {"notifications", std::move(notices)}};
}

std::string slack_text(std::string_view text) {
  std::string escaped;
  for (const char sign : defused(text)) escaped += sign == '&' ? "&amp;" : std::string(1, sign);
  return escaped;
}

std::string slack_headline(const Notice& notice) {
  const Alarm& alarm = notice.alarm;
  const std::string_view severity = name_of(alarm.finding.severity);
  if (notice.news == News::ended) {
    return fmt::format("Ended ({})", alarm.outcome ? name_of(*alarm.outcome) : "erased");
  }
  if (notice.news == News::flapping) return fmt::format("Flapping, {}", severity);
  if (notice.news == News::worsened) return fmt::format("Now {}", severity);
  if (notice.news == News::unacknowledged)
    return fmt::format("No longer acknowledged, {}", severity);
  return fmt::format("New, {}", severity);
}

OptionalText advice_with(const Notice& notice) {
  return notice.news == News::ended ? std::nullopt : notice.alarm.finding.advice;
}

// Of notices with the same headline, code and advice, it describes a few and names the others'
// nodes.
std::string slack_paragraph(const std::vector<const Notice*>& notices, const std::string& page) {
  constexpr std::size_t kMostInFull = 4;
  const Notice& first = *notices.front();
  std::string text =
      fmt::format("*{}:* {}", slack_headline(first), slack_text(first.alarm.finding.code));
  if (notices.size() > 1) text += fmt::format(" ({})", notices.size());
  std::vector<std::string> others;
  std::set<std::string> named;
  for (std::size_t index = 0; index < notices.size(); ++index) {
    const Alarm& alarm = notices[index]->alarm;
    if (index < kMostInFull) {
      text += fmt::format("\n• {}: {} <{}|Open>", slack_text(whereabouts_of(alarm)),
                          slack_text(clip(alarm.finding.message, 300)), link_to(page, alarm));
    } else if (named.insert(alarm.node).second) {
      others.push_back(alarm.node);
    }
  }
  if (!others.empty()) {
    text += fmt::format("\n• {} more, on {}", notices.size() - kMostInFull,
                        slack_text(join(others, ", ")));
  }
  if (first.news == News::flapping)
    text += "\nIt keeps coming back. Its end is told after a calm hour.";
  const OptionalText advice = advice_with(first);
  return advice ? text + '\n' + slack_text(*advice) : text;
}

std::string slack_line_of_repair(const Alarm& drain, const std::string& page) {
  const std::chrono::minutes time((drain.ended_at.value_or(0) - drain.started_at + 59) / 60);
  return fmt::format("Repaired: {} is back in service after {}. It was {} <{}|Open>",
                     slack_text(drain.node), format_duration(time),
                     slack_text(clip(drain.finding.message, 200)), link_to(page, drain));
}

Json slack_message(std::span<const Notice> unsent, const std::string& page) {
  // A start comes before its end, and an end before the next start. Otherwise the worst is first.
  using Kind = std::tuple<int, int, std::string, std::string, OptionalText>;
  std::map<Kind, std::vector<const Notice*>> groups;
  std::vector<std::string> repairs;
  for (const Notice& notice : unsent) {
    if (notice.news == News::repaired) {
      repairs.push_back(slack_line_of_repair(notice.alarm, page));
      continue;
    }
    const int place = 2 * std::min(notice.times, 3) + (notice.news == News::ended ? 1 : 0);
    const StoredFinding& finding = notice.alarm.finding;
    const Kind kind{place, -static_cast<int>(finding.severity), slack_headline(notice),
                    finding.code, advice_with(notice)};
    groups[kind].push_back(&notice);
  }
  std::vector<std::string> paragraphs;
  paragraphs.reserve(groups.size());
  for (const auto& [key, notices] : groups) paragraphs.push_back(slack_paragraph(notices, page));
  if (!repairs.empty()) paragraphs.push_back(join(repairs, "\n"));
  return {{"text", join(paragraphs, "\n\n")}, {"unfurl_links", false}};
}

// Its text is defused too, since Alertmanager's templates pass it on to chats unchanged.
Json alert_of(const Alarm& alarm, const std::string& page, Timestamp end) {
  const StoredFinding& finding = alarm.finding;
  Json labels{{"alertname", finding.code == kNodeSilent ? "GpuNodeSilent" : "GpuIncident"},
              {"severity", name_of(finding.severity)},
              {"node", defused(alarm.node, false)},
              {"code", defused(finding.code, false)}};
  if (finding.device) labels["device"] = defused(*finding.device, false);
  Json annotations{{"summary", defused(whereabouts_of(alarm) + ": " + finding.message)}};
  for (const auto& [key, value] : {std::pair("description", finding.advice),
                                   {"slot", alarm.affected.slot},
                                   {"serial", alarm.affected.serial}}) {
    if (value) annotations[key] = defused(*value);
  }
  return {{"labels", std::move(labels)},
          {"annotations", std::move(annotations)},
          {"startsAt", format_stamp(std::min(alarm.started_at, end))},
          {"endsAt", format_stamp(end)},
          {"generatorURL", link_to(page, alarm)}};
}

// An alert fires until its end. `lifted` ends it now, and `ended` lets it fire just long enough for
// Alertmanager to pass it on, which by default takes up to five minutes.
Json alertmanager_message(std::span<const Notice> alerts, const MessageContext& context) {
  constexpr Timestamp kLifetimeOfEnded = 360;
  const Timestamp lifetime = std::max<Timestamp>(3600, 4 * context.seconds_until_repeat);
  Json list = Json::array();
  for (const Notice& alert : alerts) {
    Timestamp end = context.now;
    if (alert.news != News::lifted) end += alert.news == News::ended ? kLifetimeOfEnded : lifetime;
    list.push_back(alert_of(alert.alarm, context.page, end));
  }
  return list;
}

// Alertmanager tells alerts apart by their labels, so only the last word on each counts.
std::vector<Notice> alerts_for(const ReceiverState& state, bool is_after_outage) {
  using AlertKey = std::tuple<std::string, std::string, Severity>;
  const auto key_of = [](const Alarm& alarm) {
    return AlertKey(alarm.node, subject_of(alarm.finding), alarm.finding.severity);
  };
  std::map<AlertKey, Notice> alerts;
  std::set<AlertKey> unheard;
  for (const Notice& notice : state.unsent) {
    const AlertKey key = key_of(notice.alarm);
    if (notice.news == News::ended || notice.news == News::lifted) {
      alerts[key] = {unheard.contains(key) ? notice.news : News::lifted, notice.alarm};
    } else if (is_after_outage && notice.news != News::repaired) {
      unheard.insert(key);
    }
  }
  for (const auto& [name, watch] : state.watches) {
    if (watch.is_told && !watch.alarm.is_acknowledged)
      alerts[key_of(watch.alarm)] = {News::started, watch.alarm};
  }
  std::vector<Notice> list;
  list.reserve(alerts.size());
  for (auto& [key, alert] : alerts) list.push_back(std::move(alert));
  return list;
}

Json message_of(std::span<const Notice> notices, const MessageContext& context) {
  if (context.format == MessageFormat::alertmanager) return alertmanager_message(notices, context);
  return context.format == MessageFormat::slack ? slack_message(notices, context.page)
                                                : json_message(notices, context);
}

}  // namespace

std::vector<Notice> notices_for(MessageFormat format, const ReceiverState& state,
                                bool is_after_outage) {
  if (format == MessageFormat::alertmanager) return alerts_for(state, is_after_outage);
  std::vector<Notice> notices = state.unsent;
  std::erase_if(notices, [](const Notice& notice) { return notice.news == News::lifted; });
  return notices;
}

Message first_message(std::span<const Notice> notices, const MessageContext& context) {
  const std::size_t largest =
      context.format == MessageFormat::slack ? kLargestChatMessage : kLargestMessage;
  for (std::size_t count = std::min(notices.size(), kMostNotices);; count /= 2) {
    std::string body = compact_json(message_of(notices.first(count), context));
    if (body.size() <= largest || count == 1) return {std::move(body), count};
  }
}

}  // namespace gpuinv::collector
