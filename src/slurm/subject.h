#pragma once

// What the checks of one node share.

#include "render/slurm/gpus.h"
#include "slurm/site.h"

namespace gpuinv::slurm {

struct Subject {
  const Inventory& inventory;
  const Site& site;
  const SlurmSettings& settings;
  std::optional<Path> root;  // Where its /dev is, unless it was saved.
  std::string name;
  const NodeRecord* record = nullptr;  // A dynamic node has none.
  bool shares_its_host = false;        // With other Slurm nodes, which have some of the GPUs.
  std::vector<SlurmGpu> gpus;          // Those that a driver has, in their runtime's order.
  Problems problems;

  void report(ProblemKind kind, const Place& place, std::string message, std::string fix = {}) {
    problems.push_back({kind, place, std::move(message), std::move(fix)});
  }
};

// One GPU as slurmd knows it.
struct Entry {
  const Line* line = nullptr;  // Null where only AutoDetect finds it.
  std::string type;
  std::string file;
  const SlurmGpu* gpu = nullptr;  // Null where the inventory has none with that file.
  bool is_missing = false;
};

using Entries = std::vector<Entry>;

struct GresConf {
  Entries entries;
  std::string autodetect;  // Such as nvml. Empty for none.
  Place autodetect_place;
  bool stops_slurmd = false;  // Also where a device file is missing.

  // Whether AutoDetect finds this GPU.
  bool detects(const SlurmGpu& gpu) const;
};

// The node's own lines of gres.conf, with what is wrong in each by itself.
GresConf read_own_gres(Subject& node);

// The most GPUs that the node can give to jobs.
std::int64_t gpus_at_hand(const Subject& node, const GresConf& gres);

// Holds the node's Gres= against gres.conf. Gives slurmd's list, whose positions jobs are told,
// unless the node would not register.
std::optional<Entries> check_counts(Subject& node, const GresConf& gres);

// Cores, Links, Flags and the order.
void check_placement(Subject& node, const GresConf& gres, const Entries& list);

// "/dev/nvidia[2,3,0,1]", in the order given.
std::string file_list(const std::vector<std::string>& files);

}  // namespace gpuinv::slurm
