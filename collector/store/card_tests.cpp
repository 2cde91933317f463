#include "collector/store/card_tests.h"

#include "base/ids.h"
#include "collector/store/matching.h"
#include "collector/store/records.h"

namespace gpuinv::collector {
namespace {

std::vector<CardTest> select_tests(Database& database, const Conditions& where) {
  Rows rows = database.select(
      fmt::format("id, node_id, {}, device, tested_at, packed FROM tests", kNameOfNode), where);
  std::vector<CardTest> tests;
  std::string packed;
  for (CardTest row; rows.next(row.id, row.node_id, row.node, row.device, row.tested_at, packed);) {
    row.test = unpack<LastTest>(packed, "test", std::to_string(row.id)).value_or(LastTest());
    tests.push_back(row);
  }
  return tests;
}

}  // namespace

void save_tests(Database& database, NodeId node, const std::vector<CardTest>& tests,
                const Moment& report, const std::string& collected_at) {
  for (const CardTest& one : tests) {
    const std::string ended = one.test.time.value_or("");
    const auto card = std::tie(one.device, node);
    if (database.run("SELECT 1 FROM tests WHERE device = ? AND node_id = ? AND ended = ?", card,
                     ended) != 0)
      continue;
    const std::string conditions = hash_text(pack(LastTest{.conditions = one.test.conditions}));
    const Timestamp clock = parse_stamp(collected_at).value_or(report.at);
    const Timestamp age = clock - parse_stamp(ended).value_or(clock);
    const Timestamp time = report.at - std::max<Timestamp>(age, 0);
    const std::string packed = pack(one.test);
    database.insert("tests", "device, node_id, ended, tested_at, conditions, is_latest, packed",
                    card, ended, time, conditions, true, Blob{packed});
    database.run(
        "UPDATE tests SET is_latest = 0 WHERE device = ?1 AND node_id = ?2 AND conditions = ?3 AND "
        "is_latest + 0 = 1 AND id <> (SELECT id FROM tests WHERE device = ?1 AND node_id = ?2 AND "
        "conditions = ?3 ORDER BY tested_at DESC, id DESC LIMIT 1)",
        card, conditions);
  }
}

std::int64_t last_test_id(Database& database) { return database.run("SELECT max(id) FROM tests"); }

std::vector<CardTest> latest_tests_after(Database& database, std::int64_t id) {
  return select_tests(database, {"is_latest = 1 AND id > ? ORDER BY id LIMIT 256", id});
}

std::vector<CardTest> tests_of_card(Database& database, const std::string& card,
                                    std::optional<NodeId> node) {
  const auto select = [&](std::string_view order) {
    Conditions where{"device = ?", card};
    where.add("node_id = ?", node);
    where.sql += order;
    return select_tests(database, where);
  };
  std::vector<CardTest> tests = select(" ORDER BY tested_at DESC, id DESC LIMIT 100");
  for (CardTest& first : select(" ORDER BY tested_at, id LIMIT 1")) {
    if (!tests.empty() && first.id != tests.back().id) tests.push_back(std::move(first));
  }
  return tests;
}

}  // namespace gpuinv::collector
