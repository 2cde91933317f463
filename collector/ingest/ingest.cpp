#include "collector/ingest/ingest.h"

#include "base/find.h"
#include "base/ids.h"
#include "collector/ingest/publish.h"
#include "collector/store/events.h"
#include "collector/store/incidents.h"
#include "collector/store/nodes.h"

namespace gpuinv::collector {
namespace {

constexpr std::size_t kMostOtherBoots = 8;
// A late report makes all later entries be folded again, while other nodes wait. This limits that
// work; past it the report is stored outside the timeline.
constexpr std::int64_t kMostRefoldedWeight = 10'000;

bool is_light(std::span<const Entry> entries) {
  std::int64_t weight = 0;
  for (const Entry& entry : entries) weight += entry.weight;
  return weight <= kMostRefoldedWeight;
}

// The work on one report.
class Intake {
 public:
  Intake(const Transaction& transaction, const Report& report)
      : transaction_(transaction),
        database_(transaction.database),
        report_(report),
        report_time_(date_report(report.origin, transaction.arrival)),
        node_(recognise(transaction, report, report_time_)),
        timeline_(transaction, node_.id) {}

  Ingested run() {
    const auto& receipts = node_.recent.receipts;
    if (find_by(receipts, &Receipt::report_id, report_.id) != nullptr ||
        has_report(database_, node_.id, report_.id)) {
      return {Outcome::duplicate, node_.id};
    }
    std::erase_if(other_boots(), [&](const OtherBoot& other_boot) {
      return other_boot.is_alive && !transaction_.is_recent(other_boot.heard);
    });
    const Outcome outcome = place();
    node_.recent.add({report_.id, report_time_.boot_id, moment_});
    const bool is_current = outcome == Outcome::stored || outcome == Outcome::unchanged;
    if (is_current) take_details(node_, report_, timeline_.state(), transaction_.now());
    if (outcome != Outcome::name_clash) {
      save_error_counts(database_, node_.id, report_.errors, moment_);
      save_faults(database_, node_.id, report_.faults, moment_);
      save_tests(database_, node_.id, report_.tests, moment_, report_time_.collected_at);
    }
    const bool is_undisputed =
        publish(transaction_, node_, timeline_, is_current ? &report_.seen : nullptr);
    Ingested result{outcome, node_.id};
    // A heartbeat would not check whether a dispute goes on, so that takes whole reports.
    if (is_current && is_undisputed) result.base_mark = offer_as_base();
    if (const auto clash = name_clash(node_)) {
      result.warning = fmt::format("{}: {}. {}", clash->code, clash->message, *clash->advice);
    }
    return result;
  }

 private:
  std::vector<OtherBoot>& other_boots() { return node_.recent.other_boots; }

  Outcome place() {
    const auto latest = last_report(database_, node_.id);
    if (!latest) return follow();
    const auto earlier = report_time_.boot_id && report_time_.boot_id != latest->boot_id
                             ? last_of_boot(database_, node_.id, *report_time_.boot_id)
                             : std::nullopt;
    const CurrentBoot current_boot{no_later_than(*latest, transaction_.arrival),
                                   node_.details.collected_at,
                                   node_.is_listed && transaction_.is_recent(node_.last_seen)};
    ReportOrder order = order_of(report_time_, current_boot, earlier, other_boots());
    if (order == ReportOrder::current && is_from_before_retirement(*latest))
      order = ReportOrder::late;

    if (order == ReportOrder::clashing) {
      note_other_boot(report_time_.boot_id, {.uptime_ms = moment_.uptime_ms, .is_alive = true});
      return Outcome::name_clash;
    }
    if (order == ReportOrder::late) {
      note_other_boot(report_time_.boot_id, {.uptime_ms = moment_.uptime_ms, .entry = back_fill()});
      return Outcome::late;
    }
    if (order == ReportOrder::returned && earlier) drop_reports_after(*earlier);
    if (order == ReportOrder::revived) drop_misplaced_report();
    const bool is_other_boot = latest->boot_id != report_time_.boot_id;
    if (order != ReportOrder::current) forget_other_boot(report_time_.boot_id);
    if (is_other_boot) forget_other_boot(latest->boot_id);
    if (is_other_boot && order != ReportOrder::current) {
      note_other_boot(latest->boot_id, {.uptime_ms = latest->last.uptime_ms});
    }
    for (OtherBoot& other_boot : other_boots()) other_boot.is_contested = true;
    return follow();
  }

