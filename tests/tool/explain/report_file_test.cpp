// The files of --json and --html are not lost, and cost no other file.
#include <gmock/gmock.h>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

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

class ReportFile : public testing::Test {
 protected:
  fs::path precious(const std::string& name) const {
    write_file(folder.path() / name, "// precious\n");
    return folder.path() / name;
  }

  static void expect_kept(const fs::path& file, const command_result& result, const std::string& reason) {
    EXPECT_EQ(result.status, 125) << file;
    EXPECT_THAT(result.err, HasSubstr(reason));
    EXPECT_EQ(read_file(file), "// precious\n");
  }

  support::temporary_folder folder;
};

TEST_F(ReportFile, IsNeverASourceFile) {
  const fs::path header = precious("kernels.cuh"), link = folder.path() / "link.html";
  fs::create_symlink(header, link);
  for (const fs::path& path : {header, link}) {
    expect_kept(header, run_tool({"explain", program(), "--html", path}), "it is a source file");
  }
  const fs::path capitals = precious("OLD.TPP");
  expect_kept(capitals, run_tool({"explain", program(), "--html", capitals}), "it is a source file");
}

TEST_F(ReportFile, IsNeverAnInputThatTheCommandLineNames) {
  const fs::path data = precious("data"), other_name = folder.path() / "same data";
  fs::create_hard_link(data, other_name);
  for (const std::string& word : {data.string(), "--input=" + other_name.string()}) {
    expect_kept(data, run_tool({"explain", program(), "--json", data, "--", word}), "it is an input");
  }
  expect_kept(data,
              run_tool({"explain", "k.cu", "--kernel", "k", "--arg", "f32:file:" + data.string(), "--json", data}),
              "it is an input");
  expect_kept(data, run_command({"sh", "-c", R"("$0" explain "$1" --json "$2" <"$2")", tool_path(), program(), data}),
              "it is an input");
}

TEST_F(ReportFile, IsNeverAFileThatTheCompilerOrTheProgramRead) {
  const fs::path table = precious("table.def"), source = folder.path() / "main.cpp";
  write_file(source, "#include \"table.def\"\nint main() {}\n");
  expect_kept(table, run_tool({"explain", source, "--html", table}), "it was opened during this run");

  const fs::path other = folder.path() / "other.json";
  expect_kept(
      table,
      run_tool({"explain", "sh", "--html", table, "--json", other, "--", "-c", "cat \"$TABLE\""}, {{"TABLE", table}}),
      "it was opened during this run");
  EXPECT_EQ(json::parse(read_file(other)).at("program_status"), 0);
}

// A program that maps a file, to read and write it, does no more than this.
TEST_F(ReportFile, IsNeverAFileThatTheProgramOnlyOpened) {
  const fs::path data = precious("data");
  expect_kept(data, run_tool({"explain", "sh", "--json", data, "--", "-c", ": <>\"$DATA\""}, {{"DATA", data}}),
              "it was opened during this run");
}

TEST_F(ReportFile, MayBeRemovedDuringTheRun) {
  const fs::path report = precious("r.json");
  EXPECT_EQ(run_tool({"explain", "sh", "--json", report, "--", "-c", "rm \"$OLD\""}, {{"OLD", report}}).status, 0);
  EXPECT_EQ(json::parse(read_file(report)).at("version"), 1);
}

TEST_F(ReportFile, IsNeverReadOnlyAndKeepsItsMode) {
  const fs::path report = precious("r.json");
  fs::permissions(report, fs::perms::owner_read);
  expect_kept(report, run_tool({"explain", program(), "--json", report}), "it is read-only");

  const fs::perms mode = fs::perms::owner_all | fs::perms::others_read;
  fs::permissions(report, mode);
  EXPECT_EQ(run_tool({"explain", program(), "--json", report}).status, 0);
  EXPECT_EQ(fs::status(report).permissions(), mode);
}

TEST_F(ReportFile, IsNeverTheOtherReport) {
  const fs::path report = folder.path() / "r", link = folder.path() / "link";
  fs::create_symlink("r", link);
  for (const fs::path& other : {folder.path() / "." / "r", link}) {
    const command_result result = run_tool({"explain", program(), "--json", report, "--html", other});
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err, HasSubstr("name the same file"));
  }
}

TEST_F(ReportFile, SurvivesAClosedPipe) {
  // The program starts only when the pipe's reader has closed it, and its fault is the first thing to be written there.
  const char* script = R"(cd "$2"; mkfifo closed
    { cat closed; "$0" explain "$1" --json r.json -- fault 2>&1 >/dev/null; echo $? >status; } | { exec <&-; : >closed; })";
  run_command({"sh", "-c", script, tool_path(), program(), folder.path()});
  EXPECT_EQ(read_file(folder.path() / "status"), "121\n");
  EXPECT_EQ(json::parse(read_file(folder.path() / "r.json")).at("launches").size(), 6);
}

TEST_F(ReportFile, OfManyLaunchesTakesLittleMemory) {
  const fs::path report = folder.path() / "r.json";
  const command_result result = run_command(
      {"sh", "-c", R"(ulimit -d 30000; exec "$0" explain "$1" --json "$2" -- many)", tool_path(), program(), report});
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("in 20,005 launches"));
  EXPECT_GT(fs::file_size(report), 30'000 << 10) << "it must be larger than the limit to show anything";
}

}  // namespace
}  // namespace warpmem::test
