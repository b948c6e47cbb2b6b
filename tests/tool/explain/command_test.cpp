#include <gmock/gmock.h>

#include <csignal>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

std::string program() { return program_path("explain_launches"); }

TEST(Explain, PassesOutputAndStatusThrough) {
  const explained result = explain({program(), "--fail-on", "note", "--", "7"});
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(result.out, "launched\n");
  EXPECT_EQ(result.report.at("version"), 1);
  EXPECT_EQ(result.report.at("program_status"), 7);
  EXPECT_THAT(result.err,
              HasSubstr("launches.cu:7: warning: stores of 4 bytes, 32 bytes apart; 32 sectors a warp where 4"));
  EXPECT_THAT(result.err, HasSubstr("1 warning and 1 note in 5 launches of 3 kernels"));
  const json& access = result.report.at("launches").at(0).at("accesses").at(0);
  EXPECT_EQ(json({access.at("line"), access.at("requests"), access.at("sectors"), access.at("ideal_sectors"),
                  access.at("distinct_sectors")}),
            json({6, 100, 500, 400, 401}));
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
      explain({program(), "--only", "shift", "--only", "spaced", "--launches", "2", "--sample-blocks", "10"});
  std::vector<int> indices;
  for (const json& launch : result.report.at("launches")) {
    indices.push_back(launch.at("index"));
    EXPECT_EQ(launch.at("sampled"), true);
    EXPECT_EQ(launch.at("totals").at("global_store_requests"), 10);
  }
  EXPECT_EQ(indices, (std::vector{0, 1, 3}));
  EXPECT_THAT(result.err, HasSubstr("Sampled: the figures cover 10 blocks"));
}

TEST(Explain, ReportsTheLaunchesBeforeACrash) {
  const explained aborted = explain({program(), "--", "abort"}), faulted = explain({program(), "--", "fault"});
  EXPECT_EQ(aborted.status, 128 + SIGABRT);
  EXPECT_EQ(aborted.report.at("launches").size(), 5);
  EXPECT_EQ(faulted.status, 121);
  ASSERT_EQ(faulted.report.at("launches").size(), 6);
  EXPECT_EQ(faulted.report["launches"][5].at("completed"), false);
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

TEST(Explain, RefusesBadOutputPathsBeforeRunning) {
  const support::temporary_folder folder;
  for (const fs::path& path :
       {folder.path(), folder.path() / "missing" / "r.json", fs::path(program()), folder.path() / "app.cu"}) {
    const command_result result = run_tool({"explain", program(), "--json", path});
    EXPECT_EQ(result.status, 125) << path;
    EXPECT_EQ(result.out, "") << path;
    EXPECT_THAT(result.err, HasSubstr("cannot write"));
  }
}

TEST(Explain, ReplacesAReportInOneStep) {
  const support::temporary_folder folder;
  const fs::path report = folder.path() / "r.json", reader = folder.path() / "still open";
  write_file(report, "old");
  fs::create_hard_link(report, reader);
  EXPECT_EQ(run_tool({"explain", program(), "--json", report}).status, 0);
  EXPECT_EQ(read_file(reader), "old");
  EXPECT_EQ(json::parse(read_file(report)).at("launches").size(), 5);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 2);
}

TEST(Explain, AReportOnStandardOutputFollowsTheProgramsOwn) {
  EXPECT_THAT(run_tool({"explain", program(), "--json", "/dev/stdout"}).out,
              testing::StartsWith("launched\n{\"version\":1,"));
}

TEST(Rules, ListsAndDescribes) {
  EXPECT_THAT(run_tool({"rules"}).out, HasSubstr("sequential-per-thread"));
  EXPECT_THAT(run_tool({"rules", "struct-access"}).out, HasSubstr("warpmem::transform("));
  const command_result unknown = run_tool({"rules", "struct"});
  EXPECT_EQ(unknown.status, 125);
  EXPECT_THAT(unknown.err, HasSubstr("struct-access"));
}

