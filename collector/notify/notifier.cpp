#include "collector/notify/notifier.h"

#include <spdlog/spdlog.h>

#include <climits>
#include <set>

#include "base/find.h"
#include "base/ids.h"
#include "base/text.h"
#include "collector/notify/messages.h"
#include "collector/store/events.h"
#include "collector/store/incidents.h"
#include "collector/store/receivers.h"
#include "collector/store/records.h"
#include "net/client.h"

namespace gpuinv::collector {
namespace {

// After so many times `group_wait`, Alertmanager is sent its alerts again.
constexpr std::int64_t kWaitsUntilRepeat = 12;
// A long run of messages saves its progress this often. After a crash, those that were sent since
// are sent again, with the ids that they had.
constexpr std::int64_t kSaveEveryMs = 2000;

// These only warn, so that they start no drain. But they say that what answers a critical finding
// has not worked, so every receiver gets them.
const std::vector<std::string> kAlwaysTold{"needs_person", "drain_withheld"};

std::vector<Incident> incidents_to_look_at(Database& database, Severity least,
                                           const ReceiverState& state) {
  const auto is_wanted = [&](const Incident& one) {
    return one.finding.severity >= least || contains(kAlwaysTold, one.finding.code);
  };
  Choice<Severity> severities{{Severity::warning, Severity::critical}};
  if (least == Severity::info) severities.wanted.push_back(least);
  // The open ones are read first, so that one which ends meanwhile is still found by its id.
  auto all = all_incidents(database, {.severity = severities, .is_open = true});
  std::erase_if(all, std::not_fn(is_wanted));
  std::set<std::int64_t> open;
  for (const Incident& incident : all) open.insert(incident.id);
  const auto add = [&](std::vector<Incident> more) {
    for (Incident& one : more) {
      if (!open.contains(one.id) && is_wanted(one)) all.push_back(std::move(one));
    }
  };
  auto awaited = awaited_ids(state);
  std::erase_if(awaited, [&](std::int64_t id) { return open.contains(id); });
  // These are taken whatever their severity, since the setting may have been raised.
  std::ranges::move(incidents_with_ids(database, awaited), std::back_inserter(all));
  if (state.gathered_at == 0) return all;
  add(all_incidents(database, {.severity = severities, .above_id = state.last_incident}));
  add(incidents_with_ids(database,
                         worsened_and_ended(database, state.last_event, state.last_incident)));
  return all;
}

// Gives the incidents and silences that are open, that the receiver waits to end, or that have
// reached its severity since the last call, and notes in `state` how far it has read. What is
// stored meanwhile is left to the next call. Each repair that has succeeded since becomes a notice
// at once.
std::vector<Incident> read_incident_feed(Database& database, Severity least, ReceiverState& state) {
  const std::int64_t last_event = last_event_id(database);
  const std::int64_t last_incident = last_incident_id(database);
  auto all = incidents_to_look_at(database, least, state);
  std::erase_if(all, [&](const Incident& incident) { return incident.id > last_incident; });
  std::ranges::move(silences_between(database, state.last_event, last_event),
                    std::back_inserter(all));
  for (const Incident& drain :
       incidents_with_ids(database, repaired_drains(database, state.last_event, last_event))) {
    const bool is_news = state.gathered_at != 0 && drain.ended_at >= state.gathered_at - kOldNews;
    if (is_news) state.unsent.push_back({News::repaired, alarm_of(drain), 1});
  }
  state.last_event = last_event;
  state.last_incident = last_incident;
  return all;
}

}  // namespace

// Tells one receiver. A notice is in the database before it is sent, and until it has been taken.
class Messenger {
 public:
  Messenger(Notifier::Context context, Receiver receiver, std::string page)
      : context_(context),
        receiver_(std::move(receiver)),
        page_(std::move(page)),
        thread_([this] { run(); }) {}
  ~Messenger() { stop_.close(); }

 private:
  enum class Result { done, too_large, failed };

  const ReceiverSettings& settings() const { return receiver_.settings; }
  std::int64_t wait_ms() const { return settings().group_wait.count(); }
  std::int64_t repeat_ms() const { return kWaitsUntilRepeat * wait_ms(); }
  bool is_alertmanager() const { return settings().format == MessageFormat::alertmanager; }

  void run() {
    std::string last_error;
    do {
      try {
        make_round();
        last_error.clear();
      } catch (const std::exception& error) {
        turn_.reset();
        if (std::exchange(last_error, error.what()) != error.what())
          spdlog::warn("{} cannot be told now ({}); trying again", receiver_.label, error.what());
      }
    } while (stop_.pop(1, settings().group_wait));
  }

