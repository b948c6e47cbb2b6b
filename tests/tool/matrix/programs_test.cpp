// Whole programs, against what an H100 printed and against what `check` must say of their mistakes.
#include <gmock/gmock.h>

#include <sstream>

#include "support/command.hpp"

namespace warpmem::test {
namespace {

using testing::AllOf, testing::HasSubstr;

std::vector<std::string> lines_in(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

class matrix_program : public testing::TestWithParam<std::string> {};

// None has a hazard, and the checks must change no result.
TEST_P(matrix_program, prints_what_the_gpu_printed) {
  std::vector<std::string> recorded =
      lines_in(read_file(source_path("tests/tool/matrix/recorded/" + GetParam() + ".txt")));
  // The last three forms of 8-bit floats need nvcc 12.8.
  if (std::string_view(WARPMEM_CUDA_VERSION) < "12.8") {
    std::erase_if(recorded, [](const std::string& line) {
      return line.starts_with("mma") && line.find(".e") != std::string::npos &&
             line.find("m16n8k32.row.col.f32") == std::string::npos;
    });
  }
  for (const char* command : {"run", "check"}) {
    const command_result result = run_tool({command, program_path(GetParam())});
    EXPECT_EQ(result.status, 0) << result.err;
    const std::vector<std::string> printed = lines_in(result.out);
    ASSERT_EQ(printed.size(), recorded.size()) << command;
    for (std::size_t i = 0; i < printed.size(); ++i) EXPECT_EQ(printed[i], recorded[i]) << command;
  }
}

INSTANTIATE_TEST_SUITE_P(all, matrix_program,
                         testing::Values("fragments", "pipelines", "products", "tensor_copies", "tensor_maps",
                                         "warpgroups"),
                         [](const auto& info) { return info.param; });

// "pipelines.cu:N", for the line whose comment names the mistake.
std::string line_of_mistake(const std::string& name) {
  const std::vector<std::string> lines = lines_in(read_file(source_path("tests/tool/matrix/programs/pipelines.cu")));
  std::size_t index = 0;
  while (lines.at(index).find(name, lines[index].find("// ")) == std::string::npos) ++index;
  return "pipelines.cu:" + std::to_string(index + 1) + "\n";
}

TEST(matrix_mistakes, are_each_reported_at_their_line) {
  for (const auto& [name, title, action] : {
           std::tuple{"unloaded_stage", "an asynchronous copy is still writing", "wgmma.mma_async"},
           {"early_release", "[race]", "read by wgmma"},
           {"early_use", "[race]", "an accumulator's register"},
           {"unfenced_store", "[proxy-fence]", "read by a bulk copy"},
           {"unfenced_tile", "[proxy-fence]", "read by wgmma"},
           {"unshared_tile", "[race]", "read by wgmma"},
           {"overwritten_tile", "wgmma", "wgmma.wait_group"},
           {"unwritten_row", "[uninitialised]", "read by wgmma"},
           {"unshared_rows", "[race]", "read of 16 bytes"},
           {"unwritten_column", "[uninitialised]", "use in a result that is stored"},
           {"unwritten_padding", "[uninitialised]", "use in a result that is stored"},
           {"misaligned_fragment", "misaligned read of 16 bytes", "wmma.load.a"},
           {"unwritten_total", "[uninitialised]", "use in a reduction"},
       }) {
    const command_result result = run_tool({"check", program_path("pipelines"), "--", name});
    EXPECT_EQ(result.status, 121) << name;
    EXPECT_THAT(result.err, AllOf(HasSubstr(title), HasSubstr(action), HasSubstr(line_of_mistake(name)))) << name;
  }
}

}  // namespace
}  // namespace warpmem::test
