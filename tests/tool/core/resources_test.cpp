// A launch that fails on a GPU for its registers, its shared memory or its PTX fails here too.
#include <gmock/gmock.h>

#include "support/command.hpp"

namespace warpmem::test {
namespace {

using testing::HasSubstr;

// An nvcc with no ptxas beside it.
support::environment without_ptxas(const support::temporary_folder& folder) {
  write_file(folder.path() / "nvcc", "");
  permissions(folder.path() / "nvcc", std::filesystem::perms::owner_all);
  return {{"PATH", folder.path()}};
}

void expect_as_on_the_gpu(const command_result& result) {
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.out, HasSubstr("most registers: 1024 threads cudaErrorLaunchOutOfResources\n"));
  EXPECT_THAT(result.out, HasSubstr("1024 threads, 128 static, 49024 dynamic"));
  EXPECT_THAT(result.err, HasSubstr("Use a smaller block, or __launch_bounds__(1024)"));
  EXPECT_THAT(result.err, HasSubstr("49100 bytes of dynamic shared memory, and may have 49024 beside its 128 static"));
  if (!std::string_view(WARPMEM_CUDA_VERSION).starts_with("13.0")) GTEST_SKIP() << "the record is of CUDA 13.0's code";
  EXPECT_EQ(result.out, read_file(source_path("tests/tool/core/resources.txt")));
}

TEST(Resources, ComeFromTheProgramsOwnMachineCode) {
  const support::temporary_folder folder;
  expect_as_on_the_gpu(run_tool({"run", program_path("resources")}, without_ptxas(folder)));
}

TEST(Resources, ComeFromPtxasOtherwise) { expect_as_on_the_gpu(run_tool({"run", program_path("resources_ptx")})); }

TEST(Resources, AreSaidToBeUnknownWithNeither) {
  const support::temporary_folder folder;
  const command_result result = run_tool({"run", program_path("resources_ptx")}, without_ptxas(folder));
  EXPECT_THAT(result.err, HasSubstr("registers are unknown, so they limit no launch: ptxas was not found"));
  EXPECT_THAT(result.out, testing::StartsWith("padded, at first: cudaErrorInvalidValue\n"));
}

TEST(Resources, PtxNewerThanTheDeviceIsRefused) {
  const command_result result = run_tool({"run", program_path("resources"), "--arch", "sm_89"});
  EXPECT_THAT(result.out, testing::StartsWith("padded, at first: cudaErrorNoKernelImageForDevice\n"));
  EXPECT_THAT(result.err,
              HasSubstr("its PTX is for sm_90, which is newer than the device. Rebuild it with -arch=sm_89"));
  EXPECT_THAT(result.err, testing::EndsWith("no kernel was launched. Every launch was refused.\n"));
}

TEST(Resources, FollowTheBuildsRegisterLimitAndTheDevice) {
  const support::temporary_folder folder;
  const std::string program = folder.path() / "limited";
  ASSERT_EQ(run_command({WARPMEM_NVCC, "-cudart=shared", "-arch=compute_80", "-maxrregcount=64",
                         source_path("tests/tool/core/resources.cu"), "-o", program})
                .status,
            0);
  const command_result result = run_tool({"run", program, "--arch", "sm_87"});
  EXPECT_THAT(result.out, HasSubstr("most registers: 1024 threads cudaSuccess\n  64 registers"));
  // 164 KiB, less the kilobyte that is reserved and the 128 static bytes.
  EXPECT_THAT(result.err, HasSubstr("raises that to 166784 at most"));
}

}  // namespace
}  // namespace warpmem::test
