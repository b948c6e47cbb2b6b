// What the command says of a program's processes, and how it ends them.
#include <gmock/gmock.h>

#include <csignal>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

// Runs a shell script in which "$0" is the program.
explained explain_script(const std::string& script) { return explain({"sh", "--", "-c", script, program()}); }

TEST(Supervision, NamesARefusedLaunchOnceAndKeepsTheStatus) {
  const command_result result = run_tool({"run", program(), "--", "refused"});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(
      result.err,
      "warpmem: a launch of spaced(int*) was refused: its block is 2048,1,1, and must be from 1,1,1 to 1024,1024,64.\n"
      "warpmem: 3 launches were refused.\n");
  const json refused = explain({program(), "--", "refused"}).report.at("refused_launches");
  ASSERT_EQ(refused.size(), 1);
  EXPECT_EQ(refused[0].at("kernel"), "spaced(int*)");
  EXPECT_EQ(refused[0].at("count"), 3);
}

TEST(Supervision, SaysWhyNoKernelRan) {
  EXPECT_EQ(run_tool({"run", program()}).err, "");
  EXPECT_EQ(run_tool({"run", program(), "--", "at-once"}).err,
            "warpmem: no kernel was launched. The program ended before its first launch.\n");
  EXPECT_THAT(run_tool({"run", program(), "--", "only-captures"}).err,
              HasSubstr("no kernel was launched. Each launch was in a graph that did not run"));
  const explained script = explain_script("true");
  EXPECT_EQ(script.status, 0);
  EXPECT_THAT(
      script.err,
      HasSubstr("no kernel was launched. The usual cause is a child process with the CUDA runtime linked statically"));
}

TEST(Supervision, ShowsAndCountsAChildsFaultWhereverItsOutputGoes) {
  const explained result = explain_script(R"("$0" fault 2>&1; "$0" fault 2>/dev/null; exit 3)");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.out, testing::StartsWith("launched\nwarpmem: out-of-bounds write of 4 bytes in global memory\n"
                                              "  kernel:  spaced(int*)\n"));
  EXPECT_THAT(result.err, HasSubstr("  kernel:  spaced(int*)\n"));
  EXPECT_THAT(result.err,
              testing::EndsWith("warpmem: 2 faults in child processes. The exit status is the parent's.\n"));
  const json& faults = result.report.at("faults");
  ASSERT_EQ(faults.size(), 2);
  EXPECT_EQ(faults[0].at("kind"), "fault");
  EXPECT_EQ(faults[0].at("in_child"), true);
}

TEST(Supervision, TheProgramsOwnFaultIsPrintedOnce) {
  const std::string err = run_tool({"run", program(), "--", "fault"}).err;
  EXPECT_THAT(err, testing::StartsWith("warpmem: out-of-bounds"));
  EXPECT_EQ(err.rfind("warpmem:"), 0);
}

TEST(Supervision, CountsDoNotDependOnWhatTheProgramDoesToItself) {
  const json usual = explain({program()}).report;
  EXPECT_EQ(usual.at("launches").at(0).at("estimated_totals"), json::array());
  EXPECT_EQ(explain({program(), "--", "without-sigchld"}).report, usual);
  EXPECT_EQ(explain({program(), "--", "without-environment"}).report, usual);
}

TEST(Supervision, RunningOutOfMemoryIsAnErrorThatKeepsTheReport) {
  const explained result = explain_script(R"(ulimit -d 200000; exec "$0" hungry)");
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.err, testing::StartsWith("warpmem: the host is out of memory\n"));
  EXPECT_EQ(result.report.at("faults").at(0).at("kind"), "error");
  EXPECT_GE(result.report.at("launches").size(), 5);
}

using Interrupt = testing::TestWithParam<int>;
TEST_P(Interrupt, ReportsAndLeavesNothingBehind) {
  const support::temporary_folder folder, temporary;
  const fs::path report = folder.path() / "r.json";
  // Only the command gets the signal, once its grandchild has launched. Another grandchild ignores it.
  const char* script = R"script(
    (trap '' INT TERM; exec sleep 1000) & echo $!
    "$0" never | { read -r launched; kill -$1 $PPID; })script";
  const command_result result = run_command({"env", "--default-signal", tool_path(), "explain", "sh", "--json", report,
                                             "--", "-c", script, program(), std::to_string(GetParam())},
                                            {{"TMPDIR", temporary.path()}});
  EXPECT_EQ(result.status, 128 + GetParam());
  EXPECT_THAT(result.err, HasSubstr("in 5 launches of 3 kernels"));
  EXPECT_EQ(json::parse(read_file(report)).at("interrupted"), true);
  EXPECT_TRUE(fs::is_empty(temporary.path()));
  EXPECT_FALSE(fs::exists("/proc/" + std::to_string(std::stoi(result.out))));
}
INSTANTIATE_TEST_SUITE_P(Signal, Interrupt, testing::Values(SIGINT, SIGTERM));

}  // namespace
}  // namespace warpmem::test
