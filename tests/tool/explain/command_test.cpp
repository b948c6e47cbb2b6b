#include <gmock/gmock.h>

#include <csignal>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

TEST(Explain, PassesOutputAndStatusThrough) {
  const explained result = explain({program(), "--fail-on", "note", "--", "7"});
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(result.out, "launched\n");
  EXPECT_EQ(result.report.at("version"), 1);
  EXPECT_EQ(result.report.at("program_status"), 7);
  EXPECT_THAT(result.err,
              HasSubstr("launches.cu:8: warning: stores of 4 bytes, 32 bytes apart; 32 sectors a warp where 4"));
  EXPECT_THAT(result.err, HasSubstr("1 warning and 1 note in 5 launches of 3 kernels"));
  const json& access = result.report.at("launches").at(0).at("accesses").at(0);
  EXPECT_EQ(json({access.at("line"), access.at("requests"), access.at("sectors"), access.at("ideal_sectors"),
                  access.at("distinct_sectors")}),
            json({7, 100, 500, 400, 401}));
}

TEST(Explain, FailsOnTheLevelAskedFor) {
  EXPECT_EQ(explain({program()}).status, 0);
  EXPECT_EQ(explain({program(), "--fail-on", "warning"}).status, 120);
  EXPECT_EQ(explain({program(), "--fail-on", "note", "--only", "spaced"}).status, 120);
  EXPECT_EQ(explain({program(), "--fail-on", "warning", "--only", "shifted"}).status, 0);
  EXPECT_EQ(explain({program(), "--fail-on", "note", "--only", "shifted"}).status, 120);
  EXPECT_EQ(explain({program(), "--fail-on", "note", "--only", "neighbours"}).status, 0);
  EXPECT_EQ(explain({program(), "--fail-on", "note", "--only", "misspelt"}).status, 125);
  EXPECT_EQ(explain({program(), "--fail-on", "error"}).status, 125);
}

TEST(Explain, FiltersAndSamples) {
  const explained result =
      explain({program(), "--only", "shift", "--only", "spaced", "--launches", "2", "--sample-blocks", "3"});
  std::vector<int> indices;
  for (const json& launch : result.report.at("launches")) {
    indices.push_back(launch.at("index"));
    EXPECT_EQ(launch.at("sampled"), true);
    EXPECT_EQ(launch.at("totals").at("global_store_requests"), 30);
  }
  EXPECT_EQ(indices, (std::vector{0, 1, 3}));
  EXPECT_THAT(result.err, HasSubstr("Sampled: the figures cover 3 blocks"));
}

TEST(Explain, ReportsTheLaunchesBeforeACrash) {
  const explained aborted = explain({program(), "--", "abort"}), faulted = explain({program(), "--", "fault"});
  EXPECT_EQ(aborted.status, 128 + SIGABRT);
  EXPECT_EQ(aborted.report.at("launches").size(), 5);
  EXPECT_EQ(faulted.status, 121);
  ASSERT_EQ(faulted.report.at("launches").size(), 6);
  EXPECT_EQ(faulted.report["launches"][5].at("completed"), false);
}

TEST(Explain, LeadsWithTheKernelsAndKeepsNotesAndTablesForThoseWhoAsk) {
  const std::string plain = explain({program()}).err;
  EXPECT_THAT(plain, testing::ContainsRegex(
                         "^\nPredicted for the H100: [0-9.]+ us in 5 launches\n.*\n  shifted +3 +[0-9.]+ us +[0-9]+%"));
  EXPECT_THAT(plain,
              testing::AllOf(HasSubstr("gain: about"), Not(HasSubstr(": note:")), Not(HasSubstr("distinct sectors"))));
  EXPECT_THAT(explain({program(), "--verbose"}).err,
              testing::AllOf(HasSubstr(": note:"), HasSubstr("distinct sectors")));
  EXPECT_THAT(explain({program(), "--fail-on", "note"}).err,
              testing::AllOf(HasSubstr(": note:"), Not(HasSubstr("distinct sectors"))));
}

TEST(Explain, ShowsPtxOnRequest) {
  EXPECT_THAT(explain({program()}).err, Not(HasSubstr("st.shared")));
  EXPECT_THAT(explain({program(), "--ptx"}).err, testing::ContainsRegex("st.shared.[a-z0-9.]+ .* // 8 B, 1 request"));
}

TEST(Explain, SaysWhenPtxasIsMissing) {
  const support::temporary_folder folder;
  write_file(folder.path() / "nvcc", "");
  fs::permissions(folder.path() / "nvcc", fs::perms::owner_all);
  const explained result = explain({program()}, {{"PATH", folder.path()}});
  EXPECT_THAT(result.err, HasSubstr("ptxas was not found"));
  const json& launch = result.report.at("launches").at(0);
  EXPECT_EQ(launch.at("totals").at("global_store_sectors"), 500);
  EXPECT_EQ(launch.at("estimated_totals"), json({"global_store_requests", "global_store_sectors"}));
  EXPECT_EQ(launch.at("stack_frame_bytes"), nullptr);
}

TEST(Explain, ColoursOnlyATerminalThatWantsIt) {
  EXPECT_THAT(explain({program()}, {{"TERM", "xterm"}}).err, Not(HasSubstr("\x1b")));
  if (!support::find_on_path("script")) GTEST_SKIP() << "needs util-linux's script for a terminal";
  const auto on_terminal = [](const char* no_color) {
    return run_command({"script", "-qec", R"("$TOOL" explain "$PROGRAM")", "/dev/null"},
                       {{"TOOL", tool_path()}, {"PROGRAM", program()}, {"TERM", "xterm"}, {"NO_COLOR", no_color}})
        .out;
  };
  EXPECT_THAT(on_terminal(""), HasSubstr("\x1b[1;33mwarning:"));
  EXPECT_THAT(on_terminal("1"), testing::AllOf(HasSubstr("warning:"), Not(HasSubstr("\x1b"))));
}

TEST(Rules, ListsAndDescribes) {
  EXPECT_THAT(run_tool({"rules"}).out, HasSubstr("sequential-per-thread"));
  EXPECT_THAT(run_tool({"rules", "struct-access"}).out, HasSubstr("warpmem::transform("));
  const command_result unknown = run_tool({"rules", "struct"});
  EXPECT_EQ(unknown.status, 125);
  EXPECT_THAT(unknown.err, HasSubstr("struct-access"));
}

}  // namespace
}  // namespace warpmem::test
