#include "base/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>

#include "base/ids.h"
#include "base/text.h"

namespace gpuinv {

Path link_target(Path path, const Path& root) {
  constexpr int kMostLinks = 40;
  for (int followed = 0; followed < kMostLinks; ++followed) {
    std::error_code not_a_link;
    const Path next = std::filesystem::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = next.is_absolute() ? root / next.relative_path() : path.parent_path() / next;
  }
  throw FileError("write", path, ELOOP);
}

void make_folders(const Path& folder) {
  constexpr mode_t kMode = 0755;
  if (folder.empty() || access(folder.c_str(), F_OK) == 0) return;
  if (errno == ENOENT) make_folders(folder.parent_path());
  if (mkdir(folder.c_str(), kMode) == 0) {
    chmod(folder.c_str(), kMode);
  } else if (errno != EEXIST) {
    throw FileError("make the folder", folder, errno);
  }
}

FileError::FileError(std::string_view action, const Path& path, int error_number)
    : Error("cannot {} {}: {}", action, one_line(path.string()),
            std::generic_category().message(error_number)),
      error_number_(error_number) {}

bool FileError::is_shortage() const {
  return error_number_ == EMFILE || error_number_ == ENFILE || error_number_ == ENOMEM;
}

std::string input_name(const Path& path) {
  return path == "-" ? "standard input" : one_line(path.string());
}

std::string read_file(const Path& path, Bytes limit) {
  const Descriptor file(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                    : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw FileError("read", path, errno);
  std::string text;
  std::array<char, 16384> block;
  while (const auto size = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()))) {
    if (size < 0) throw FileError("read", path, errno);
    text.append(block.data(), size);
    if (std::ssize(text) > limit) {
      throw Error("{}: larger than the limit of {}", input_name(path), format_size(limit));
    }
  }
  return text;
}

std::optional<std::string> text_of_file(const Path& path) try {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return std::nullopt;
  return read_file(path, 16 * kMiB);
} catch (const Error&) {
  return std::nullopt;
}

std::vector<std::string> list_folder(const Path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

bool write_all(int descriptor, std::string_view text) {
  while (!text.empty()) {
    const auto size = TEMP_FAILURE_RETRY(write(descriptor, text.data(), text.size()));
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

namespace {

// `old` is the file that is there, whose owner is kept. Errors name `path`.
void rename_into_place(const Path& path, const Path& target, std::string_view text,
                       std::optional<mode_t> mode, const struct stat* old) {
  const Path folder = target.has_parent_path() ? target.parent_path() : ".";
  // Node Feature Discovery skips names with a leading dot, node_exporter those not ending in .prom.
  const Path temporary = folder / (".gpuinv-" + random_uuid() + ".tmp");
  const Descriptor file(
      open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode.value_or(DEFFILEMODE)));
  if (!file) throw FileError("write", path, errno);
  const bool written = (old == nullptr || fchown(file.get(), old->st_uid, old->st_gid) == 0 ||
                        errno == EPERM || errno == EINVAL) &&
                       (!mode || fchmod(file.get(), *mode) == 0) && write_all(file.get(), text) &&
                       fsync(file.get()) == 0 && rename(temporary.c_str(), target.c_str()) == 0;
  if (!written) {
    const int cause = errno;
    unlink(temporary.c_str());
    throw FileError("write", path, cause);
  }
  const Descriptor parent(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (parent) fsync(parent.get());
}

}  // namespace

void write_atomically(const Path& path, std::string_view text, std::optional<mode_t> mode) {
  struct stat old {};
  const bool exists = stat(path.c_str(), &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) {  // Renaming over /dev/null or a pipe would destroy it.
    const Descriptor stream(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !write_all(stream.get(), text)) throw FileError("write", path, errno);
    return;
  }
  if (exists && !mode) mode = old.st_mode & ALLPERMS;
  rename_into_place(path, link_target(path), text, mode, exists ? &old : nullptr);
}

void replace_atomically(const Path& path, std::string_view text, mode_t mode) {
  rename_into_place(path, path, text, mode, nullptr);
}

bool lock_soon(int descriptor) {
  for (int tries = 0; tries < 300; ++tries) {
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return false;
}

}  // namespace gpuinv
