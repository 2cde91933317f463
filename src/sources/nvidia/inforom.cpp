// The check of a GPU's InfoROM holds the driver's lock for 70 ms, during which a job's calls wait.
// So it runs only on an idle GPU, and its result is kept for the rest of the boot.

#include "base/ids.h"
#include "config/config.h"
#include "sources/host/kernel.h"
#include "sources/nvidia/nvml_device.h"

namespace gpuinv {
namespace {

void keep_inforom_result(const Path& file, std::string_view text) try {
  make_folders(file.parent_path());
  replace_atomically(file, text, 0644);
} catch (const FileError&) {
  return;  // This user may not write there, and so checks again at the next scan.
}

// In a container NVML does not list the processes of others, but their memory still shows.
bool is_surely_idle(NvmlDevice& gpu, const Device& device) {
  constexpr Bytes kLessThanAnyContext = 64 * kMiB;
  if (device.readings.memory_used_bytes > kLessThanAnyContext) return false;
  const auto uses = read_nvml_processes(gpu, device);
  return uses && uses->empty();
}

}  // namespace

std::optional<bool> is_inforom_valid(NvmlDevice& gpu, const Device& device,
                                     const ProbeContext& context) {
  if (!device.uuid) return std::nullopt;
  // Each GPU has a file, so two scans never lose each other's.
  const Path file =
      folder_under(context.sysroot, context.run_dir) / ("inforom-" + hash_text(*device.uuid));
  const OptionalText boot_id = read_boot_id(context.sysroot);
  const auto text_for = [&](bool is_valid) {
    return fmt::format("{} {}\n", *boot_id, is_valid ? "valid" : "corrupt");
  };
  std::optional<bool> earlier;
  for (const bool was_valid : {true, false}) {
    if (boot_id && text_of_file(file) == text_for(was_valid)) earlier = was_valid;
  }
  // A corrupt one is checked again, since it can be flashed without a reboot.
  if (earlier == true || !context.needs.includes(need::kAudit) || !is_surely_idle(gpu, device))
    return earlier;
  const bool is_valid = gpu.ask(nvml::kValidateInforom);
  if (!is_valid && gpu.last_code() != nvml::kCorruptInforom) return earlier;
  if (boot_id) keep_inforom_result(file, text_for(is_valid));
  return is_valid;
}

}  // namespace gpuinv
