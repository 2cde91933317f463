// A page of a list, while the writer is at work.

#include <gmock/gmock.h>

#include <fstream>

#include "base/ids.h"
#include "collector/store/matching.h"

namespace gpuinv::collector {
namespace {

// Another connection commits a row after the list has been counted, and before it is read.
std::vector<std::int64_t> select_after_a_commit(Database& database, const Conditions& where) {
  const auto file = database.bytes("SELECT file FROM pragma_database_list");
  open_sqlite(file.value())->run("INSERT INTO things DEFAULT VALUES");
  return database.select("id FROM things", where).all<std::int64_t>();
}

TEST(Listing, HasTheRowsThatItsTotalCounts) {
  const Path file = Path(testing::TempDir()) / ("gpuinv-listing-" + random_uuid());
  std::ofstream(file).close();
  auto database = open_sqlite(file);
  database->script(
      "PRAGMA journal_mode = WAL; CREATE TABLE things (id INTEGER PRIMARY KEY);"
      "INSERT INTO things VALUES (1), (2)");
  const auto page = [&] {
    return list_page(*database, "things", select_after_a_commit, {}, {.limit = 10}, "");
  };
  const auto first = page();
  EXPECT_EQ(first.total, 2);
  EXPECT_THAT(first.rows, testing::ElementsAre(2, 1));
  EXPECT_THAT(page().rows, testing::ElementsAre(3, 2, 1));
  database.reset();
  std::filesystem::remove(file);
}

}  // namespace
}  // namespace gpuinv::collector