  void make_round() {
    constexpr std::int64_t kLongestHoldMs = 7'200'000;  // A longer one means a clock was set back.
    const Turn turn = load();
    const std::int64_t now = now_in_ms();
    if (turn.held_until > now && turn.held_until < now + kLongestHoldMs) return;
    const bool is_retry = !state_.unsent.empty() || failures_ > 0;
    // Only Alertmanager's messages have no id, and so may grow between two attempts.
    const bool has_changed = (state_.unsent.empty() || is_alertmanager()) && gather();
    const bool is_repeat_due = is_alertmanager() && now >= turn.held_until + repeat_ms();
    std::vector<Notice> notices;
    if (is_retry || is_repeat_due || !state_.unsent.empty())
      notices = notices_for(settings().format, state_, is_retry);
    if (!notices.empty()) {
      send_all(notices);
    } else if (has_changed || !state_.unsent.empty()) {
      state_.unsent.clear();
      save(turn.held_until);
    }
  }

  // Reads the state again if another collector has saved it since this one did.
  Turn load() {
    return context_.reader.read([&](Database& database) {
      const Turn turn = load_turn(database, receiver_.name);
      if (std::exchange(turn_, turn.number) == turn.number) return turn;
      state_ = {};
      if (turn.number == 0) return turn;
      state_ = unpack<ReceiverState>(load_receiver_state(database, receiver_.name), "state of",
                                     receiver_.label)
                   .value_or(ReceiverState());
      return turn;
    });
  }

  // No collector sends to this receiver before `held_until`. False if another has saved first.
  bool save(std::int64_t held_until) {
    const Turn next{std::exchange(turn_, std::nullopt).value_or(0) + 1, held_until};
    const std::string packed = pack(state_);
    bool is_ours = false;
    context_.writer.commit(
        [&](Database& database) { is_ours = take_turn(database, receiver_.name, next, packed); });
    if (is_ours) turn_ = next.number;
    return is_ours;
  }

  // Adds what is new to the unsent notices. True if the state has changed.
  bool gather() {
    // It also looks now and then without an event: erasing a node and a calm hour make none.
    const Timestamp now = now_stamp();
    const bool is_recent = std::abs(now - state_.gathered_at) <= repeat_ms() / 1000;
    if (is_recent && context_.reader.read(last_event_id) == state_.last_event) return false;
    auto incidents = context_.reader.read([&](Database& database) {
      return read_incident_feed(database, settings().min_severity, state_);
    });
    state_.message_id = random_uuid();
    taken_ids_.clear();
    return take_in(state_, std::move(incidents), now);
  }

  // Sends them in as many messages as that takes, until one fails.
  void send_all(std::span<const Notice> rest) {
    const auto save_rest = [&](std::int64_t held_until) {
      if (!is_alertmanager()) state_.unsent.assign(rest.begin(), rest.end());
      return save(held_until);
    };
    for (std::optional<std::int64_t> saved_at; !rest.empty();) {
      if (!saved_at || std::abs(now_in_ms() - *saved_at) > kSaveEveryMs) {
        saved_at = now_in_ms();
        if (!save_rest(*saved_at + settings().endpoint.timeout.count() + 3 * kSaveEveryMs)) return;
      }
      const auto most = std::min<std::size_t>(rest.size(), state_.most_notices.value_or(INT_MAX));
      const Message message = first_message(
          rest.first(most),
          {settings().format, state_.message_id, page_, now_stamp(), repeat_ms() / 1000});
      const bool is_taken = !is_alertmanager() && taken_ids_.contains(state_.message_id);
      const Result result = is_taken ? Result::done : post(message);
      if (result == Result::failed) {
        save_rest(now_in_ms() + backoff_.count());
        return;
      }
      if (result == Result::too_large) {
        state_.most_notices = static_cast<int>(message.notices / 2);
        saved_at.reset();
      } else {
        taken_ids_.insert(state_.message_id);
        rest = rest.subspan(message.notices);
      }
      state_.message_id = hash_text(state_.message_id);
      if (!rest.empty() && !stop_.pop(1, Duration())) {
        save_rest(0);
        return;
      }
    }
    state_.unsent.clear();
    state_.most_notices.reset();
    const std::int64_t now = now_in_ms();
    save(now + (is_alertmanager() ? 0 : pause_after_news(now)));
  }

