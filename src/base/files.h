#pragma once

// Reading files within a limit, and writing them so that no reader sees half of one.

#include <sys/types.h>
#include <unistd.h>

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/units.h"

namespace gpuinv {

// Owns a file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

using Path = std::filesystem::path;

// A failed file operation: "cannot ACTION PATH: CAUSE".
class FileError : public Error {
 public:
  FileError(std::string_view action, const Path& path, int error_number);
  int error_number() const { return error_number_; }

  // This process or the system is short of descriptors or memory, which says nothing of the file.
  bool is_shortage() const;

 private:
  int error_number_;
};

// The whole file; "-" is standard input. Throws FileError, or Error once past the limit.
std::string read_file(const Path& path, Bytes limit);

// Nothing for a file that is missing, huge or cannot be read, and for a pipe or a device.
std::optional<std::string> text_of_file(const Path& path);

// How messages name a file given to read_file.
std::string input_name(const Path& path);

// The names in a folder, sorted. A folder that cannot be read is empty.
std::vector<std::string> list_folder(const Path& folder);

// Makes a folder and its missing parents, open to all readers whatever the umask. Throws FileError.
void make_folders(const Path& folder);

// Where a chain of symlinks ends, also when nothing is there yet. Absolute links start at `root`.
// Throws FileError for a loop.
Path link_target(Path path, const Path& root = "/");

// False, with errno set, if not all of it was written.
bool write_all(int descriptor, std::string_view text);

// Readers see the old file or the new one, also after a power cut. A symlink is followed, not
// replaced. An existing file keeps its owner where allowed, and its mode unless one is given.
// Throws FileError.
void write_atomically(const Path& path, std::string_view text,
                      std::optional<mode_t> mode = std::nullopt);

// The same, but whatever is there is replaced, a symlink too: for root in another user's folder.
void replace_atomically(const Path& path, std::string_view text, mode_t mode);

// Locks the file with flock. False if another process still holds the lock after three seconds. On
// a file system without locks it succeeds.
bool lock_soon(int descriptor);

}  // namespace gpuinv
