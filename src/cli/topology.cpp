#include "render/topology.h"

#include <nlohmann/json.hpp>

#include "cli/command.h"
#include "health/offer.h"
#include "inventory/device_choice.h"
#include "inventory/queries.h"

namespace gpuinv {
namespace {

struct TopologyFlags {
  bool nccl = false;
  bool ucx = false;
  OptionalText device;
};

std::string ports_asked_for(const Inventory& inventory, const TopologyFlags& flags) {
  if (const OptionalText cause = why_broken(inventory, kRdmaProbe)) throw Error("{}", *cause);
  if (find_probe(inventory, kRdmaProbe) == nullptr) throw Error("the file does not show adapters");
  const Device* gpu =
      flags.device ? &inventory.devices[select_device(inventory.devices, *flags.device)] : nullptr;
  const OptionalText ports = (flags.nccl ? nccl_ib_hca : ucx_net_devices)(inventory, gpu);
  if (ports) return *ports + '\n';
  throw Error("there is no active InfiniBand or RoCE port to name{}",
              gpu != nullptr ? ", or the PCIe tree does not say which is nearest" : "");
}

int run_topology(Session& session, const TopologyFlags& flags) {
  constexpr Needs kNeeds = need::kHealth | need::kAdapters;
  const bool wants_ports = flags.nccl || flags.ucx;
  if (flags.device && !wants_ports) throw UsageError("DEVICE goes with --nccl or --ucx");
  if (wants_ports && session.wants_data())
    throw UsageError("--nccl and --ucx exclude --json and --yaml");
  Document document = session.document(kNeeds);
  if (depends_on_runtime(document.inventory))
    document = session.document(kNeeds | need::kRuntime | need::kOpenCl);
  const Inventory& inventory = document.inventory;
  if (wants_ports) {
    session.print(ports_asked_for(inventory, flags));
    return 0;
  }
  if (const OptionalText cause = why_broken(inventory, kRdmaProbe)) complain(*cause);
  if (const OptionalText warning = warning_of_more_gpus(inventory)) complain(*warning);
  if (!session.print_as_data(topology_as_data(inventory)))
    session.print(render_topology(inventory));
  return 0;
}

}  // namespace

Action declare_topology(CLI::App& command) {
  const auto flags = std::make_shared<TopologyFlags>();
  CLI::Option* nccl = command.add_flag("--nccl", flags->nccl, "Print the value for NCCL_IB_HCA");
  command.add_flag("--ucx", flags->ucx, "Print the value for UCX_NET_DEVICES")->excludes(nccl);
  command.add_option("DEVICE", flags->device,
                     "With those: only the ports nearest to this GPU, by position, id or address");
  return [flags](Session& session) { return run_topology(session, *flags); };
}

}  // namespace gpuinv
