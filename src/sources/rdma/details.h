#pragma once

// The parts of the rdma probe. `folder` is the adapter's own under /sys/class.

#include "base/files.h"
#include "sources/rdma/report.h"

namespace gpuinv {

// From what the kernel keeps in memory.
void identify_verbs_adapter(const Path& folder, Adapter& adapter);

// These ask the firmware, which on mlx5 may take a minute to fail.
void read_verbs_ports(const Path& folder, Adapter& adapter);
void read_verbs_counters(const Path& folder, Adapter& adapter);
void read_slingshot(const Path& folder, Adapter& adapter);

// Of each port: its interface, whether that is up, and how often it has lost its carrier.
void read_netdevs(const Path& folder, Adapter& adapter);

// The keywords of a card's Vital Product Data, such as SN and PN, with their texts.
std::map<std::string, std::string> parse_vpd(std::string_view bytes);

}  // namespace gpuinv
