// Whole programs: their counts against a GPU's, and their findings against what their comments expect.
#include <gmock/gmock.h>

#include <set>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

using nlohmann::json;

explained explain_program(const std::string& name, const std::vector<std::string>& more = {}) {
  std::vector<std::string> arguments = {program_path("explain_" + name)};
  arguments.insert(arguments.end(), more.begin(), more.end());
  explained result = explain(arguments);
  EXPECT_EQ(result.status, 0) << result.err;
  return result;
}

// The figures that are known to differ, and by how much. docs/explain.md gives the reasons.
double tolerance(const std::string& kernel, const std::string& total) {
  const auto is = [&](const char* name) { return kernel.find(name) != std::string::npos; };
  if (is("histogram_shared<float>") && total == "shared_load_wavefronts") return 0.05;
  if (is("chase(") && total.starts_with("global_load")) return 0.01;
  return 0;
}

void compare_totals(const json& launches, const json& recorded) {
  if (!std::string_view(WARPMEM_CUDA_VERSION).starts_with("13.0"))
    GTEST_SKIP() << "the counters are of CUDA 13.0's code";
  ASSERT_EQ(launches.size(), recorded.size());
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const std::string kernel = launches[i].at("kernel");
    ASSERT_EQ(launches[i].at("totals").size(), 8);
    for (const auto& [name, value] : launches[i]["totals"].items()) {
      const double expected = recorded[i].at(name);
      EXPECT_NEAR(value.get<double>(), expected, expected * tolerance(kernel, name))
          << name << " of launch " << i << ", " << kernel;
    }
  }
}

using H200 = testing::TestWithParam<std::string>;
TEST_P(H200, PrintedAndCountedTheSame) {
  const json expected = json::parse(read_file(source_path("tests/tool/hardware/expected.json"))).at(GetParam());
  const explained result = explain_program(GetParam());
  EXPECT_EQ(result.out, expected.at("stdout").get<std::string>());
  compare_totals(result.report.at("launches"), expected.at("launches"));
}
INSTANTIATE_TEST_SUITE_P(Accuracy, H200, testing::Values("banks", "bytes", "records", "residency", "tables"),
                         parameter_name);

using H100 = testing::TestWithParam<std::string>;
TEST_P(H100, CountedTheSame) {
  const auto rows = split(read_file(source_path("tests/tool/explain/counters/" + GetParam() + ".csv")), '\n');
  const std::vector<std::string> names = split(rows.at(0), ',');
  json recorded = json::array();
  for (std::size_t row = 1; row < rows.size(); ++row) {
    const std::vector<std::string> cells = split(rows[row], ',');
    for (std::size_t i = 1; i < cells.size(); ++i) recorded[row - 1][names.at(i)] = std::stod(cells[i]);
  }
  compare_totals(explain_program(GetParam()).report.at("launches"), recorded);
}
INSTANTIATE_TEST_SUITE_P(Accuracy, H100,
                         testing::Values("assorted", "branching", "fragments", "irregular", "lanes", "matrices",
                                         "reductions", "rewritten", "varied"),
                         parameter_name);

TEST(Findings, AreThoseThatTheCommentsExpect) {
  const auto lines = split(read_file(source_path("tests/tool/explain/programs/patterns.cu")), '\n');
  std::multiset<std::string> expected, found;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::size_t at = std::min(lines[i].find("// warning: "), lines[i].find("// note: "));
    if (at != std::string::npos) expected.insert(std::to_string(i + 1) + lines[i].substr(at + 2));
  }
  const explained result = explain_program("patterns", {"--verbose"});
  for (const json& each : result.report.at("findings")) {
    found.insert(each.at("line").dump() + " " + each.at("severity").get<std::string>() + ": " +
                 each.at("rule").get<std::string>());
  }
  EXPECT_THAT(found, testing::ContainerEq(expected));
  EXPECT_THAT(result.err, testing::HasSubstr("3 loads of 4 bytes; 36 sectors a warp where 12 would do"));

  const std::pair<const char*, const char*> advice[] = {{"copied_parameter", "__grid_constant__"},
                                                        {"swapped", "Swap x and y"},
                                                        {"rows", "warpmem::fold"},
                                                        {"thin", "2 threads wide"},
                                                        {"own_tiles", "each of the 4 rows of its tile"},
                                                        {"large_structs", "64-byte struct"},
                                                        {"four_rows", "a pitch of 40 in place of 32"},
                                                        {"columns", "a pitch of 33 in place of 32"},
                                                        {"counts_in_memory", "counters in shared memory"},
                                                        {"everyone_adds", "let one lane"}};
  for (const auto& [kernel, words] : advice) {
    std::string said;
    for (const json& each : result.report["findings"]) {
      const std::string name = each.at("kernel");
      if (name.find(std::string("::") + kernel + "(") != std::string::npos) said += each.dump();
    }
    EXPECT_THAT(said, testing::HasSubstr(words)) << kernel;
  }
}

TEST(Findings, DoNotDependOnTheNumberOfThreads) {
  EXPECT_EQ(explain_program("varied", {"--threads", "1"}).report, explain_program("varied", {"--threads", "3"}).report);
}

// Each example has a kernel that breaks its rule, and its fix must add no warning.
TEST(Findings, EachRulesExampleBreaksItOnceAndItsFixDoesNot) {
  const explained result = explain_program("fixes", {"--", "--small"});
  std::multiset<std::string> found, expected;
  for (const json& each : result.report.at("findings")) {
    std::string file = std::filesystem::path(each.at("file").get<std::string>()).stem();
    std::replace(file.begin(), file.end(), '_', '-');
    if (each.at("severity") == "warning" || each.at("rule") == file)
      found.insert(file + ": " + each.at("rule").get<std::string>());
  }
  for (const std::string& line : split(result.out, '\n'))
    expected.insert(line.substr(0, line.find(' ') + 1) + line.substr(0, line.find(':')));
  EXPECT_EQ(expected.size(), 13);
  EXPECT_THAT(found, testing::ContainerEq(expected));
}

}  // namespace
}  // namespace warpmem::test
