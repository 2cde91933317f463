#include "scan/library.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/utsname.h>

#include <cstdlib>

#include "base/files.h"
#include "base/text.h"

namespace gpuinv {
namespace {

OptionalText resolved(const char* file) {
  std::error_code error;
  return driver_text(std::filesystem::canonical(file, error).string());
}

// Debian's libraries lead through /etc/alternatives, by absolute links that mean the other root.
std::optional<Path> resolved_within(const Path& root, const Path& file) try {
  const Path target = link_target(file, root);
  std::error_code error;
  return std::filesystem::is_regular_file(target, error) ? std::optional(target) : std::nullopt;
} catch (const FileError&) {
  return std::nullopt;
}

}  // namespace

Library::Library(const std::string& name) {
  announce("loading " + one_line(name));
  handle_ = dlopen(name.c_str(), RTLD_LAZY);
  if (handle_ != nullptr) return;
  // dlerror starts with the file at fault, which may be one that this library needs.
  const std::string cause = dlerror();
  const bool missing = cause.starts_with(name + ": cannot open shared object file: No such file");
  if (missing) throw ProbeStop(ProbeStatus::absent, name + " is not installed");
  throw ProbeStop(ProbeStatus::failed, cause);
}

std::optional<Library> Library::if_loaded(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return handle != nullptr ? std::optional(Library(handle)) : std::nullopt;
}

std::optional<Library> Library::if_installed(const std::string& name) {
  void* handle = dlopen(name.c_str(), RTLD_LAZY);
  return handle != nullptr ? std::optional(Library(handle)) : std::nullopt;
}

OptionalText Library::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? resolved(map->l_name) : std::nullopt;
}

void* Library::address_of(const char* name) const { return dlsym(handle_, name); }

OptionalText library_of(const void* code) {
  Dl_info info{};
  return dladdr(code, &info) != 0 ? resolved(info.dli_fname) : std::nullopt;
}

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
