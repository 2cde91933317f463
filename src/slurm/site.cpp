#include "slurm/site.h"

#include <unistd.h>

#include "base/find.h"
#include "base/process.h"
#include "base/text.h"

namespace gpuinv::slurm {
namespace {

// A file that this user may not look at counts, so that reading it says why it failed.
bool may_exist(const Path& file) { return access(file.c_str(), F_OK) == 0 || errno == EACCES; }

void read_gres_conf(const Path& file, Site& site) {
  const ConfFile text =
      read_conf_file(file, to_lower(site.conf.value_of("ClusterName")), site.problems);
  site.has_gres_conf = true;
  site.gres_is_generated = text.is_generated;
  const std::vector<std::string> known = split(
      "NodeName AutoDetect Count CPUs Cores File Files Flags Link Links MultipleFiles Name Type",
      " ");
  for (const Line& line : text.lines) {
    const Key& first = line.front();
    const bool has_known = has_known_keys(line, known, site.problems);
    const Key* nodes = find_key(line, "NodeName");
    const bool starts_well = nodes != nullptr
                                 ? nodes == &first
                                 : first.is("Name") || (first.is("AutoDetect") && line.size() == 1);
    if (has_known && !starts_well) {
      site.problems.push_back({kRefused, first.place, "the keys are in an order that stops slurmd",
                               nodes != nullptr ? "start the line with " + nodes->text()
                                                : "start the line with Name="});
    }
    GresLine gres{nodes != nullptr ? read_hostlist(*nodes, site.problems) : std::nullopt, line};
    if (nodes == nullptr || gres.nodes) site.gres.push_back(std::move(gres));
  }
}

bool constrains_devices(const Path& file, const SlurmConf& conf) {
  if (!may_exist(file) || !conf.has_option("TaskPlugin", "cgroup")) return false;
  Problems not_ours;
  std::string value;
  for (const Line& line :
       read_conf_file(file, to_lower(conf.value_of("ClusterName")), not_ours).lines) {
    if (const Key* key = find_key(line, "ConstrainDevices")) value = to_lower(key->value);
  }
  return contains(split("yes up true 1", " "), value);
}

}  // namespace

Path find_slurm_conf(const Path& sysroot) {
  if (const char* named = std::getenv("SLURM_CONF"); named != nullptr && may_exist(named)) {
    return named;
  }
  // The built-in folder is the distribution's, or lies beside the programs.
  std::vector<Path> folders{sysroot / "etc/slurm", sysroot / "etc/slurm-llnl"};
  if (const auto scontrol = find_program("scontrol"); scontrol && sysroot == "/") {
    folders.push_back(link_target(*scontrol).parent_path().parent_path() / "etc");
  }
  folders.push_back(sysroot / "run/slurm/conf");
  folders.push_back(sysroot / "var/spool/slurmd/conf-cache");
  std::vector<std::string> tried;
  for (const Path& folder : folders) {
    if (may_exist(folder / "slurm.conf")) return folder / "slurm.conf";
    tried.push_back(folder);
  }
  throw Error("there is no slurm.conf at SLURM_CONF or in {}; name it with --conf",
              join(tried, ", "));
}

Site read_site(const Path& slurm_conf) {
  Site site;
  site.conf = read_slurm_conf(slurm_conf, site.problems);
  const Path folder = slurm_conf.parent_path();
  if (may_exist(folder / "gres.conf")) read_gres_conf(folder / "gres.conf", site);
  site.constrains_devices = constrains_devices(folder / "cgroup.conf", site.conf);
  return site;
}

}  // namespace gpuinv::slurm
