// `warpmem explain --kernel`.
#include <gmock/gmock.h>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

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
  EXPECT_EQ(result.report.at("faults").at(0).at("in_child"), false);
}

TEST_F(LoneKernel, HonoursFmadAndPrintsNoControlCodes) {
  // The product is 1 + 2^-11 + 2^-24, whose last bit only a fused addition keeps.
  const fs::path file = folder.path() / "\x1b[2J.cu";
  write_file(file, R"(
    #include <stdio.h>
    __global__ void k(float x, float y) {
      asm("mul.f32 %0, %0, %0; add.f32 %0, %0, %1;" : "+f"(x) : "f"(y));
      printf("%g\n", x);
      __trap();
    })");
  const explained result = explain({file, "-fmad=false", "--kernel", "k", "--grid", "1", "--block", "1", "--arg",
                                    "1.000244140625", "--arg=-1.00048828125"});
  EXPECT_EQ(result.out, "0\n");
  EXPECT_EQ(result.status, 121);
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("\\x1b[2J.cu:6"), Not(HasSubstr("\x1b"))));
}

TEST_F(LoneKernel, HasTheLimitsOfItsArchitecture) {
  const explained result = explain({source, "--arch", "sm_75", "--kernel", "turn", "--grid", "1", "--block", "1",
                                    "--shared", "70000", "--arg", "zeros:1", "0"});
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.err, HasSubstr("dynamic shared memory, at most 65536"));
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

TEST_F(LoneKernel, TakesPtxAndCubins) {
  const std::string ptx = read_file(source_path("tests/tool/fuzz/cubin/gather.ptx"));
  const std::string cubin = read_file(source_path("tests/tool/fuzz/cubin/seed_gather"));
  const auto launch = [&](const std::string& name, const std::string& bytes, const std::string& block = "32") {
    write_file(folder.path() / name, bytes);
    return explain({folder.path() / name, "--kernel", "gather", "--grid", "1", "--block", block, "--arg", "zeros:256"});
  };
  std::string as_on_windows = "\xEF\xBB\xBF// caf\xe9\r\n";
  for (const char each : ptx) as_on_windows += each == '\n' ? "\r\n" : std::string(1, each);
  for (const explained& result : {launch("a.ptx", ptx), launch("b.ptx", as_on_windows), launch("a.cubin", cubin)}) {
    ASSERT_EQ(result.status, 0) << result.err;
    const json& launched = result.report.at("launches").at(0);
    EXPECT_EQ(launched.at("estimated_totals"), json::array());
    const json& load = launched.at("accesses").at(0);
    EXPECT_EQ(load.at("sectors"), 32);
    EXPECT_EQ(load.at("file"), "/project/gather.cu");
    EXPECT_EQ(load.at("line"), 2);
    EXPECT_EQ(load.at("inlined_into").at(0).at("line"), 6);
  }

  EXPECT_THAT(launch("a.ptx", ptx, "16").err, HasSubstr("requires --block 32"));
  EXPECT_THAT(launch("cut.ptx", ptx.substr(0, ptx.size() / 2)).err, HasSubstr("cut.ptx: PTX line"));
  EXPECT_THAT(launch("wide.ptx", std::string("\xff\xfe.\0", 4)).err, HasSubstr("UTF-16"));
  const explained cut = launch("cut.cubin", cubin.substr(0, cubin.size() / 2));
  EXPECT_EQ(cut.status, 125);
  EXPECT_THAT(cut.err, HasSubstr("cut.cubin: damaged cubin"));
  const explained bare = launch("bare.cubin", read_file(source_path("tests/tool/fuzz/cubin/no_ptx")));
  EXPECT_EQ(bare.status, 122);
  EXPECT_THAT(bare.err, HasSubstr("Rebuild it with -lineinfo"));
}

TEST_F(LoneKernel, MendsTheLinesOfTritonsPtx) {
  write_file(folder.path() / "k.ptx", R"(.version 8.0
    .target sm_80
    .address_size 64
    .entry k(.param .u64 data) {
      .reg .b32 %r;
      .reg .b64 %rd;
      ld.param.u64 %rd, [data];
      .loc 2 9 4 // standard.py:9:4 @[ standard.py:30:1 @[ own.py:7:3 ] ]
      // begin inline asm
      mov.u32 %r, 0;
      .loc 1 8 3
      ld.global.u32 %r, [%rd];
      // end inline asm
    }
    .file 1 "/project/own.py"
    .file 2 "/site-packages/triton/language/standard.py")");
  const explained result =
      explain({folder.path() / "k.ptx", "--kernel", "k", "--grid", "1", "--block", "1", "--arg", "null"});
  EXPECT_THAT(result.err,
              HasSubstr("source:  /project/own.py:7\n  inside:  /site-packages/triton/language/standard.py:9\n"));
}

TEST_F(LoneKernel, TheUsersTextStaysTextInEachFormat) {
  const fs::path page = folder.path() / "report.html";
  const explained result = pick("256", {"--html", page, "--verbose"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.report.at("launches").at(0).at("totals").at("global_load_sectors"), 2 * (3 + 20));
  EXPECT_EQ(result.report.at("findings").at(0).at("file"), source.string());
  EXPECT_THAT(result.err, HasSubstr("> \\x1b[2J \\xf6\n"));
  EXPECT_THAT(read_file(page), Not(HasSubstr("<img")));

  const std::optional<fs::path> chromium = support::find_on_path("chromium");
  if (!chromium) GTEST_SKIP() << "the page was not drawn: there is no chromium";
  // Clicks the store, and leaves both pictures' sizes in the title.
  write_file(page, read_file(page) + R"(<script>
    const count = what => document.querySelectorAll('#access ' + what).length;
    const sizes = () => `${count('[data-sector]')} sectors ${count('[data-lanes]')} lanes;`;
    document.title = sizes();
    [...document.querySelectorAll('.accesses button')].find(button => button.textContent.includes('store')).click();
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
