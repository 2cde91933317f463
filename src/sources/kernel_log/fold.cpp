#include "sources/kernel_log/fold.h"

#include <algorithm>

#include "base/text.h"

namespace gpuinv {
namespace {

constexpr Duration kEpisodeGap = std::chrono::hours(1);
constexpr Duration kAftermath = std::chrono::seconds(10);

bool is_open(const LoggedFault& logged) { return !logged.recovered && !logged.cleared; }

std::optional<GpuProcess> process_of(const Sighting& sighting) {
  if (!sighting.pid) return std::nullopt;
  return GpuProcess{.pid = *sighting.pid, .name = driver_text(sighting.process_name.substr(0, 64))};
}

// What a job can cause is told apart by process, so that each job gets its own. A line that names
// none is taken for that of the process before it only for a moment.
bool goes_on_with(const LoggedFault& logged, const Sighting& sighting, const Moment& moment) {
  const Fault& fault = logged.fault;
  const Duration silence = time_between(logged.last, moment);
  if (!is_open(logged) || silence >= kEpisodeGap) return false;
  if (!fault.process || fault.severity == Severity::critical || fault.blame == Blame::hardware)
    return true;
  return sighting.pid ? sighting.pid == fault.process->pid : silence < kAftermath;
}

}  // namespace

std::vector<LoggedFault*> FaultFold::faults_at(std::optional<PciAddress> address) {
  std::vector<LoggedFault*> found;
  for (auto logged = faults_.rbegin(); logged != faults_.rend(); ++logged) {
    if (logged->fault.pci_address == address && logged->fault.boot_id == boot_id_) {
      found.push_back(&*logged);
    }
  }
  return found;
}

LoggedFault* FaultFold::find_episode(const Sighting& sighting, const Moment& moment) {
  for (LoggedFault* logged : faults_at(sighting.address)) {
    const Fault& fault = logged->fault;
    const bool same_code = fault.code == sighting.code && fault.kind == sighting.kind;
    if (sighting.role == Sighting::Role::echo) {
      if (sighting.code ? same_code : fault.message == sighting.meaning.text) return logged;
    } else if (same_code && goes_on_with(*logged, sighting, moment) &&
               fault.message == sighting.meaning.text) {
      return logged;
    }
  }
  return nullptr;
}

void FaultFold::begin_episode(const Sighting& sighting, const Moment& moment) {
  constexpr std::size_t kLongestDetail = 200;
  const bool follows_request = std::ranges::any_of(faults_at(sighting.address), [&](auto* other) {
    return other->awaits_recovery && is_open(*other) &&
           time_between(other->first, moment) < kAftermath;
  });
  const auto known = identities_.find(sighting.address);
  const Identity identity = known != identities_.end() ? known->second : Identity{};
  faults_.push_back({.fault = {.boot_id = boot_id_,
                               .kind = sighting.kind,
                               .code = sighting.code,
                               .pci_address = sighting.address,
                               .device = identity.uuid,
                               .serial = identity.serial,
                               .severity = sighting.meaning.severity,
                               .blame = sighting.meaning.blame,
                               .action = sighting.meaning.action,
                               .message = std::string(sighting.meaning.text),
                               .detail = driver_text(sighting.detail.substr(0, kLongestDetail)),
                               .process = process_of(sighting)},
                     .first = moment,
                     .last = moment,
                     .awaits_recovery = follows_request,
                     .failed_to_start = sighting.failed_to_start});
  bound_repeats_of_last(faults_);
  bound(faults_);
}

// The hardware's faults seldom name a process, but the clean-up that follows them does.
void FaultFold::note_process(const Sighting& sighting, const Moment& moment) {
  for (LoggedFault* logged : faults_at(sighting.address)) {
    if (!logged->fault.process && logged->episodes == 1 &&
        time_between(logged->last, moment) < kAftermath) {
      logged->fault.process = process_of(sighting);
    }
  }
}

void FaultFold::add(Sighting sighting, const Moment& moment) {
  switch (sighting.role) {
    case Sighting::Role::uuid:
      identities_[sighting.address] = {.uuid = driver_text(sighting.detail.substr(0, 64))};
      [[fallthrough]];
    case Sighting::Role::subject:
      subject_ = sighting.address;
      return;
    case Sighting::Role::serial:
      if (subject_) identities_[subject_].serial = driver_text(sighting.detail.substr(0, 64));
      return;
    case Sighting::Role::process:
      return note_process(sighting, moment);
    case Sighting::Role::recovery:
      for (LoggedFault* logged : faults_at(sighting.address)) logged->recovered = true;
      return;
    case Sighting::Role::continued:
      sighting.address = subject_;
      break;
    case Sighting::Role::fault:
    case Sighting::Role::echo:
      break;
  }
  if (LoggedFault* episode = find_episode(sighting, moment); episode == nullptr) {
    begin_episode(sighting, moment);
  } else if (sighting.role != Sighting::Role::echo) {
    ++episode->fault.count;
    episode->last = moment;
  }
  if (sighting.pid) note_process(sighting, moment);
  if (!sighting.asks_recovery) return;
  for (LoggedFault* logged : faults_at(sighting.address)) logged->awaits_recovery = true;
}

}  // namespace gpuinv
