#include "agent/outbox.h"

#include <fcntl.h>
#include <unistd.h>

#include <future>
#include <nlohmann/json.hpp>
#include <thread>

#include "agent/sender.h"
#include "base/files.h"
#include "base/find.h"
#include "base/ids.h"
#include "base/text.h"
#include "inventory/moving.h"
#include "net/gzip.h"

namespace gpuinv {
namespace {

Descriptor lock_spool(const Path& folder) {
  try {
    make_folders(folder);
  } catch (const FileError&) {
    return {};  // The queues will say so, and work from memory.
  }
  Descriptor lock(open((folder / "lock").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
  // The lock outlives a killed agent for a moment, in a probe that it was just starting.
  if (lock && !lock_soon(lock.get())) {
    throw Error("another gpuinv-agent is using {}; stop it, or set another state_dir",
                one_line(folder.string()));
  }
  return lock;
}

// A queue is named after its address. When an address is corrected or a collector moves, the new
// one takes over the queue of the old. An empty queue is not left behind, so that an address which
// is changed back counts as new too.
void hand_over_queues(const Path& spool, const std::vector<Path>& wanted) {
  std::multimap<std::size_t, Path, std::greater<>> former;  // The fullest first.
  for (const std::string& name : list_folder(spool)) {
    const Path queue = spool / name;
    if (name != "lock" && !contains(wanted, queue)) former.emplace(count_spooled(queue), queue);
  }
  for (const auto& entry : former) {
    const Path& queue = entry.second;
    const bool has_heir = std::ranges::any_of(wanted, [&](const Path& folder) {
      return access(folder.c_str(), F_OK) != 0 && rename(queue.c_str(), folder.c_str()) == 0;
    });
    const std::string reports = count_of(entry.first, "report");
    if (entry.first == 0) {
      rmdir(queue.c_str());
    } else if (has_heir) {
      spdlog::info("a new collector takes over {} from a former one", reports);
    } else {
      spdlog::warn("{} holds {} for a collector that is no longer configured",
                   one_line(queue.string()), reports);
    }
  }
}

}  // namespace

// Empties one collector's queue, on a thread of its own, so that no collector delays anything else.
class Outbox::Courier {
 public:
  Courier(const Endpoint& collector, const Path& folder)
      : settings_(collector), label_(label_of(collector)), spool_(folder, label_) {}
  ~Courier() { stop(); }

  void enqueue(const Spool::Scan& scan, SpoolLimits limits) {
    spool_.push(scan, limits);
    enqueued_.ring();
  }

  // Takes new settings for the same address, and ends any backoff.
  void reconfigure(const Endpoint& collector) {
    const std::scoped_lock lock(settings_mutex_);
    settings_ = collector;
    reconfigured_.ring();
  }

  // Delivers from now on, with retries, until stop(). `on_change` rings when waiting() may differ.
  void start(const Bell& on_change) {
    if (!thread_.joinable()) thread_ = std::jthread([&] { keep_delivering(on_change); });
  }
  void stop() const { stop_.ring(); }

  // Instead of start(): delivers until the first failure. True if every report arrived.
  bool deliver_once(int cancel) { return !send_all(cancel) && spool_.losses() == 0; }

  std::size_t waiting() const { return spool_.size(); }

 private:
  Endpoint settings() const {
    const std::scoped_lock lock(settings_mutex_);
    return settings_;
  }

  void keep_delivering(const Bell& on_change) {
    std::minstd_rand random(std::random_device{}());
    while (!is_readable(stop_.descriptor())) {
      enqueued_.silence();
      if (is_readable(reconfigured_.descriptor())) sender_.forget_sessions();
      reconfigured_.silence();
      const std::optional<Reply> failure = send_all(stop_.descriptor());
      on_change.ring();
      if (failure) {
        const Duration delay = backoff(*failure, failures_, settings().max_backoff, random);
        wait_for_any({stop_.descriptor(), reconfigured_.descriptor()}, Steady::now() + delay);
      } else {
        wait_for_any({stop_.descriptor(), enqueued_.descriptor()}, Steady::time_point::max());
      }
    }
  }

  // Gives the reply that stopped it, or nothing once the queue is empty.
  std::optional<Reply> send_all(int cancel) try {
    while (const auto report = spool_.peek()) {
      if (is_readable(cancel)) return Reply{};
      Reply reply = send_oldest(*report, cancel);
      const Outcome outcome = judge(reply);
      if (outcome == Outcome::delivered) {
        spool_.remove(*report);
        spdlog::debug("{}: delivered {}", label_, report->name);
        trouble_.clear(label_ + ": delivering again");
        reply.warning ? warning_.report(fmt::format("{}: {}", label_, *reply.warning))
                      : warning_.clear();
      } else if (outcome == Outcome::refused) {
        spool_.set_aside(*report, reply.text);
      } else {
        ++failures_;
        if (!is_readable(cancel)) {
          trouble_.report(
              fmt::format("{}: cannot deliver, so reports wait: {}", label_, reply.text),
              reply.kind);
        }
        return reply;
      }
      failures_ = 0;
    }
    return std::nullopt;
  } catch (const FileError& error) {
    trouble_.report(fmt::format("{}: reports wait: {}", label_, error.what()), "shortage");
    return Reply{};
  }

  // 500 is usually the collector's own trouble, but one report that trips it must not block the
  // rest. So now and then the next report is tried, and if that is taken, this one gets a last
  // chance.
  Reply send_oldest(const Spool::Report& report, int cancel) {
    constexpr int kFailuresPerTrial = 8;
    const auto send = [&](const Spool::Report& one) {
      return sender_.send(settings(), one, cancel);
    };
    Reply reply = send(report);
    if (reply.status != 500 || (failures_ + 1) % kFailuresPerTrial != 0) return reply;
    const auto next = spool_.peek(1);
    if (!next || judge(send(*next)) != Outcome::delivered) return reply;
    spool_.remove(*next);
    reply = send(report);
    reply.only_this_report = reply.status == 500;
    return reply;
  }

  mutable std::mutex settings_mutex_;
  Endpoint settings_;
  std::string label_;
  Spool spool_;
  Sender sender_;
  int failures_ = 0;
  Trouble trouble_;
  Trouble warning_;
  Bell enqueued_;
  Bell reconfigured_;
  Bell stop_;
  std::jthread thread_;  // Last, so that it ends first.
};

Outbox::Outbox() = default;

Outbox::~Outbox() {
  for (const auto& courier : couriers_)
    courier.second->stop();  // All at once, then each is joined.
}

void Outbox::configure(const AgentSettings& settings) {
  const Path folder = settings.state_dir / "spool-1";
  std::error_code missing;
  if (!lock_ || !std::filesystem::equivalent(folder, folder_, missing)) {
    lock_ = settings.collectors.empty() ? Descriptor() : lock_spool(folder);
  }
  folder_ = folder;
  limits_ = settings.spool;

  std::vector<Path> queues;
  queues.reserve(settings.collectors.size());
  for (const auto& collector : settings.collectors) {
    queues.push_back(folder / hash_text(collector.url));
  }
  std::erase_if(couriers_, [&](const auto& courier) { return !contains(queues, courier.first); });
  if (!queues.empty()) hand_over_queues(folder, queues);
  for (std::size_t i = 0; i < queues.size(); ++i) {
    auto& courier = couriers_[queues[i]];
    if (!courier) courier = std::make_unique<Courier>(settings.collectors[i], queues[i]);
    courier->reconfigure(settings.collectors[i]);
  }
}

void Outbox::enqueue(const Document& document) {
  if (couriers_.empty()) return;
  const Spool::Scan scan{document.inventory.fingerprint, gzip(compact_json(*document.json)),
                         std::make_shared<const Json>(moving_values(*document.json))};
  for (const auto& courier : couriers_) courier.second->enqueue(scan, limits_);
}

void Outbox::start() {
  for (const auto& courier : couriers_) courier.second->start(progress_);
}

bool Outbox::deliver_once(int cancel) {
  std::vector<std::future<bool>> deliveries;
  deliveries.reserve(couriers_.size());
  for (const auto& courier : couriers_) {
    deliveries.push_back(
        std::async(std::launch::async, &Courier::deliver_once, courier.second.get(), cancel));
  }
  return std::ranges::all_of(deliveries, &std::future<bool>::get);
}

std::size_t Outbox::waiting() const {
  std::size_t total = 0;
  for (const auto& courier : couriers_) total += courier.second->waiting();
  return total;
}

}  // namespace gpuinv