  bool is_from_before_retirement(const Entry& latest) {
    const auto last = node_.is_listed ? std::nullopt : last_entry(database_, node_.id);
    return last && last->kind == EntryKind::retirement &&
           predates(report_time_, latest, last->first);
  }

  void forget_other_boot(const OptionalText& boot_id) {
    std::erase_if(other_boots(),
                  [&](const OtherBoot& other_boot) { return other_boot.boot_id == boot_id; });
  }

  void note_other_boot(const OptionalText& boot_id, OtherBoot heard) {
    if (!boot_id) return;
    heard.boot_id = *boot_id;
    heard.heard = transaction_.now();
    forget_other_boot(boot_id);
    if (other_boots().size() >= kMostOtherBoots) other_boots().erase(other_boots().begin());
    other_boots().push_back(std::move(heard));
  }

  // The later boots were taken for reboots, but this one never ended, so they were another
  // machine's.
  void drop_reports_after(const Entry& earlier) {
    const std::int64_t position = earlier.position.value_or(0) + 1;
    std::vector<Entry> entries = entries_from(database_, node_.id, position);
    std::erase_if(entries, [](const Entry& entry) { return entry.kind != EntryKind::report; });
    if (is_light(entries)) timeline_.refold(position, entries);
  }

  // This boot's previous report was wrongly taken for a late one, and leaves the timeline.
  void drop_misplaced_report() {
    const OtherBoot* other_boot = find_by(other_boots(), &OtherBoot::boot_id, report_time_.boot_id);
    const auto entry =
        other_boot != nullptr ? load_entry(database_, other_boot->entry) : std::nullopt;
    if (!entry || !entry->position) return;
    timeline_.refold(*entry->position, {*entry});
  }

  bool is_alike(const Entry& entry) const {
    return entry.kind == EntryKind::report && entry.subject == report_.digest &&
           entry.boot_id == report_time_.boot_id;
  }

  // Stores it as the node's latest report.
  Outcome follow() {
    auto last = last_entry(database_, node_.id);
    if (last) moment_ = moment_after(no_later_than(*last, transaction_.arrival), report_time_);
    if (std::exchange(node_.is_silent, false)) note_return();
    if (last && is_alike(*last) && !(moment_.uptime_ms < last->last.uptime_ms)) {
      extend(*last, moment_);
      last->replaced.reset();
      last->has_body = true;
      update_entry(database_, *last);
      attach(database_, last->id, Attachment::body, report_.body);
      detach(database_, last->id, Attachment::moved_values);
      return Outcome::unchanged;
    }
    Entry entry = entry_of(report_, node_.id, moment_, transaction_.now());
    timeline_.append(entry, &report_.seen);
    attach_report(database_, entry.id, report_);
    return Outcome::stored;
  }

  void note_return() {
    const Timestamp now = transaction_.now();
    const std::chrono::seconds quiet(std::max<Timestamp>(now - node_.last_seen, 0));
    transaction_.tell(node_.id, {.kind = FleetChange::node_returned,
                                 .message = "reports again after " + format_duration(quiet),
                                 .occurred_at = now});
    end_silence(database_, node_.id, now, Ending::recovered);
  }

  // Lets heartbeats follow this report, and gives the mark that they name it by.
  std::string offer_as_base() {
    std::string mark = hash_text(report_.id + report_.digest).substr(0, 16);
    add_heartbeat(database_, {node_.id, mark, last_entry(database_, node_.id).value_or(Entry()).id,
                              report_.id, node_.last_seen, report_time_.collected_at, moment_});
    return mark;
  }

