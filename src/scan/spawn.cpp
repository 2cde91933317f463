#include "scan/spawn.h"

#include "base/find.h"
#include "inventory/vendors.h"
#include "scan/wire.h"

namespace gpuinv {
namespace {

bool is_kept_from_probes(std::string_view name) {
  if (name == "NOTIFY_SOCKET" || name == "CREDENTIALS_DIRECTORY") return true;  // The agent's.
  return std::ranges::any_of(vendors(), [&](const Vendor& vendor) {
    return contains(vendor.visibility_variables, name) || contains(vendor.job_variables, name);
  });
}

std::vector<std::string> probe_environment(std::vector<std::string> variables) {
  for (const Vendor& vendor : vendors()) {
    variables.insert(variables.end(), vendor.probe_environment.begin(),
                     vendor.probe_environment.end());
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!is_kept_from_probes(variable.substr(0, variable.find('=')))) {
      variables.emplace_back(variable);
    }
  }
  return variables;
}

}  // namespace

Spawned spawn_probe(std::vector<std::string> arguments, const std::vector<std::string>& variables) {
  arguments.insert(arguments.begin(), kProbeProcessName);
  Pipe report = make_pipe();
  Pipe noise = make_pipe();
  // /proc/self/exe is still this release after a package upgrade has replaced the file.
  const pid_t pid = spawn({.program = "/proc/self/exe",
                           .arguments = std::move(arguments),
                           .environment = probe_environment(variables),
                           .output = noise.write_end.get(),
                           .extra = report.write_end.get()});
  return {pid, std::move(report.read_end), std::move(noise.read_end)};
}

}  // namespace gpuinv
