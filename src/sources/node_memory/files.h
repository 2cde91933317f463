#pragma once

// The node's memory on disk: files in the state folder, each with one kind of writer. The run
// folder has copies that hold for this boot. They spare the disk a write after every scan, and keep
// what a full, read-only or unreadable disk cannot take.

#include <functional>

#include "base/files.h"
#include "sources/node_memory/memory.h"

namespace gpuinv {

// A format that older releases could not read would get new names.
inline constexpr std::string_view kMemoryFile = "history-1.json";
inline constexpr std::string_view kMarksFile = "marks-1.json";
inline constexpr std::string_view kServiceFile = "service-1.json";

struct MemoryFolders {
  Path sysroot;  // Which says what boot and machine this is.
  Path state_dir;
  Path run_dir;
};

template <class Content>
struct Stored {
  Content content;  // Empty for a file that is missing or damaged.
  OptionalText damage;
  std::optional<FileError> read_error;  // The content is then the run folder's alone.
};

// These throw FileError only for a shortage of descriptors or memory.
Stored<NodeMemory> load_memory(const MemoryFolders& folders);
Stored<Marks> load_marks(const MemoryFolders& folders);

std::string text_of_memory(const NodeMemory& memory);

// Equal for two that differ in no more than times, counters and the place in the log.
std::string fingerprint_of_memory(const NodeMemory& memory);

// Every user must read the memory, to reach the same verdict. Where they are not to learn who ran
// what, the names and users of its processes go into a file that only root and the agent can read.
// load_memory puts them back for those two.
using ProcessNames = std::map<std::string, GpuProcess>;
ProcessNames take_process_names(NodeMemory& memory);
void store_process_names(const Path& state_dir, const Path& run_dir, const ProcessNames& names);

// Changes the marks, one process at a time, in the state folder or else in the run folder. In that
// case a reboot will undo it, and this returns why. Throws FileError if neither folder took it.
OptionalText change_marks(const MemoryFolders& folders, const std::function<void(Marks&)>& change);

// What Slurm last told of this node. Root's commands note it, so that every scan, and the agent
// with it, can report it without asking Slurm.
struct ServiceNote {
  ServiceStatus status;
  bool is_from_a_job = false;  // A prolog or an epilog wrote it, and so a later one may end it.
};

void fields(Is<ServiceNote> auto& note, auto&& field) {
  field("status", note.status);
  field("is_from_a_job", note.is_from_a_job);
}

// The note is in the state folder, or in the run folder while the disk takes nothing.
struct ServiceFile {
  Path state_dir;
  Path run_dir;

  // Nothing where it is missing or damaged.
  std::optional<ServiceNote> load() const;

  // Throws FileError.
  void store(const ServiceNote& note) const;
};

}  // namespace gpuinv
