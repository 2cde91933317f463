#pragma once

// A column that a user has chosen: any path into a device or into its node's inventory.

#include "inventory/document.h"
#include "inventory/needs.h"

namespace gpuinv {

class FieldPath {
 public:
  // Throws Error, with the names that there are, for one that the schema lacks.
  explicit FieldPath(std::string name);

  const std::string& name() const { return name_; }
  Needs needs() const;

  // Null for what is not known. A path through a list, without a position, gives a list.
  Json value(const Document& document, std::size_t position) const;

 private:
  std::string name_;
  std::vector<std::string> steps_;  // From the inventory, or after "devices" from the device.
};

}  // namespace gpuinv
