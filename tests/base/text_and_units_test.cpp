#include <gtest/gtest.h>

#include "base/cpu_list.h"
#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "base/version.h"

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

TEST(Versions, APartCountsByTheNumberThatItStartsWith) {
  const auto is_older = [](const char* version, const std::string& than, VersionForm form) {
    return VersionDemand("<" + than, form).is_met_by(version) &&
           !VersionDemand(">=" + than, form).is_met_by(version);
  };
  using enum VersionForm;
  EXPECT_TRUE(is_older("2.3a", "2.4", firmware));
  EXPECT_TRUE(is_older("2.0a", "2.1", firmware));
  EXPECT_TRUE(is_older("2.3", "2.3a", firmware));
  EXPECT_TRUE(is_older("F9", "F12", firmware));
  EXPECT_TRUE(is_older("4.18.0-553.el8_10.x86_64", "4.18.0-553.16", plain));
  EXPECT_TRUE(is_older("6.12.38+deb13-amd64", "6.12.41", plain));
  EXPECT_TRUE(is_older("96.00.74.00.01", "96.00.8B", plain));
  EXPECT_TRUE(is_older("96.00.0F.00.01", "96.00.10", plain));
  EXPECT_TRUE(VersionDemand("6.12.38").is_met_by("6.12.38+deb13-amd64"));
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
