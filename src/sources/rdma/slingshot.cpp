#include "scan/sysfs.h"
#include "sources/rdma/details.h"

namespace gpuinv {

void read_slingshot(const Path& folder, Adapter& adapter) {
  const Path device = folder / "device";
  AdapterPort& port = adapter.ports.front();
  if (const auto link = read_count<int>(device / "properties/link"))
    port.state = link == 0 ? PortState::down : PortState::active;
  // The second generation gives 0.
  if (const auto mbps = read_count<int>(device / "properties/speed"); mbps > 0 && port.is_active())
    port.gbps = *mbps / 1000.0;
  adapter.serial = read_text(device / "fru/serial_number");
  adapter.part_number = read_text(device / "fru/part_number");
  adapter.firmware = read_text(device / "uc/app_version");
}

}  // namespace gpuinv
