// Predicted times and bytes, through the command, and the options that shorten a run.
#include <gmock/gmock.h>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

explained explain_caches(const std::string& job, std::vector<std::string> options = {}) {
  options.insert(options.end(), {program_path("explain_caches"), "--", job});
  return explain(options);
}

double mib_read_last(const explained& result) {
  EXPECT_EQ(result.status, 0) << result.err;
  return result.report.at("launches").back().at("predicted").at("dram_read_bytes").get<double>() / (1 << 20);
}

TEST(Prediction, FollowsWhatEachHintLeavesInL2) {
  const std::pair<const char*, double> misses[] = {
      {"again", 0},        {"plain", 4},       {"fill", 4},     {"window", 0}, {"window-without-room", 4},
      {"window-reset", 4}, {"evict-first", 0}, {"prefetch", 0}, {"policy", 2}};
  for (const auto& [job, mib] : misses) EXPECT_NEAR(mib_read_last(explain_caches(job)), mib, 0.1) << job;
  EXPECT_EQ(mib_read_last(explain_caches("again", {"--cold"})), 4);
}

TEST(Prediction, ScalesASampleToTheGrid) {
  const auto stream = [](const std::vector<std::string>& options) {
    return explain_caches("plain", options).report.at("launches").at(1).at("predicted");
  };
  const json whole = stream({}), sampled = stream({"--sample-blocks", "7"});
  EXPECT_EQ(whole.at("gpu"), "h100");
  EXPECT_EQ(whole.at("limit"), "dram");
  EXPECT_EQ(whole.at("unsure"), nullptr);
  EXPECT_THAT(sampled.at("unsure").get<std::string>(), HasSubstr("sample"));
  EXPECT_NEAR(sampled.at("dram_read_bytes").get<double>(), 64 << 20, 1 << 20);
  EXPECT_NEAR(sampled.at("microseconds").get<double>() / whole.at("microseconds").get<double>(), 1, 0.05);
  EXPECT_LT(stream({"--gpu", "H200"}).at("microseconds").get<double>(), 0.85 * whole.at("microseconds").get<double>());
}

// benchmarks/explain/accuracy has all the launches. These have different limits, and are quick.
TEST(Prediction, IsNearAnH100sRecord) {
  const explained result = explain({program_path("explain_held_out"), "--cold", "--", "floats to halves", "probe 64",
                                    "interleave 3", "a maximum", "dot, 64"});
  const std::string record = read_file(source_path("benchmarks/explain/accuracy/h100/held_out.csv"));
  const std::vector<std::string> names = split(result.out, '\n');
  ASSERT_EQ(names.size(), 5) << result.err;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = names[i].substr(std::string_view("launched: ").size());
    const std::vector<std::string> cells = split(record.substr(record.find(name) + name.size()), ',');
    const json& predicted = result.report.at("launches").at(i + 1).at("predicted");
    EXPECT_NEAR(1000 * predicted.at("microseconds").get<double>() / std::stod(cells[1]), 1, 0.15) << name;
    EXPECT_NEAR(predicted.at("dram_read_bytes").get<double>() / std::stod(cells[2]), 1, 0.05) << name;
  }
}

TEST(Explain, ShowsTheProgramTheCardsMultiprocessors) {
  EXPECT_EQ(explain_caches("count").out, "132\n");
  EXPECT_EQ(run_tool({"run", program_path("explain_caches"), "--", "count"}).out, "4\n");
  const explained unknown = explain_caches("count", {"--gpu", "h300"});
  EXPECT_EQ(unknown.status, 125);
  EXPECT_THAT(unknown.err, HasSubstr("h200"));
}

TEST(Explain, StopsAfterSoManyLaunches) {
  const explained result = explain_caches("endless", {"--stop-after", "3"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.out, "begun\n");
  EXPECT_EQ(result.report.at("launches").size(), 3);
  EXPECT_EQ(result.report.at("program_status"), 0);
  // The script would otherwise start it again.
  EXPECT_EQ(explain({"sh", "--stop-after", "1", "--", "-c", R"(while :; do "$0" endless; done)",
                     program_path("explain_caches")})
                .status,
            0);
}

TEST(Explain, GoesOnAfterReadsOutOfBoundsIfAsked) {
  EXPECT_EQ(explain_caches("overrun").report.at("launches").size(), 1);
  const explained result = explain_caches("overrun", {"--keep-going"});
  EXPECT_EQ(result.status, 121);
  EXPECT_EQ(result.out, "7 5\n");
  EXPECT_EQ(result.report.at("launches").size(), 2);
  ASSERT_EQ(result.report.at("faults").size(), 2);
  EXPECT_THAT(result.err, HasSubstr("2 lines read out of bounds"));
  // A write still ends it.
  EXPECT_EQ(explain({program(), "--keep-going", "--", "fault"}).report.at("launches").back().at("completed"), false);
}

}  // namespace
}  // namespace warpmem::test
