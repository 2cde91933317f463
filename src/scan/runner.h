#pragma once

#include <sys/types.h>

#include <list>
#include <map>

#include "base/files.h"
#include "inventory/inventory.h"

namespace gpuinv {

using Clock = std::chrono::steady_clock;

// Killing a driver's client outright can wedge the GPU, so it first gets this long to leave.
inline constexpr Duration kGrace{400};

// One probe's process, and what it has said.
struct Child {
  std::string name;
  pid_t pid = 0;  // 0 once it is reaped, or if it never started.
  Clock::time_point started;
  Clock::time_point last_heard;
  Descriptor report_pipe;
  Descriptor noise_pipe;
  std::string unfinished_line;
  std::string last_call;
  std::optional<PciAddress> last_device;
  std::string last_report;
  std::vector<std::string> parts;  // Since that report, each as "POINTER JSON".
  std::string noise;
  bool may_be_slow = false;  // Rather than hung: it is starting GPUs, or has spoken lately.
  // Set once nothing more will come from it. `ok` only means that its last report is final.
  std::optional<ProbeStatus> end;
  OptionalText end_detail;
  Duration duration{};
};

// Runs probes as children, listens to them, and ends them without ever waiting for one: a process
// inside a hung driver cannot be killed.
class Runner {
 public:
  // Executes this program anew. The child lives until finish(). `variables` (NAME=VALUE) are added
  // to its environment.
  Child& start(const std::string& name, std::vector<std::string> arguments,
               const std::vector<std::string>& variables = {});

  // A process of an earlier scan with this name that could not be reaped.
  std::optional<pid_t> lingering(const std::string& name) const;

  // Waits for news from a child. False if the cancel descriptor became readable instead.
  bool listen(Clock::time_point until, int cancel_descriptor);

  bool all_ended() const;

  // Marks a child as timed out, and asks it to end.
  static void give_up(Child& child, std::string_view why);

  // Gives up on all that have not ended: TERM, a short grace, then KILL. One that may be slow
  // gets `patience` instead, and is `unfinished` if it leaves in that time: a hung one cannot.
  void stop_all(std::string_view why, Duration patience = {});

  // Forgets the children, but for those whose processes are still there.
  void finish();

  bool reap();

 private:
  std::list<Child> children_;
  std::map<pid_t, std::string> lingering_;
};

}  // namespace gpuinv
