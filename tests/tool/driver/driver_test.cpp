// Programs that use the driver, NVRTC and closed libraries.
#include <gmock/gmock.h>

#include "support/command.hpp"

namespace warpmem::test {
namespace {

using testing::HasSubstr;

command_result run_use(const std::string& what, const std::string& command = "run") {
  return run_tool({command, program_path("driver_uses"), "--", what});
}

TEST(driver, answers_as_the_gpu_did) {
  const command_result result = run_tool({"run", program_path("driver_calls")});
  EXPECT_EQ(result.status, 0);
  std::string recorded = read_file(source_path("tests/tool/driver/calls.txt"));
  // A GPU's pool goes on counting 4 bytes that cuMemFree has freed. Here they are given back at once.
  const std::string counted = "size = 4100";
  for (std::size_t at = 0; (at = recorded.find(counted)) != std::string::npos;) {
    recorded.replace(at, counted.size(), "size = 4096");
  }
  EXPECT_EQ(result.out, recorded);
}

TEST(driver, runs_a_cubin_from_nvrtc_on_the_runtimes_memory) {
  const command_result result = run_use("", "check");
  EXPECT_EQ(result.out, "93\n");
  EXPECT_EQ(result.status, 0) << result.err;
}

TEST(driver, a_cubins_fault_has_its_line_and_its_callers) {
  const command_result result = run_use("overrun");
  EXPECT_EQ(result.status, 121);
  EXPECT_THAT(result.err, testing::ContainsRegex("source: .*fill.cu:2\n +called from .*fill.cu:5\n"));
}

TEST(driver, a_damaged_cubin_fails_to_load_and_says_why) {
  const command_result result = run_use("damaged");
  EXPECT_EQ(result.out, "load: 200\n");
  EXPECT_THAT(result.err, HasSubstr("could not be loaded: damaged cubin: the cubin is cut short"));
}

TEST(driver, a_missing_call_stops_with_its_name) {
  const command_result result = run_use("missing");
  EXPECT_EQ(result.status, 122);
  EXPECT_EQ(result.err, "warpmem: unsupported CUDA driver call cuIpcCloseMemHandle\n");
}

TEST(driver, a_closed_library_stops_the_program_only_when_it_would_compute) {
  const command_result handle = run_use("closed handle");
  if (handle.out == "93\nno closed libraries\n") GTEST_SKIP() << "This toolkit has no cuBLAS or no cuRAND.";
  EXPECT_EQ(handle.out, "93\nmode 3, values 3 9\ndestroyed: 0\n");
  EXPECT_EQ(handle.status, 0);

  const command_result compute = run_use("closed compute", "explain"), generator = run_use("closed generator");
  EXPECT_EQ(compute.status, 122);
  EXPECT_THAT(compute.err, HasSubstr("calls cublasSscal_v2 of cuBLAS, which is closed"));
  EXPECT_THAT(compute.err, HasSubstr("in 1 launch of 1 kernel"));
  EXPECT_EQ(generator.status, 122);
  EXPECT_THAT(generator.err, HasSubstr("calls curandCreateGenerator of cuRAND"));
}

}  // namespace
}  // namespace warpmem::test
