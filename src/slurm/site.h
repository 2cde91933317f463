#pragma once

// A site's own Slurm files.

#include "slurm/slurm_conf.h"

namespace gpuinv::slurm {

struct GresLine {
  std::optional<Hostlist> nodes;  // Without it, the line is for every node.
  Line keys;
};

struct Site {
  SlurmConf conf;
  bool has_gres_conf = false;
  std::vector<GresLine> gres;
  bool gres_is_generated = false;
  bool constrains_devices = false;  // A job sees only its own GPUs.
  Problems problems;                // Those that concern every node.
};

// Where Slurm looks: SLURM_CONF, its built-in folder, and then the cache of a configless slurmd.
// Throws Error if there is none.
Path find_slurm_conf(const Path& sysroot);

// With the gres.conf and cgroup.conf beside it. Throws Error for a file that cannot be read.
Site read_site(const Path& slurm_conf);

}  // namespace gpuinv::slurm
