// `warpmem compare`, and the other file that CI reads, SARIF.
#include <gmock/gmock.h>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

class Compare : public testing::Test {
 protected:
  command_result compare(const std::string& before, const std::string& after, std::vector<std::string> options = {}) {
    write_file(folder.path() / "old.json", before);
    write_file(folder.path() / "new.json", after);
    options.insert(options.begin(), {"compare", folder.path() / "old.json", folder.path() / "new.json"});
    return run_tool(options);
  }

  support::temporary_folder folder;
  json report = explain({program()}).report;
};

TEST_F(Compare, FailsWhenAKernelsTimeGrowsPastTheLimit) {
  json slower = report;
  json& time = slower["launches"][3]["predicted"]["microseconds"];
  time = 1.2 * time.get<double>();
  slower["launches"].erase(4);
  slower["findings"] = json::array();
  const command_result result = compare(report.dump(), slower.dump(), {"--fail-over", "19.5%"});
  EXPECT_EQ(result.status, 120);
  EXPECT_THAT(result.out, ContainsRegex(R"(spaced .* \+20.0% +same +over the limit)"));
  EXPECT_THAT(result.out, ContainsRegex("neighbours .* removed"));
  EXPECT_THAT(result.out, HasSubstr("warning gone: strided-access"));
  EXPECT_EQ(compare(report.dump(), slower.dump(), {"--fail-over", "20.5"}).status, 0);
  EXPECT_EQ(compare(report.dump(), slower.dump()).status, 0);
  EXPECT_EQ(compare(slower.dump(), report.dump(), {"--fail-over", "0"}).status, 0);
}

// The file is what commit 038dfba wrote for the same program.
TEST_F(Compare, ComparesCountsWithAReportOfTheFirstRelease) {
  const std::string released = read_file(source_path("tests/tool/explain/released_report.json"));
  const command_result same = compare(released, report.dump(), {"--fail-over", "0"});
  EXPECT_EQ(same.status, 0) << same.err;
  EXPECT_THAT(same.out, HasSubstr("sectors and wavefronts are compared"));
  EXPECT_THAT(same.out, HasSubstr("0 of 3 kernels"));
  report["launches"][3]["accesses"][0]["sectors"] = 4800;
  const command_result more = compare(released, report.dump(), {"--fail-over", "49"});
  EXPECT_EQ(more.status, 120);
  EXPECT_THAT(more.out, ContainsRegex(R"(spaced +\+50.0%)"));
}

TEST_F(Compare, ReadsFilesAsEditorsSaveThemAndNamesWhatElseIsWrong) {
  std::string edited = "\xEF\xBB\xBF";
  for (const char each : report.dump(1)) edited += each == '\n' ? "\r\n\r\n" : std::string(1, each);
  EXPECT_EQ(compare(edited, report.dump()).out, compare(report.dump(), report.dump()).out);
  json later = report, empty = report;
  later["version"] = 2;
  empty["launches"] = empty["findings"] = json::array();
  const std::pair<std::string, const char*> refused[] = {
      {"", "it is empty"},
      {"\xff\xfe{", "UTF-16"},
      {report.dump().substr(0, 500), "unexpected end|missing closing quote"},
      {"[1]", "no launches"},
      {later.dump(), "version 2"},
      {R"({"launches": [{}]})", "'kernel' not found"},
      {empty.dump(), "no kernel in common"}};
  for (const auto& [text, cause] : refused) {
    const command_result result = compare(report.dump(), text, {"--fail-over", "5"});
    EXPECT_EQ(result.status, 125) << cause;
    EXPECT_THAT(result.err, ContainsRegex(cause));
  }
  EXPECT_THAT(run_tool({"compare", "missing.json", "missing.json"}).err, HasSubstr("No such file"));
  EXPECT_THAT(run_tool({"compare", "/", "/"}).err, HasSubstr("directory"));
  for (const char* limit : {"-1", "nan", "five"})
    EXPECT_EQ(compare(report.dump(), report.dump(), {"--fail-over", limit}).status, 125);
}

TEST(Sarif, HasEachFindingAtItsLine) {
  const support::temporary_folder folder;
  const explained result = explain({program(), "--sarif", folder.path() / "found.sarif"});
  const json run = json::parse(read_file(folder.path() / "found.sarif")).at("runs").at(0);
  ASSERT_EQ(run.at("results").size(), result.report.at("findings").size());
  const json& first = run["results"].at(0);
  EXPECT_EQ(first.at("ruleId"), "strided-access");
  EXPECT_EQ(first.at("level"), "warning");
  EXPECT_EQ(first.at("locations").at(0).at("physicalLocation").at("region").at("startLine"), 8);
  EXPECT_THAT(first.at("message").at("text").get<std::string>(), HasSubstr("times as fast"));
  EXPECT_THAT(run.at("tool").at("driver").at("rules").dump(), HasSubstr("small-blocks"));
  EXPECT_THAT(run_tool({"explain", program(), "--html", folder.path() / "a", "--sarif", folder.path() / "a"}).err,
              HasSubstr("--html and --sarif name the same file"));
}

}  // namespace
}  // namespace warpmem::test