class LoneKernel : public testing::Test {
 protected:
  LoneKernel() {
    write_file(source,
               "\xEF\xBB\xBFtemplate <int Stride> __global__ void pick(const float* in, const int* at, float* out, int "
               "n) {\r\n"
               "  if (threadIdx.x < n) out[threadIdx.x] = in[Stride * at[threadIdx.x]];"
               " // </script><img src=x onerror=\"document.title='run'\"> \x1b[2J \xf6\r\n"
               "}\r\n"
               "extern \"C\" __global__ void turn(float* data, int n) {\r\n"
               "  extern __shared__ float tile[];\r\n"
               "  tile[threadIdx.x * 4] = data[n];\r\n"
               "}\r\n");
  }

  explained pick(const std::string& count, const std::vector<std::string>& more = {}) {
    std::vector<std::string> arguments = {source,  "--kernel",       "pick<8>", "--grid",  "2,1",      "--block", "32",
                                          "--arg", "zeros:" + count, "--arg",   "ramp:32", "zeros:32", "--arg=20"};
    arguments.insert(arguments.end(), more.begin(), more.end());
    return explain(arguments);
  }

  support::temporary_folder folder;
  fs::path source = folder.path() / "it's <b> a kernel.cu";
};

TEST_F(LoneKernel, FaultsLikeAProgram) {
  const explained result = pick("100");
  EXPECT_EQ(result.status, 121);
  EXPECT_THAT(result.err, HasSubstr("out-of-bounds"));
}

TEST_F(LoneKernel, AWrongCallGetsACommandThatWorks) {
  const explained wrong = explain({source, "--kernel", "turn", "--block", "0", "--arg", "1.5"});
  EXPECT_EQ(wrong.status, 125);
  for (const char* problem :
       {"--grid is missing", "--block takes", "--shared must", "takes 2 arguments", "argument 1"}) {
    EXPECT_THAT(wrong.err, HasSubstr(problem));
  }
  const std::string command = wrong.err.substr(wrong.err.rfind("warpmem explain") + 7);
  const command_result mended = run_command({"sh", "-c", "\"$0\"" + command, tool_path()});
  EXPECT_EQ(mended.status, 0) << mended.err;
  EXPECT_THAT(explain({source}).err, HasSubstr("with --kernel NAME"));
  EXPECT_THAT(explain({source, "--kernel", "pick"}).err, HasSubstr("one of these:\n  turn\n"));
}

TEST_F(LoneKernel, TheUsersTextStaysTextInEachFormat) {
  const fs::path page = folder.path() / "report.html";
  const explained result = pick("256", {"--html", page});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.report.at("launches").at(0).at("totals").at("global_load_sectors"), 2 * (3 + 20));
  EXPECT_EQ(result.report.at("findings").at(0).at("file"), source.string());
  EXPECT_THAT(result.err, HasSubstr("> \\x1b[2J \\xf6\n"));
  EXPECT_THAT(read_file(page), Not(HasSubstr("<img")));

  const std::optional<fs::path> chromium = support::find_on_path("chromium");
  if (!chromium) GTEST_SKIP() << "the page was not drawn: there is no chromium";
  // Clicks the margin's store, and leaves both pictures' sizes in the title.
  write_file(page, read_file(page) + R"(<script>
    const count = what => document.querySelectorAll('#access ' + what).length;
    const sizes = () => `${count('[data-sector]')} sectors ${count('[data-lanes]')} lanes;`;
    document.title = sizes();
    [...document.querySelectorAll('.margin button')].find(button => button.textContent.includes('store')).click();
    document.title += sizes();</script>)");
  const command_result drawn =
      run_command({*chromium, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                   "--user-data-dir=" + (folder.path() / "profile").string(), "--dump-dom", "file://" + page.string()});
  EXPECT_THAT(drawn.out, HasSubstr("<title>20 sectors 20 lanes;3 sectors 20 lanes;</title>"));
  EXPECT_THAT(drawn.out, HasSubstr("&lt;/script&gt;&lt;img"));
  EXPECT_THAT(drawn.out, HasSubstr("it's &lt;b&gt; a kernel.cu"));
}

}  // namespace
}  // namespace warpmem::test
