#include "scan/driver_root.h"

#include <sys/utsname.h>

#include <cstdlib>

#include "base/files.h"
#include "base/text.h"
#include "scan/progress.h"

namespace gpuinv {
namespace {

// Debian's libraries lead through /etc/alternatives, by absolute links that mean the other root.
std::optional<Path> resolved_within(const Path& root, Path file) {
  constexpr int kMostLinks = 16;
  std::error_code error;
  for (int links = 0; links < kMostLinks; ++links) {
    const Path target = std::filesystem::read_symlink(file, error);
    if (error) {
      return std::filesystem::is_regular_file(file, error) ? std::optional(file) : std::nullopt;
    }
    file = target.is_absolute() ? root / target.relative_path() : file.parent_path() / target;
  }
  return std::nullopt;
}

}  // namespace

std::string in_driver_root(const std::string& library) {
  const char* roots = secure_getenv(kDriverRootVariable);
  if (roots == nullptr) return library;
  announce("looking for " + library);
  utsname system{};
  uname(&system);
  const std::string multiarch = fmt::format("usr/lib/{}-linux-gnu", +system.machine);
  const std::string folders[] = {multiarch, "usr/lib64", "lib64", "usr/lib"};
  for (const std::string& root : split(roots, ":")) {
    for (const std::string& folder : folders) {
      if (const auto file = resolved_within(root, Path(root) / folder / library)) return *file;
    }
  }
  return library;
}

}  // namespace gpuinv
