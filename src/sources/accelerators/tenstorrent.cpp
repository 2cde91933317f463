#include "sources/accelerators/accelerators.h"

namespace gpuinv {

// A file is there only where the firmware reports its value.
void read_tenstorrent(const Path& folder, PciFunction& function) {
  const auto numbers = numbered_entries(folder / "tenstorrent", "tenstorrent!");
  if (numbers.empty()) return;
  const Path own = folder / fmt::format("tenstorrent/tenstorrent!{}", numbers.front());
  Device& device = function.device;
  device.device_files = {fmt::format("/dev/tenstorrent/{}", numbers.front())};
  device.serial = read_text(own / "tt_serial");
  device.vbios = read_text(own / "tt_fw_bundle_ver");
  if (const OptionalText card = read_text(own / "tt_card_type"); card && card != "unknown")
    device.name = "Tenstorrent " + *card;
  if (device.serial || device.vbios) function.presence = Presence::answering;
}

}  // namespace gpuinv