  Result post(const Message& message) {
    HttpAnswer answer;
    std::string cause;
    try {
      Endpoint endpoint = settings().endpoint;
      if (!is_alertmanager()) endpoint.headers.push_back("Idempotency-Key: " + state_.message_id);
      answer = ask(endpoint, {"POST", message.body, 16 * kMiB});
      cause = fmt::format("HTTP {}", answer.status);
    } catch (const Error& error) {
      cause = error.what();
    }
    if (answer.status == 413 && message.notices > 1) return Result::too_large;
    // The receiver would never take such a message, which would hold up all that follow. But one
    // that has never taken any is more likely set up wrongly, and must lose nothing meanwhile.
    const bool is_invalid = answer.status == 400 || answer.status == 422;
    const bool is_refused = answer.status == 413 || (is_invalid && state_.has_taken_one);
    if (answer.status / 100 != 2 && !is_refused) {
      note_failure(is_invalid ? cause + "; is its `format` right?" : cause, answer.retry_after);
      return Result::failed;
    }
    count(is_refused ? Delivery::refused : Delivery::sent);
    if (is_refused) {
      spdlog::warn("{} refused a message ({}), which is dropped", receiver_.label, cause);
    } else if (failures_ > 0) {
      spdlog::info("{} takes messages again", receiver_.label);
    }
    state_.has_taken_one |= !is_refused;
    failures_ = 0;
    return Result::done;
  }

  void note_failure(const std::string& cause, Duration retry_after) {
    count(Delivery::failed);
    if (failures_++ == 0)
      spdlog::warn("{} takes no message ({}); trying again", receiver_.label, cause);
    const Duration doubled = settings().group_wait * (1 << std::min(failures_ - 1, 16)) / 2;
    backoff_ = std::max(std::min(doubled, settings().endpoint.max_backoff), retry_after);
  }

  void count(Delivery delivery) { ++context_.deliveries[static_cast<std::size_t>(delivery)]; }

  // The pause doubles each time, so that a rack which fails node by node makes few messages.
  std::int64_t pause_after_news(std::int64_t now) {
    constexpr std::int64_t kWaitsRemembered = 120;
    constexpr std::int64_t kMostWaits = 24;
    auto& sent = state_.sent_ms;
    std::erase_if(sent, [&](std::int64_t time) {
      return std::abs(now - time) > kWaitsRemembered * wait_ms();
    });
    const std::int64_t waits = (std::int64_t{1} << std::min<std::size_t>(sent.size(), 8)) - 1;
    sent.push_back(now);
    return std::min(waits, kMostWaits) * wait_ms();
  }

  Notifier::Context context_;
  Receiver receiver_;
  std::string page_;
  ReceiverState state_;
  std::optional<std::int64_t> turn_;  // The number under which `state_` was loaded or saved.
  // So that a message is not sent twice where the database fails just after it was taken.
  std::set<std::string> taken_ids_;
  int failures_ = 0;  // In a row.
  Duration backoff_{};
  Queue<bool> stop_;
  std::jthread thread_;
};

std::vector<Receiver> read_receivers(const ServerSettings& settings) {
  std::vector<Receiver> receivers;
  for (ReceiverSettings one : settings.notify) {
    const std::string label = fmt::format("notify[{}]", receivers.size());
    std::string& url = one.endpoint.url;
    if (one.url_file) {
      url = trim(without_byte_order_mark(read_file(*one.url_file, kMiB)));
      if (!is_web_address(url))
        throw Error("{} must hold one address, such as https://HOST/PATH", one.url_file->string());
    }
    // Users may give Alertmanager's address without the path of its API.
    if (one.format == MessageFormat::alertmanager && url.find("/api/") == std::string::npos) {
      url += url.ends_with('/') ? "api/v2/alerts" : "/api/v2/alerts";
    }
    const std::string name = hash_text(fmt::format("{} {}", name_of(one.format), url));
    if (find_by(receivers, &Receiver::name, name) != nullptr)
      throw Error("{} repeats an earlier url", label);
    receivers.push_back({std::move(one), name, label});
  }
  return receivers;
}

Notifier::Notifier(Context context, const std::vector<Receiver>& receivers, std::string page) {
  while (page.ends_with('/')) page.pop_back();
  messengers_.reserve(receivers.size());
  for (const Receiver& receiver : receivers) {
    messengers_.push_back(std::make_unique<Messenger>(context, receiver, page));
  }
}

Notifier::~Notifier() = default;

}  // namespace gpuinv::collector
