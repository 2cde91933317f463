#pragma once

// The running controller, as one of its nodes asks it and tells it.

#include "base/files.h"
#include "slurm/drain.h"

namespace gpuinv::slurm {

struct Job {
  std::string id;
  bool is_completing = false;  // It has ended, but its processes or its epilog have not.
  std::optional<Time> end;
};

// Every call throws Error if the controller refuses, or if all calls together take too long.
class Cluster {
 public:
  static constexpr Duration kPatience = std::chrono::seconds(25);

  explicit Cluster(std::string node_name);

  const std::string& node_name() const { return node_name_; }

  // The time that all calls share starts anew.
  void renew_patience(Duration length = kPatience);

  NodeState own_state() const;
  std::vector<NodeState> all_states() const;
  std::vector<Job> own_jobs() const;

  // Each key is as for `scontrol update`.
  void update(const std::string& node, const std::vector<std::string>& keys) const;

  void drain(const Drain& drain) const;
  void resume() const;

  // One request both gives the reason and asks for the reboot, so no crash can come between them.
  // The node is still drained when it is back.
  void reboot(const Drain& drain) const;

 private:
  Duration patience_left() const;

  std::string node_name_;
  Duration deadline_{};
};

// The keys for update() that drain a node.
std::vector<std::string> keys_for(const Drain& drain);

// Keeps this node's other gpuinv commands from the same work for as long as it lives. Where the
// file cannot be made there is no lock, since a drain matters more.
class NodeLock {
 public:
  NodeLock(const Path& run_dir, const std::string& node_name, std::string_view work);

  void take() const;
  bool try_to_take() const;

 private:
  Descriptor file_;
};

// The lock for reading the node's reason and then changing it.
inline constexpr std::string_view kReasonLock = "reason";

}  // namespace gpuinv::slurm
