#include "config/server_settings.h"

namespace gpuinv {

ServerSettings read_server_settings(const Setting& section) {
  section.read({});
  return {};
}

}  // namespace gpuinv