  // Inserts a late report where it belongs in time. Returns the id of its new entry, or 0.
  EntryId back_fill() {
    constexpr std::int64_t kMostSearched = 2000;
    std::vector<Entry> entries = last_entries(database_, node_.id, kMostSearched);
    const auto slot = insertion_of_late(report_time_, entries);
    if (!slot || (slot->index == 0 && std::ssize(entries) == kMostSearched)) return keep_aside();
    moment_ = slot->moment;
    Entry* before = slot->index > 0 ? &entries[slot->index - 1] : nullptr;
    Entry* after = slot->index < entries.size() ? &entries[slot->index] : nullptr;
    const bool continues = before != nullptr && is_alike(*before);
    if (continues && slot->splits) return 0;
    if (!is_light(std::span(entries).subspan(slot->index))) return keep_aside();

    const std::int64_t first_changed = before != nullptr ? before->position.value_or(0) + 1 : 1;
    EntryId added = 0;
    if (continues) {
      extend(*before, moment_);
      update_entry(database_, *before);
    } else if (!slot->splits && after != nullptr && is_alike(*after)) {
      after->longest_gap = std::max(after->longest_gap, after->first.at - moment_.at);
      after->first = moment_;
      update_entry(database_, *after);
    } else {
      const std::int64_t position = free_position(database_, before, after);
      if (slot->splits && before != nullptr) split(*before, position + 1);
      added = add_past_entry(position);
    }
    timeline_.refold(first_changed);
    return added;
  }

  EntryId add_past_entry(std::optional<std::int64_t> position) {
    Entry entry = entry_of(report_, node_.id, moment_, transaction_.now());
    entry.position = position;
    entry.replaced = transaction_.now();
    add_entry(database_, entry);
    attach_report(database_, entry.id, report_);
    return entry.id;
  }

  void split(Entry& entry, std::int64_t position_of_rest) {
    std::vector<Moment> heard;
    for (const Receipt& receipt : node_.recent.receipts) {
      if (receipt.boot_id == entry.boot_id) heard.push_back(receipt.moment);
    }
    Entry rest = split_off(entry, moment_, heard);
    rest.position = position_of_rest;
    rest.is_inherited = false;
    entry.replaced = entry.replaced.value_or(transaction_.now());
    update_entry(database_, entry);
    add_entry(database_, rest);
    for (const Attachment kind :
         {Attachment::observation, Attachment::body, Attachment::moved_values}) {
      const OptionalText packed = load_attachment(database_, entry.id, kind);
      if (packed) attach(database_, rest.id, kind, *packed);
    }
  }

  // Stores it as an old inventory that is no part of the timeline, unless an equal one is stored.
  EntryId keep_aside() {
    if (!has_subject(database_, node_.id, report_.digest)) add_past_entry(std::nullopt);
    return 0;
  }

  const Transaction& transaction_;
  Database& database_;
  const Report& report_;
  ReportTime report_time_;
  Moment moment_ = report_time_.moment;  // It is corrected to fit between its neighbours.
  NodeRecord node_;
  Timeline timeline_;
};

}  // namespace

Ingested ingest(const Transaction& transaction, const Report& report) {
  return Intake(transaction, report).run();
}

Entry entry_of(const Report& report, NodeId node, const Moment& moment, Timestamp arrived) {
  const Observation& seen = report.seen;
  return {
      .node_id = node,
      .subject = report.digest,
      .report_id = report.id,
      .boot_id = report.origin.boot_id,
      .first = moment,
      .last = moment,
      .weight = 1 + std::ssize(seen.cards) + std::ssize(seen.adapters) + std::ssize(seen.findings),
      .arrived = arrived,
      .has_body = true};
}

void attach_report(Database& database, EntryId entry, const Report& report) {
  attach(database, entry, Attachment::observation, report.packed);
  attach(database, entry, Attachment::body, report.body);
}

void take_details(NodeRecord& node, const Report& report, const TimelineState& state,
                  Timestamp arrived) {
  if (differs(node.hostname, report.seen.hostname) || !node.is_listed)
    node.hostname = report.seen.hostname;
  if (!node.is_listed) node.first_seen = arrived;
  node.last_seen = arrived;
  NodeDetails& details = node.details;
  details.collected_at = report.origin.collected_at;
  details.slurm_error = report.slurm_error;
  details.slurm_without_missing.reset();
  if (!report.slurm) return;
  // Slurm must go on expecting a GPU that is missing, or the node would take jobs as if it were
  // whole.
  const KnownCard* gone = find_by(state.cards, &KnownCard::status, CardStatus::gone);
  if (gone == nullptr || !details.slurm || report.skips_failed_gpus) {
    details.slurm = report.slurm;
    return;
  }
  details.slurm_without_missing = report.slurm;
  details.slurm_error =
      fmt::format("{} has gone from {}", describe(gone->card.label()), gone->card.place());
}

}  // namespace gpuinv::collector
