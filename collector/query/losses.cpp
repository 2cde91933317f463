#include "collector/query/losses.h"

#include <map>
#include <unordered_map>
#include <utility>

#include "inventory/fabric.h"

namespace gpuinv::collector {
namespace {

// The failures of one card, or of one node itself, the oldest first.
using Failures = std::vector<const Failure*>;

// A device, and its node unless it is a card with a UUID, which is the same card in any node.
std::pair<std::string_view, NodeId> offender_of(const Failure& failure) {
  if (!failure.device) return {"", failure.node};
  return {*failure.device, is_made_from_address(*failure.device) ? failure.node : 0};
}

struct Outage {
  Period time;
  NodeId node = 0;
  int gpus = 1;
};

Timestamp step_for(const Period& period) {
  constexpr Timestamp kHour = 3600;
  constexpr Timestamp kDay = 24 * kHour;
  constexpr Timestamp kMostWeeks = 7 * kDay * 110;
  const Timestamp length = period.to - period.from;
  if (length <= 3 * kDay) return kHour;
  return length <= 100 * kDay ? kDay : 7 * kDay * (1 + length / kMostWeeks);
}

auto weight_of(const Loss& loss) { return std::pair(loss.failures, loss.gpu_seconds); }

Offenders worst_of(std::vector<Offender> all, std::size_t most) {
  std::ranges::stable_sort(all, std::greater(),
                           [](const Offender& one) { return weight_of(one.loss); });
  const std::size_t total = all.size();
  all.resize(std::min(most, total));
  return {total, std::move(all)};
}

class LossCounter {
 public:
  LossCounter(Period period, Timestamp now) : period_(period), now_(now) {
    losses_.step = step_for(period);
    for (Timestamp from = period.from; from < period.to; from += losses_.step) {
      losses_.steps.push_back({{}, from});
    }
  }

  Losses run(std::span<const Failure* const> failures, std::size_t most) {
    std::map<std::pair<std::string_view, NodeId>, Failures> by_offender;
    for (const Failure* failure : failures) by_offender[offender_of(*failure)].push_back(failure);
    // The cards come first, since a GPU whose own outage counts is not counted again for its
    // node's.
    for (Offenders* offenders : {&losses_.cards, &losses_.nodes}) {
      std::vector<Offender> all;
      for (auto& [offender, own] : by_offender) {
        if (offender.first.empty() == (offenders == &losses_.nodes)) all.push_back(count(own));
      }
      *offenders = worst_of(std::move(all), most);
    }
    for (const auto& [model, loss] : models_) losses_.models.push_back({loss, model});
    std::ranges::stable_sort(losses_.models, std::greater(), weight_of);
    return std::move(losses_);
  }

 private:
  std::vector<Outage> outages_of(const Failures& failures) const {
    std::vector<Outage> outages;
    for (const Failure* failure : failures) {
      const Outage outage{
          {failure->started_at, failure->ended_at.value_or(now_)}, failure->node, failure->gpus};
      if (outages.empty() || outage.time.from > outages.back().time.to) outages.push_back(outage);
      Outage& last = outages.back();
      last.time.to = std::max(last.time.to, outage.time.to);
      last.gpus = std::max(last.gpus, outage.gpus);
    }
    return outages;
  }

  void count_failure(Offender& one, Timestamp time) {
    if (time < period_.from) return;
    ++one.loss.failures;
    ++losses_.total.failures;
    ++losses_.steps.at((time - period_.from) / losses_.step).failures;
  }

  void count_time(Offender& one, Period time, int gpus) {
    const Timestamp end = std::min(time.to, period_.to);
    for (Timestamp at = std::max(time.from, period_.from); at < end && gpus > 0;) {
      const Timestamp index = (at - period_.from) / losses_.step;
      const Timestamp next = std::min(end, period_.from + (index + 1) * losses_.step);
      for (Loss* loss :
           std::initializer_list<Loss*>{&one.loss, &losses_.total, &losses_.steps.at(index)}) {
        loss->gpu_seconds += (next - at) * gpus;
      }
      at = next;
    }
  }

  // The GPUs that a node's own outage takes, without those that are out for themselves meanwhile.
  void count_time_of_node(Offender& node, const Outage& outage) {
    std::map<Timestamp, int> changes{{outage.time.from, 0}, {outage.time.to, 0}};
    for (const Period& card : outages_of_cards_[outage.node]) {
      --changes[std::clamp(card.from, outage.time.from, outage.time.to)];
      ++changes[std::clamp(card.to, outage.time.from, outage.time.to)];
    }
    int gpus = outage.gpus;
    Timestamp since = outage.time.from;
    for (const auto& [time, change] : changes) {
      count_time(node, {std::exchange(since, time), time}, gpus);
      gpus += change;
    }
  }

  Offender count(Failures& failures) {
    std::ranges::sort(failures, {},
                      [](const Failure* one) { return std::pair(one->started_at, one->id); });
    Offender offender;
    OptionalText model;  // The loss counts for the last that any of its failures names.
    for (const Failure* failure : failures) {
      offender.incidents.push_back(failure->id);
      if (failure->model) model = failure->model;
    }
    const OptionalText& device = failures.front()->device;
    for (const Outage& outage : outages_of(failures)) {
      count_failure(offender, outage.time.from);
      if (!device) {
        count_time_of_node(offender, outage);
      } else if (!device->starts_with(kAdapterIdStart)) {  // An adapter's failure takes no GPU.
        count_time(offender, outage.time, 1);
        outages_of_cards_[outage.node].push_back(outage.time);
      }
    }
    if (weight_of(offender.loss) == weight_of({})) return offender;
    Loss& sum = models_[model];
    sum.failures += offender.loss.failures;
    sum.gpu_seconds += offender.loss.gpu_seconds;
    return offender;
  }

  Period period_;
  Timestamp now_;
  std::unordered_map<NodeId, std::vector<Period>> outages_of_cards_;
  std::map<OptionalText, Loss> models_;
  Losses losses_;
};

}  // namespace

Losses losses_in(std::span<const Failure* const> failures, Period period, Timestamp now,
                 std::size_t most_offenders) {
  for (const Failure* failure : failures) now = std::max(now, failure->started_at);
  return LossCounter(period, now).run(failures, most_offenders);
}

}  // namespace gpuinv::collector
