#include <gtest/gtest.h>

#include "base/cpu_list.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"

namespace gpuinv {

using namespace std::chrono_literals;
using namespace std::string_view_literals;

TEST(Units, Durations) {
  EXPECT_EQ(parse_duration("30"), 30s);
  EXPECT_EQ(parse_duration(" 1.5s "), 1500ms);
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  for (const char* bad : {"", "-1s", "5x", "m", "1..2s", "1e3s", "1h30", "99999999d"}) {
    EXPECT_THROW(parse_duration(bad), Error) << bad;
  }
}

TEST(Units, Sizes) {
  EXPECT_EQ(parse_size("8 GiB"), 8 * kGiB);
  EXPECT_EQ(parse_size("8g"), 8 * kGiB);
  EXPECT_EQ(parse_size("2GB"), 2'000'000'000);
  for (const char* bad : {"", "8", "-1GiB", "1GiB2", "9999999TiB"}) {
    EXPECT_THROW(parse_size(bad), Error) << bad;
  }
}

TEST(CpuList, IsEmptyWhenMalformed) {
  EXPECT_EQ(parse_cpu_list("0-2,8\n"), (std::set{0, 1, 2, 8}));
  EXPECT_EQ(format_cpu_list({0, 1, 2, 8}), "0-2,8");
  for (const char* bad : {"3-1", "0-", "a", "0,x", "0-4000000000"}) {
    EXPECT_TRUE(parse_cpu_list(bad).empty()) << bad;
  }
}

TEST(OptionalText, FromADriver) {
  EXPECT_EQ(driver_text("  Xeon \0\0junk"sv), "Xeon");
  EXPECT_EQ(driver_text(" \0Xeon"sv), std::nullopt);
  EXPECT_EQ(driver_text("a\nb\xf8"), "a\\x0ab\uFFFD");
}

}  // namespace gpuinv
