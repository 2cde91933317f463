#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/units.h"

namespace YAML {
class Node;
}

namespace gpuinv {

// One value of the configuration file. Each accessor throws Error, with file, line and key, where
// the value is of another kind.
class Setting {
 public:
  using Reader = std::function<void(const Setting&)>;

  // The whole file. A missing or malformed one throws Error.
  static Setting load(const Path& file);

  std::string text() const;
  bool boolean() const;
  int integer(int least, int most) const;
  Duration duration(Duration least = {}) const;
  Bytes size() const;
  Path path() const;  // A relative one starts at the file's folder.
  std::vector<Setting> list() const;
  std::vector<std::string> texts() const;
  std::map<std::string, std::string, std::less<>> text_map() const;

  // Hands each member of a mapping to its key's reader, and refuses other and repeated keys.
  void read(const std::map<std::string_view, Reader>& readers) const;

  // Calls `visit` with each key and value of a mapping whose keys are the user's.
  void for_each(const std::function<void(const std::string&, const Setting&)>& visit) const;

  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  Setting(const YAML::Node& node, Path file, int line, std::string key);

  std::shared_ptr<const YAML::Node> node_;
  Path file_;
  int line_;
  std::string key_;
};

}  // namespace gpuinv
