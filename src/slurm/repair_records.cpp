#include "slurm/repair_records.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/find.h"
#include "base/ids.h"
#include "base/process.h"
#include "inventory/codec.h"
#include "inventory/queries.h"
#include "slurm/run.h"
#include "sources/kernel_log/kernel_log.h"
#include "sources/kernel_log/kmsg.h"

namespace gpuinv::slurm {
namespace {

constexpr std::string_view kAttemptsFile = "attempts-1.json";

struct Attempt {
  std::string time;
  RepairedCard card;
};

void fields(Is<Attempt> auto& attempt, auto&& field) {
  field("time", attempt.time);
  field("pci_address", attempt.card.address);
  field("card", attempt.card.id);
}

// A card that cannot say who it is counts as the one that was in its place.
bool is_one_card(const RepairedCard& one, const RepairedCard& other) {
  return one.id && other.id ? one.id == other.id : one.address == other.address;
}

std::vector<Attempt> recent_attempts(const Path& folder, Time now) try {
  const std::string text = text_of_file(folder / kAttemptsFile).value_or("[]");
  auto attempts = decode_as<std::vector<Attempt>>(parse_json(text), "list of attempts");
  std::erase_if(attempts, [&](const Attempt& attempt) {
    return parse_time(attempt.time) < now - std::chrono::days(30);
  });
  return attempts;
} catch (const Error&) {
  return {};
}

// A folder for root alone, since the kernel log is not for every user. Its parent belongs to the
// agent's user, who could put a link in its place, so it is reached through its descriptor.
class PrivateFolder {
 public:
  explicit PrivateFolder(const Path& folder) : folder_(folder) {
    make_folders(folder.parent_path());
    mkdir(folder.c_str(), 0700);
    file_ = Descriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!file_ || fchown(file_.get(), geteuid(), getegid()) != 0 ||
        fchmod(file_.get(), 0700) != 0) {
      throw FileError("write", folder, errno);
    }
  }

  Path path() const { return fmt::format("/proc/{}/fd/{}", getpid(), file_.get()); }

  void write(std::string_view name, std::string_view text) const try {
    replace_atomically(path() / name, text, 0600);
  } catch (const FileError& error) {
    throw FileError("write", folder_ / name, error.error_number());
  }

  // A power cycle may follow.
  void flush() const { syncfs(file_.get()); }

 private:
  Path folder_;
  Descriptor file_;
};

// "2026-01-31-5f2c01ab-kernel.log": the evidence of one boot has one name.
std::string evidence_name(const Inventory& inventory, std::string_view kind) {
  return fmt::format("{}-{}-{}", format_time(current_time()).substr(0, 10),
                     hash_text(inventory.node.boot_id.value_or("")).substr(0, 8), kind);
}

void remove_old_evidence(const Path& folder) {
  const auto oldest = std::filesystem::file_time_type::clock::now() - std::chrono::days(180);
  for (const std::string& name : list_folder(folder)) {
    std::error_code error;
    if (std::filesystem::last_write_time(folder / name, error) < oldest && !error) {
      std::filesystem::remove(folder / name, error);
    }
  }
}

}  // namespace

RepairedCard card_named_by(const Drain& drain, const Inventory& inventory) {
  for (std::string word : split(drain.cause.text, " ,")) {
    if (word.ends_with(':')) word.pop_back();
    const auto address = parse_pci_address(word);
    if (!address) continue;
    const Device* device = device_at(inventory, *address);
    const auto* gone = find_by(inventory.vanished_devices, &CardIdentity::pci_address, *address);
    if (device != nullptr && names_a_card(device->id)) return {address, device->id};
    if (gone != nullptr && names_a_card(gone->id)) return {address, gone->id};
    return {address};
  }
  return {};
}

int RepairRecords::attempts_on(const RepairedCard& card, Time now) const {
  const auto is_on_it = [&](const Attempt& attempt) { return is_one_card(attempt.card, card); };
  return static_cast<int>(std::ranges::count_if(recent_attempts(folder_, now), is_on_it));
}

void RepairRecords::count_up_to(int attempts, bool is_new, const RepairedCard& card,
                                Time now) const {
  std::vector<Attempt> all = recent_attempts(folder_, now);
  for (Attempt& attempt : all) {
    // A card that is put in during a repair must not be made to catch up with the old one.
    if (!is_one_card(attempt.card, card) && attempt.card.address != card.address) continue;
    // The attempt gets the card's id once that is known, so that a replacement starts with none.
    if (!attempt.card.id) attempt.card.id = card.id;
    --attempts;
  }
  all.insert(all.end(), std::max(attempts, is_new ? 1 : 0), {format_time(now), card});
  PrivateFolder(folder_).write(kAttemptsFile, print_json(encode(all)));
}

void RepairRecords::save_inventory(const Document& document) const {
  const PrivateFolder folder(folder_);
  remove_old_evidence(folder.path());
  folder.write(evidence_name(document.inventory, "inventory.json"), print_json(*document.json));
}

// In the form of dmesg, which `gpuinv faults --log` reads.
void RepairRecords::save_kernel_log(const Inventory& inventory, const Path& sysroot) const {
  Kmsg log(kernel_log_file(sysroot));
  std::string text;
  while (const auto record = log.next()) {
    if (!record->is_the_kernels) continue;
    text += fmt::format("[{:5}.{:03}000] {}\n", record->uptime_ms / 1000, record->uptime_ms % 1000,
                        record->message);
  }
  PrivateFolder(folder_).write(evidence_name(inventory, "kernel.log"), text);
}

void RepairRecords::save_vendor_report(const Inventory& inventory, Duration limit) const {
  const auto program = find_program("nvidia-bug-report.sh");
  if (!program) return;
  const PrivateFolder folder(folder_);
  const Path file = folder.path() / evidence_name(inventory, "nvidia-bug-report.log");
  std::filesystem::remove(file);
  std::filesystem::remove(file.string() + ".gz");  // The script adds that ending.
  const Outcome outcome = run_within(limit, {*program, "--output-file", file});
  folder.flush();
  if (outcome.status != 0) throw Error("{} failed: {}", *program, outcome.last_line());
}

}  // namespace gpuinv::slurm
