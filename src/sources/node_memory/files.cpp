#include "sources/node_memory/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/find.h"
#include "base/ids.h"
#include "inventory/codec.h"
#include "sources/host/kernel.h"

namespace gpuinv {
namespace {

constexpr std::string_view kProcessNamesFile = "process-names-1.json";

// The checksum catches damage that leaves the JSON whole, which could put a fault on a healthy
// card.
template <class Content>
std::string sealed(const Content& content) {
  const Json json = encode(content);
  return Json{{"version", 1}, {"checksum", hash_text(json.dump())}, {"content", json}}.dump() +
         '\n';
}

template <class Content>
Stored<Content> load_sealed(const Path& file) try {
  struct stat status {};
  if (lstat(file.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return {};
    throw FileError("read", file, errno);
  }
  if (!S_ISREG(status.st_mode)) throw Error("it is no plain file");
  const Json json = parse_json(read_file(file, 4 * kMiB));
  if (json.at("version") != 1) throw Error("it is of another version");
  if (json.at("checksum") != hash_text(json.at("content").dump()))
    throw Error("its checksum is wrong");
  return {decode_as<Content>(json["content"], "memory")};
} catch (const FileError& error) {
  if (error.is_shortage()) throw;
  return {.read_error = error};
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  return {.damage = one_line(
              fmt::format("{} is damaged, and counts as empty: {}", file.string(), error.what()))};
}

// Of all that a partial memory has, only this boot's log cannot be learnt again from a scan.
void take_in_partial(NodeMemory& whole, const NodeMemory& partial) {
  const std::int64_t first_new =
      whole.log.boot_id == partial.log.boot_id ? whole.log.next_sequence : 0;
  for (const LoggedFault& logged : partial.faults) {
    if (logged.first.sequence >= first_new) whole.faults.push_back(logged);
  }
  if (partial.log.next_sequence >= first_new) whole.log = partial.log;
  if (whole.cards.empty()) whole.cards = partial.cards;
}

// Returns why the state folder did not take the file, if only the run folder did.
OptionalText store_in_either(const Path& state_dir, const Path& run_dir, std::string_view name,
                             const std::function<void(const Path& folder)>& store_in) {
  try {
    store_in(state_dir);
  } catch (const FileError& error) {
    try {
      store_in(run_dir);
    } catch (const FileError&) {
      throw FileError(error);  // The state folder is the one to mend.
    }
    return error.what();
  }
  // The state folder now has all that this copy had.
  std::error_code error;
  if (!std::filesystem::equivalent(run_dir, state_dir, error))
    std::filesystem::remove(run_dir / name, error);
  return std::nullopt;
}

void store_if_changed(const Path& state_dir, const Path& run_dir, std::string_view name,
                      const std::string& text, mode_t mode) {
  store_in_either(state_dir, run_dir, name, [&](const Path& folder) {
    if (text_of_file(folder / name) == text) return;
    make_folders(folder);
    replace_atomically(folder / name, text, mode);
  });
}

// Visits each process that a fault has struck, with a key that names the fault's first line.
void for_each_process(NodeMemory& memory, const auto& visit) {
  for (LoggedFaults* list : {&memory.faults, &memory.dormant}) {
    for (LoggedFault& logged : *list) {
      Fault& fault = logged.fault;
      if (!fault.process) continue;
      visit(fmt::format("{} {}", fault.boot_id.value_or(""), logged.first.sequence),
            *fault.process);
    }
  }
}

void restore_process_names(const MemoryFolders& folders, NodeMemory& memory) {
  ProcessNames names = load_sealed<ProcessNames>(folders.run_dir / kProcessNamesFile).content;
  names.merge(load_sealed<ProcessNames>(folders.state_dir / kProcessNamesFile).content);
  for_each_process(memory, [&](const std::string& key, GpuProcess& process) {
    fill(process.name, names[key].name);
    fill(process.user, names[key].user);
  });
}

}  // namespace

Stored<NodeMemory> load_memory(const MemoryFolders& folders) {
  Stored<NodeMemory> stored = load_sealed<NodeMemory>(folders.state_dir / kMemoryFile);
  auto recent = load_sealed<NodeMemory>(folders.run_dir / kMemoryFile).content;
  stored.content.is_partial = stored.read_error.has_value();
  if (recent.log.boot_id && recent.log.boot_id == read_boot_id(folders.sysroot)) {
    if (recent.is_partial && !stored.read_error) {
      take_in_partial(stored.content, recent);
    } else if (recent.generation >= stored.content.generation) {
      stored.content = std::move(recent);
    }
  }
  restore_process_names(folders, stored.content);
  return stored;
}

Stored<Marks> load_marks(const MemoryFolders& folders) {
  Stored<Marks> stored = load_sealed<Marks>(folders.state_dir / kMarksFile);
  Marks recent = load_sealed<Marks>(folders.run_dir / kMarksFile).content;
  for (Mark& mark : recent) {
    if (mark.boot_id == read_boot_id(folders.sysroot) &&
        find_by(stored.content, &Mark::id, mark.id) == nullptr)
      stored.content.push_back(std::move(mark));
  }
  return stored;
}

std::string text_of_memory(const NodeMemory& memory) { return sealed(memory); }

std::string fingerprint_of_memory(const NodeMemory& memory) { return fingerprint_of(memory); }

ProcessNames take_process_names(NodeMemory& memory) {
  ProcessNames names;
  for_each_process(memory, [&](const std::string& key, GpuProcess& process) {
    names[key] = process;
    process.name = process.user = std::nullopt;
  });
  return names;
}

void store_process_names(const Path& state_dir, const Path& run_dir, const ProcessNames& names) {
  store_if_changed(state_dir, run_dir, kProcessNamesFile, sealed(names), 0600);
}

OptionalText change_marks(const MemoryFolders& folders, const std::function<void(Marks&)>& change) {
  return store_in_either(folders.state_dir, folders.run_dir, kMarksFile, [&](const Path& folder) {
    make_folders(folder);
    const Descriptor lock(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!lock) throw FileError("write", folder, errno);
    lock_soon(lock.get());  // Any user can lock the folder, so nobody is waited for long.
    Stored<Marks> marks = load_marks(folders);
    // What could not be read may be whole, and must not be replaced.
    if (marks.read_error && folder == folders.state_dir) throw FileError(*marks.read_error);
    change(marks.content);
    replace_atomically(folder / kMarksFile, sealed(marks.content), 0644);
  });
}

std::optional<ServiceNote> ServiceFile::load() const try {
  OptionalText text = text_of_file(run_dir / kServiceFile);
  if (!text) text = text_of_file(state_dir / kServiceFile);
  if (!text) return std::nullopt;
  return decode_as<ServiceNote>(parse_json(*text), "note");
} catch (const Error&) {
  return std::nullopt;
}

void ServiceFile::store(const ServiceNote& note) const {
  store_if_changed(state_dir, run_dir, kServiceFile, encode(note).dump() + '\n', 0644);
}

}  // namespace gpuinv
