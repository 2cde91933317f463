#include "slurm/cluster.h"

#include <fcntl.h>
#include <sys/file.h>

#include "base/find.h"
#include "base/text.h"
#include "slurm/run.h"

namespace gpuinv::slurm {

Cluster::Cluster(std::string node_name) : node_name_(std::move(node_name)) {
  // To Slurm these would be a flag, or many nodes.
  if (node_name_.empty() || node_name_.starts_with('-') || to_lower(node_name_) == "all" ||
      node_name_.find_first_of("[],/= ") != std::string::npos) {
    throw Error("'{}' is no name of one Slurm node", one_line(node_name_));
  }
  renew_patience();
}

void Cluster::renew_patience(Duration length) { deadline_ = time_since_boot() + length; }

Duration Cluster::patience_left() const {
  const auto left = std::chrono::ceil<std::chrono::seconds>(deadline_ - time_since_boot());
  if (left <= Duration::zero()) throw Error("the controller has taken too long");
  return left;
}

NodeState Cluster::own_state() const {
  const auto nodes = ask_controller(node_name_, {}, patience_left());
  const NodeState* own = find_by(nodes, &NodeState::name, node_name_);
  if (own == nullptr) throw Error("the controller does not know the node {}", node_name_);
  return *own;
}

std::vector<NodeState> Cluster::all_states() const {
  return ask_controller("", {}, patience_left());
}

// The node's State would not do: with a suspended job on it, it is IDLE.
std::vector<Job> Cluster::own_jobs() const {
  std::vector<Job> jobs;
  const std::string list = ask_slurm(
      patience_left(),
      {"squeue", "--all", "--noheader", "--nodelist=" + node_name_, "--format=job %i %T %e"});
  for (const std::string& line : split(list, "\n")) {
    const auto words = split(line, " ");
    if (words.size() < 4 || words[0] != "job" || words[2] == "PENDING") continue;
    jobs.push_back({words[1], words[2] == "COMPLETING", parse_seconds(words[3])});
  }
  return jobs;
}

void Cluster::update(const std::string& node, const std::vector<std::string>& keys) const {
  std::vector<std::string> command{"scontrol", "update", "NodeName=" + node};
  command.insert(command.end(), keys.begin(), keys.end());
  ask_slurm(patience_left(), command);
}

void Cluster::drain(const Drain& drain) const { update(node_name_, keys_for(drain)); }

void Cluster::resume() const { update(node_name_, {"State=RESUME"}); }

void Cluster::reboot(const Drain& drain) const {
  ask_slurm(patience_left(), {"scontrol", "reboot", "reason=" + reason_for(drain), node_name_});
}

std::vector<std::string> keys_for(const Drain& drain) {
  return {"State=DRAIN", "Reason=" + reason_for(drain)};
}

// Only root may open the file, or any user could hold up a drain.
NodeLock::NodeLock(const Path& run_dir, const std::string& node_name, std::string_view work) {
  try {
    make_folders(run_dir);
  } catch (const FileError&) {
    return;
  }
  const Path file = run_dir / fmt::format("slurm-{}-{}.lock", node_name, work);
  file_ = Descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
}

void NodeLock::take() const { flock(file_.get(), LOCK_EX); }

bool NodeLock::try_to_take() const {
  return flock(file_.get(), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

}  // namespace gpuinv::slurm
