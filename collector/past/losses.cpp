#include "collector/past/losses.h"

#include <map>
#include <utility>

#include "base/find.h"
#include "inventory/fabric.h"

namespace gpuinv::collector {
namespace {

// A card is one wherever it is, unless only its slot names it.
using OffenderKey = std::pair<OptionalText, NodeId>;

OffenderKey offender_of(const Incident& incident) {
  const OptionalText& device = incident.finding.device;
  const bool travels =
      device && !device->starts_with("pci-") && !device->starts_with(adapter_id_at(""));
  return {device, travels ? 0 : incident.node_id};
}

// An adapter's failure counts, but takes no GPU.
bool is_on_a_gpu(const Incident& incident) {
  return incident.finding.device && !incident.finding.device->starts_with(kAdapterIdStart);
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

class Reckoning {
 public:
  Reckoning(Period period, Timestamp now) : period_(period), now_(now) {
    losses_.step = step_for(period);
    losses_.steps.resize((period.to - period.from + losses_.step - 1) / losses_.step);
  }

  // The oldest first.
  void add(Incident& incident) {
    Case& one = cases_[offender_of(incident)];
    if (const Incident* earlier = std::exchange(one.offender.latest, &incident)) {
      fill(incident.casualty.model, earlier->casualty.model);
      fill(incident.casualty.serial, earlier->casualty.serial);
    }
    auto& codes = one.offender.codes;
    if (!contains(codes, incident.finding.code)) codes.push_back(incident.finding.code);
    const Outage outage{{incident.started_at, incident.ended_at.value_or(now_)},
                        incident.node_id,
                        incident.finding.device ? 1 : incident.casualty.gpus};
    if (one.outages.empty() || outage.time.from > one.outages.back().time.to) {
      return one.outages.push_back(outage);
    }
    Outage& last = one.outages.back();
    last.time.to = std::max(last.time.to, outage.time.to);
    last.gpus = std::max(last.gpus, outage.gpus);
  }

  Losses finish() {
    for (auto& [key, one] : cases_) {
      if (key.first) reckon_card(one);
    }
    for (auto& [key, one] : cases_) {
      if (!key.first) reckon_node(one);
    }
    const auto weight = [](const Loss& loss) { return std::pair(loss.failures, loss.gpu_seconds); };
    for (auto* offenders : {&losses_.cards, &losses_.nodes}) {
      std::ranges::stable_sort(*offenders, std::greater(),
                               [&](auto& one) { return weight(one.loss); });
    }
    losses_.models.assign(models_.begin(), models_.end());
    std::ranges::stable_sort(losses_.models, std::greater(),
                             [&](auto& one) { return weight(one.second); });
    return std::move(losses_);
  }

 private:
  struct Case {
    Offender offender;
    std::vector<Outage> outages;
  };

  void count_failure(Offender& offender, Timestamp time) {
    if (time < period_.from) return;
    ++offender.loss.failures;
    ++losses_.total.failures;
    ++losses_.steps.at((time - period_.from) / losses_.step).failures;
    if (is_on_a_gpu(*offender.latest)) ++models_[offender.latest->casualty.model].failures;
  }

  void count_time(Offender& offender, Period time, int gpus) {
    const Timestamp end = std::min(time.to, period_.to);
    for (Timestamp at = std::max(time.from, period_.from); at < end && gpus > 0;) {
      const Timestamp index = (at - period_.from) / losses_.step;
      const Timestamp next = std::min(end, period_.from + (index + 1) * losses_.step);
      for (Loss* loss : {&offender.loss, &losses_.total, &losses_.steps.at(index),
                         &models_[offender.latest->casualty.model]}) {
        loss->gpu_seconds += (next - at) * gpus;
      }
      at = next;
    }
  }

  void reckon_card(Case& card) {
    for (const Outage& outage : card.outages) {
      count_failure(card.offender, outage.time.from);
      if (!is_on_a_gpu(*card.offender.latest)) continue;
      count_time(card.offender, outage.time, 1);
      outages_of_cards_.emplace(outage.node, outage.time);
    }
    losses_.cards.push_back(std::move(card.offender));
  }

  // Without the time that its cards have been charged with.
  void reckon_node(Case& node) {
    for (const Outage& outage : node.outages) {
      count_failure(node.offender, outage.time.from);
      std::map<Timestamp, int> changes{{outage.time.from, 0}, {outage.time.to, 0}};
      const auto [first, end] = outages_of_cards_.equal_range(outage.node);
      for (auto card = first; card != end; ++card) {
        --changes[std::clamp(card->second.from, outage.time.from, outage.time.to)];
        ++changes[std::clamp(card->second.to, outage.time.from, outage.time.to)];
      }
      int gpus = outage.gpus;
      Timestamp since = outage.time.from;
      for (const auto& [time, change] : changes) {
        count_time(node.offender, {std::exchange(since, time), time}, gpus);
        gpus += change;
      }
    }
    losses_.nodes.push_back(std::move(node.offender));
  }

  Period period_;
  Timestamp now_;
  std::map<OffenderKey, Case> cases_;
  std::multimap<NodeId, Period> outages_of_cards_;
  std::map<OptionalText, Loss> models_;
  Losses losses_;
};

}  // namespace

Losses losses_in(std::vector<Incident>& critical, Period period, Timestamp now) {
  std::vector<Incident*> ordered;
  for (Incident& incident : critical) {
    ordered.push_back(&incident);
    now = std::max(now, incident.started_at);
  }
  std::ranges::stable_sort(ordered, {}, &Incident::started_at);
  Reckoning reckoning(period, now);
  for (Incident* incident : ordered) reckoning.add(*incident);
  return reckoning.finish();
}

}  // namespace gpuinv::collector
