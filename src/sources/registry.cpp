#include "sources/registry.h"

#include "health/common_rules.h"
#include "health/peers.h"
#include "sources/amd/source.h"
#include "sources/host/source.h"
#include "sources/kernel_log/kernel_log.h"
#include "sources/node_memory/source.h"
#include "sources/nvidia/source.h"
#include "sources/opencl/source.h"
#include "sources/pci/source.h"
#include "sources/processes/source.h"
#include "sources/rdma/source.h"

namespace gpuinv {

Sources all_sources() {
  // clang-format off
  static const Source kSources[] = {
      host_source(),
      pci_source(),
      kfd_source(),
      nvml_source(),
      cuda_source(),
      opencl_source(),
      rdma_source(),
      kernel_log_source(),
      history_source(),
      processes_source(),
  };
  // clang-format on
  return kSources;
}

HealthRules all_rules() {
  HealthRules rules = common_rules();
  for (const Source& source : all_sources())
    rules.insert(rules.end(), source.rules.begin(), source.rules.end());
  rules.push_back(&kPeersRule);
  return rules;
}

}  // namespace gpuinv
