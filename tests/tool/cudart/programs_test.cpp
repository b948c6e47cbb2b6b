// Whole programs under `warpmem run`, against what a GPU printed and against what a fault's report must say.
#include <gmock/gmock.h>

#include <cmath>
#include <sstream>

#include "support/command.hpp"

namespace warpmem::test {
namespace {

using testing::HasSubstr;

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream in(text);
  for (std::string part; std::getline(in, part, separator);) parts.push_back(part);
  return parts;
}

// The approximate instructions may be off by a few units in the last place, or near zero by 2^-21.
void expect_close(const std::string& printed, const std::string& recorded) {
  const std::vector<std::string> ours = split(printed.substr(printed.find('~') + 2), ' ');
  const std::vector<std::string> theirs = split(recorded.substr(recorded.find('~') + 2), ' ');
  ASSERT_EQ(ours.size(), theirs.size()) << recorded;
  const double relative = recorded.find("tanh.approx") != std::string::npos ? 0x1p-11 : 0x1p-19;
  const bool has_absolute_error =
      recorded.find("sin.") != std::string::npos || recorded.find("cos.") != std::string::npos;
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const double value = std::stod(ours[i]), expected = std::stod(theirs[i]);
    const double error = has_absolute_error ? 0x1p-21 : std::max(relative * std::abs(expected), 0x1p-148);
    EXPECT_THAT(value, testing::NanSensitiveDoubleNear(expected, std::isfinite(error) ? error : 0))
        << "value " << i << " of " << recorded;
  }
}

class recorded_program : public testing::TestWithParam<std::string> {};

TEST_P(recorded_program, prints_what_the_gpu_printed) {
  if (GetParam().starts_with("generated") && !WARPMEM_HAS_PYTHON) GTEST_SKIP() << "The generator needs Python 3.";
  if (GetParam() == "generated" && !std::string_view(WARPMEM_CUDA_VERSION).starts_with("13.0")) {
    GTEST_SKIP() << "It was recorded with nvcc 13.0, and another may fuse other products.";
  }
  const command_result result = run_tool({"run", program_path(GetParam())});
  EXPECT_EQ(result.status, 0);
  for (const std::string& line : split(result.err, '\n')) EXPECT_THAT(line, HasSubstr(" refused"));
  const std::vector<std::string> printed = split(result.out, '\n');
  // CUDA 12 has other errors for some bad launches.
  const bool differs = GetParam() == "runtime_calls" && std::string_view(WARPMEM_CUDA_VERSION).starts_with("12.");
  const std::vector<std::string> recorded =
      split(read_file(source_path("tests/tool/recorded/" + GetParam() + (differs ? "_cuda12.txt" : ".txt"))), '\n');
  ASSERT_EQ(printed.size(), recorded.size());
  for (std::size_t i = 0; i < printed.size(); ++i) {
    if (recorded[i].find(" ~ ") != std::string::npos) {
      expect_close(printed[i], recorded[i]);
    } else {
      EXPECT_EQ(printed[i], recorded[i]);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(all, recorded_program,
                         testing::Values("algorithms", "argument_checks", "capture_rules", "cooperation",
                                         "cooperation_debug", "fusion", "fusion_off", "generated", "generated_unfused",
                                         "graph_rules", "graph_rules_per_thread", "instructions", "language",
                                         "language_debug", "runtime_calls"),
                         [](const auto& info) { return info.param; });

// "faults.cu:N", for the line that ends in this comment.
std::string line_of(const std::string& comment) {
  const std::vector<std::string> lines = split(read_file(source_path("tests/tool/cudart/faults.cu")), '\n');
  std::size_t index = 0;
  while (!lines.at(index).ends_with("// " + comment)) ++index;
  return "faults.cu:" + std::to_string(index + 1) + "\n";
}

command_result run_fault(const std::string& what) { return run_tool({"run", program_path("faults"), "--", what}); }

TEST(fault_report, names_the_kernel_thread_lines_and_allocation) {
  const command_result result = run_fault("overrun");
  EXPECT_EQ(result.status, 121);
  EXPECT_EQ(result.out, "started\n");
  for (const std::string& part : std::initializer_list<std::string>{
           "warpmem: out-of-bounds read of 4 bytes in global memory\n", "overrun(int const*, int*)",
           "(1, 0, 0) of block (2, 0, 0)", line_of("fetch") + "           called from ", line_of("overrun"),
           "0 bytes past the end of the 404-byte device allocation"}) {
    EXPECT_THAT(result.err, HasSubstr(part));
  }
}

TEST(fault_report, gives_the_users_line_for_each_kind) {
  for (const auto& [what, title] : {std::pair{"assertion", "device assertion failed: threadIdx.x + 1 < limit"},
                                    {"local", "0 bytes past the end of the 20-byte local variable"},
                                    {"deadlock", "barrier deadlock"},
                                    {"free", "free of a pointer that is not a live result"}}) {
    const command_result result = run_fault(what);
    EXPECT_EQ(result.status, 121);
    EXPECT_THAT(result.err, testing::AllOf(HasSubstr(title), HasSubstr(line_of(what))));
  }
}

TEST(fault_report, loses_nothing_that_a_kernel_printed) {
  EXPECT_EQ(run_fault("assertion").out, "started\nbefore the assertion\n");
}

TEST(fault_report, an_endless_kernel_stops_at_the_limit) {
  const command_result result =
      run_tool({"run", program_path("faults"), "--max-instructions", "100000", "--", "endless"});
  EXPECT_EQ(result.status, 121);
  EXPECT_THAT(result.err, testing::AllOf(HasSubstr("limit of 100000 instructions"), HasSubstr(line_of("endless"))));
}

TEST(stand_in, refuses_by_name_only_what_is_reached) {
  EXPECT_EQ(run_fault("nothing").status, 0);
  const command_result instruction = run_fault("cluster"), call = run_fault("call");
  EXPECT_EQ(instruction.status, 122);
  EXPECT_THAT(instruction.err,
              testing::AllOf(HasSubstr("unsupported instruction getctarank"), HasSubstr(line_of("cluster"))));
  EXPECT_EQ(call.status, 122);
  EXPECT_EQ(call.err, "warpmem: unsupported CUDA runtime call cudaIpcGetMemHandle\n");
}

TEST(stand_in, a_device_pointer_crashes_the_host) {
  const command_result result = run_fault("host");
  EXPECT_EQ(result.status, 139);
  EXPECT_THAT(result.err, HasSubstr("device pointer on the host"));
}

TEST(stand_in, says_that_it_is_emulated) {
  EXPECT_EQ(run_fault("identity").out, "started\nwarpmem emulated sm_90, 9.0, 1\n");
  EXPECT_EQ(run_tool({"run", program_path("faults"), "--arch", "sm_75", "--", "identity"}).out,
            "started\nwarpmem emulated sm_75, 7.5, 1\n");
}

}  // namespace
}  // namespace warpmem::test
