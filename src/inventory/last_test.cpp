#include "inventory/last_test.h"

#include <fmt/core.h>

namespace gpuinv {

bool is_arithmetic(TestName name) {
  return (name >= TestName::integer && name <= TestName::special_functions) ||
         name == TestName::burn_in;
}

std::string format_speed(TestName name, double speed) {
  const bool tera = is_arithmetic(name) && speed >= 1e12;
  const double figure = speed / (tera ? 1e12 : 1e9);
  const bool is_flop = name != TestName::integer && name != TestName::special_functions;
  const char* unit = !is_flop ? "OP" : is_arithmetic(name) ? "FLOP" : "B";
  return fmt::format("{:.{}f} {}{}/s", figure,
                     figure < 1     ? 2
                     : figure < 100 ? 1
                                    : 0,
                     tera ? 'T' : 'G', unit);
}

}  // namespace gpuinv
