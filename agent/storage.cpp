#include "agent/storage.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/text.h"

namespace gpuinv {
namespace {

std::string name_of_user(uid_t user) {
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> strings;
  getpwuid_r(user, &entry, strings.data(), strings.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(user);
}

std::string remedy_for(int error_number, const std::string& folder) {
  const std::string ownership = fmt::format("install -d -o {} {}", name_of_user(geteuid()), folder);
  switch (error_number) {
    case EACCES:
    case EPERM:
      return fmt::format("; the agent must be able to make files in that folder: run `{}`",
                         ownership);
    case EROFS:
      return fmt::format(
          "; if the unit's sandbox is the cause, run `{}`, add `ReadWritePaths={}` under "
          "[Service] with `systemctl edit gpuinv-agent`, and restart it",
          ownership, folder);
    default:
      return {};
  }
}

}  // namespace

void store(const Path& path, std::string_view text, mode_t mode) {
  const Path folder = link_target(path).parent_path();
  try {
    make_folders(folder);
    write_atomically(path, text, mode);
  } catch (const FileError& error) {
    throw Error("{}{}", error.what(), remedy_for(error.error_number(), one_line(folder.string())));
  }
}

void keep_root_out_of(const Path& folder) {
  struct stat status {};
  if (geteuid() != 0 || stat(folder.c_str(), &status) != 0 || status.st_uid == 0) return;
  throw Error("{0} belongs to {1}, who could not use what root leaves there; run this as {1}",
              one_line(folder.string()), name_of_user(status.st_uid));
}

void sweep_temporaries(const Path& folder, Duration age) {
  for (const std::string& name : list_folder(folder)) {
    struct stat status {};
    if (name.starts_with(".gpuinv-") && name.ends_with(".tmp") &&
        lstat((folder / name).c_str(), &status) == 0 &&
        std::chrono::abs(current_time() - Time(std::chrono::seconds(status.st_mtime))) >= age) {
      unlink((folder / name).c_str());
    }
  }
}

}  // namespace gpuinv
