#include "slurm/drain.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/find.h"
#include "base/text.h"
#include "health/remedy.h"
#include "health/verdict.h"

namespace gpuinv::slurm {
namespace {

std::string prefix_of(ServiceState state) { return fmt::format("{}: ", name_of(state)); }

// Slurm adds to a reason, as in " : reboot issued". Any other words after our mark are a person's.
std::optional<std::string_view> text_before_mark(std::string_view reason, bool is_software) {
  const std::string_view mark = drain_mark(is_software);
  const auto at = reason.rfind(mark);
  if (at == reason.npos) return std::nullopt;
  const std::string_view rest = reason.substr(at + mark.size());
  if (!rest.empty() && !rest.starts_with(" : ")) return std::nullopt;
  return reason.substr(0, at);
}

void read_tags(std::string_view tags, Drain& drain) {
  for (const std::string& tag : split(tags, "{ }")) {
    const std::string value = tag.substr(tag.find('=') + 1);
    if (tag == "inferred") drain.cause.is_inferred = true;
    if (tag.starts_with("boot=")) drain.repair.boot = value;
    if (tag.starts_with("attempt="))
      drain.repair.attempt = parse_number<std::uint8_t>(value).value_or(0);
    if (tag.starts_with("step=")) {
      drain.repair.step = parse_enum<RepairStep>(value).value_or(RepairStep::unrecognised);
    }
  }
}

// A reboot hides a hardware fault without mending it, so a lesser fault must not take its place.
bool outweighs(const DrainCause& standing, const DrainCause& found, const Inventory& inventory) {
  if (standing.is_software) return false;
  return found.is_software || (!standing.is_inferred && remedy_for(inventory) == Remedy::none);
}

// A node that is down and not drained was rebooted by someone who wants it to stay down.
bool may_be_resumed(const NodeState& node) {
  return !node.awaits_reboot() && (node.is("DRAIN") || has_lost_its_drain(node));
}

std::optional<Drain> drain_for_what_is_stated(Inventory inventory) {
  std::erase_if(inventory.findings, [](auto& finding) { return finding.basis == Basis::inferred; });
  const std::optional<DrainCause> cause = drain_cause(inventory);
  return cause ? std::optional(Drain{*cause}) : std::nullopt;
}

}  // namespace

bool Drain::is_for(std::string_view code) const { return contains(split(cause.text, " :"), code); }

std::string reason_for(const Drain& drain) {
  // A driver's words must not pass for our tags.
  std::string reason = drain.cause.text;
  std::ranges::replace(reason, '{', '(');
  std::ranges::replace(reason, '}', ')');
  if (drain.state != ServiceState::drained) reason = prefix_of(drain.state) + reason;
  std::vector<std::string> tags;
  if (drain.cause.is_inferred) tags.emplace_back("inferred");
  if (drain.state == ServiceState::repairing) {
    tags.push_back(fmt::format("step={} attempt={} boot={}", name_of(drain.repair.step),
                               drain.repair.attempt, drain.repair.boot));
  }
  if (!tags.empty()) reason += " {" + join(tags, " ") + '}';
  return reason.append(drain_mark(drain.cause.is_software));
}

std::optional<Drain> our_drain_of(const NodeState& node) {
  Drain drain;
  drain.cause.is_software = !text_before_mark(node.reason, false);
  const auto marked = text_before_mark(node.reason, drain.cause.is_software);
  if (!marked || !node.is_out_of_service()) return std::nullopt;
  std::string_view text = *marked;
  if (const auto open = text.rfind(" {"); open != text.npos && text.ends_with('}')) {
    read_tags(text.substr(open), drain);
    text = text.substr(0, open);
  }
  for (const ServiceState state : {ServiceState::repairing, ServiceState::needs_person}) {
    if (!text.starts_with(prefix_of(state))) continue;
    drain.state = state;
    text.remove_prefix(prefix_of(state).size());
  }
  drain.cause.text = text;
  return drain;
}

bool has_lost_its_drain(const NodeState& node) {
  return !node.is("DRAIN") && node.reason.ends_with("reboot timed out");
}

HealthAction health_action(const Inventory& inventory, const NodeState& node, bool drains_only) {
  const std::optional<DrainCause> found = drain_cause(inventory);
  const std::optional<Drain> ours = our_drain_of(node);
  if (!ours) {
    if (!found || node.is_out_of_service()) return {};
    return {.drain = Drain{*found},
            .needs_room = found->is_inferred,
            .fallback = drain_for_what_is_stated(inventory)};
  }
  const DrainCause& standing = ours->cause;
  const bool is_plain = ours->state == ServiceState::drained;
  const bool may_resume = is_plain && standing.is_software && !drains_only && may_be_resumed(node);
  if (!found && may_resume && verdict_on(inventory).status != NodeStatus::unknown) {
    return {.resumes = true};
  }
  if (found && is_plain && !outweighs(standing, *found, inventory)) {
    // A driver upgrade drains every node, and those must not all stay out for what is inferred.
    if (standing.is_software && !standing.is_inferred && found->is_inferred) {
      return {.drain = Drain{*found},
              .needs_room = true,
              .resumes = may_resume && !drain_for_what_is_stated(inventory)};
    }
    const bool is_news = drains_only ? standing.is_software && !found->is_software
                                     : reason_for(Drain{*found}) != reason_for(*ours);
    if (is_news) return {.drain = Drain{*found}};
  }
  return has_lost_its_drain(node) ? HealthAction{.drain = ours} : HealthAction{};
}

ServiceStatus service_of(const NodeState& node, const std::optional<ServiceNote>& note, Time now) {
  using enum ServiceState;
  const auto earlier = note ? std::optional(note->status) : std::nullopt;
  ServiceStatus service;
  if (const auto drain = our_drain_of(node)) {
    service = {.state = drain->state, .reason = driver_text(drain->cause.text)};
    if (drain->state == repairing) service.step = drain->repair.step;
  } else if (node.is("DOWN") && !node.is("DRAIN") &&
             (node.is("NOT_RESPONDING") || node.awaits_reboot())) {
    // slurmd runs the health check before it registers, so this is about to be out of date.
    return earlier.value_or(service);
  } else if (node.is_out_of_service()) {
    // Slurm puts its own reason over ours when a node comes back with too few GPUs.
    const bool has_failed_repair = node.is("INVALID_REG") && earlier &&
                                   (earlier->state == repairing || earlier->state == needs_person);
    service = {.state = has_failed_repair ? needs_person : drained,
               .reason = driver_text(node.reason)};
  }
  if (earlier && earlier->state == service.state) {
    service.since = earlier->since;
  } else if (service.state != in_service) {
    service.since = format_time(node.reason_time.value_or(now));
  } else if (earlier) {
    service.since = format_time(now);
  }
  return service;
}

}  // namespace gpuinv::slurm
