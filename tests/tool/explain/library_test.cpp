// The library's own traffic. `explain` gives no finding there, so these tests watch it instead.
#include <gmock/gmock.h>

#include <fmt/format.h>

#include "explain/report.hpp"

namespace warpmem::test {
namespace {

using nlohmann::json;

// "global 10/8 shared 4/4 local 0/0": the cost of a launch in each space, and its ideal.
std::string figures_of(const json& launch) {
  std::string text;
  for (const auto& [space, unit] :
       {std::pair<std::string, std::string>{"global", "sectors"}, {"shared", "wavefronts"}, {"local", "sectors"}}) {
    std::uint64_t cost = 0, ideal = 0;
    for (const json& access : launch.at("accesses")) {
      if (access.at("space") != space) continue;
      cost += access.at(unit).get<std::uint64_t>();
      ideal += access.at("ideal_" + unit).get<std::uint64_t>();
    }
    text += fmt::format(" {} {}/{}", space, cost, ideal);
  }
  return text;
}

void expect_coalesced(const json& launches, const std::vector<std::string>& calls) {
  for (std::size_t i = 0; i < calls.size(); ++i) {
    // Each warp finds its share of ragged rows by reading some of their 4-byte offsets, at a cost that hardly grows.
    const json& launch = launches[i];
    const bool is_ragged = calls[i].starts_with("ragged");
    double moved = 0, searched = 0;
    for (const json& access : launch.at("accesses")) {
      const bool is_search = is_ragged && access.at("operation") == "load" && access.at("width") == 4;
      if (access.at("space") == "global") (is_search ? searched : moved) += access.at("sectors").get<double>();
    }
    const double least = std::stod(split(calls[i], ' ').at(1));
    const double warps = launch.at("grid")[0].get<double>() * launch.at("block")[0].get<double>() / 32;
    EXPECT_GE(moved + searched, 0.99 * least) << calls[i];
    EXPECT_LE(searched, 500 * warps) << calls[i];
    // A shifted copy reads each word twice, the second time from the cache.
    EXPECT_LE(moved, (calls[i].starts_with("copy-shifted") ? 1.6 : is_ragged ? 1.25 : 1.1) * least) << calls[i];
  }
}

// When the library changes on purpose: WARPMEM_REGENERATE=1 build/bin/explain_test --gtest_filter='Sm/Library.*'
void expect_pinned(const json& launches, const std::vector<std::string>& calls, const std::string& architecture) {
  if (!std::string_view(WARPMEM_CUDA_VERSION).starts_with("13.0"))
    GTEST_SKIP() << "the figures are of CUDA 13.0's code";
  std::string figures;
  for (std::size_t i = 0; i < calls.size(); ++i)
    figures += split(calls[i], ' ')[0] + ":" + figures_of(launches[i]) + "\n";
  const std::filesystem::path pinned = source_path("tests/tool/explain/library/sm_" + architecture + ".txt");
  if (std::getenv("WARPMEM_REGENERATE") != nullptr) write_file(pinned, figures);
  EXPECT_EQ(figures, read_file(pinned));
}

using Library = testing::TestWithParam<std::string>;
TEST_P(Library, CoalescesAndKeepsItsFigures) {
  const explained result =
      explain({program_path("explain_library"), "--arch", "sm_" + GetParam(), "--fail-on", "note"});
  ASSERT_EQ(result.status, 0) << result.err;
  const json& launches = result.report.at("launches");
  const std::vector<std::string> calls = split(result.out, '\n');
  ASSERT_EQ(launches.size(), calls.size());
  EXPECT_EQ(launches[0].at("target"), "sm_" + GetParam());
  expect_coalesced(launches, calls);
  expect_pinned(launches, calls, GetParam());
}
INSTANTIATE_TEST_SUITE_P(Sm, Library, testing::Values("75", "80", "90"), parameter_name);

// The headers here stand for warpmem's by their folder, so the test does not depend on the library being wasteful.
TEST(Findings, AreForTheUsersOwnAccesses) {
  const support::temporary_folder folder;
  write_file(folder.path() / "include/warpmem/wasteful.cuh", R"(
    template <class Step>
    __device__ int apart(const int* in, Step step) { return step(__ldg(in + 16 * threadIdx.x)); })");
  write_file(folder.path() / "k.cu", R"(#include "include/warpmem/wasteful.cuh"
    __global__ void k(const int* in, int* out) {
      out[threadIdx.x] = apart(in, [=](int x) {
        return x + in[16 * threadIdx.x + 1];
      });
    })");
  const explained result = explain(
      {folder.path() / "k.cu", "--kernel", "k", "--grid", "1", "--block", "256", "--arg", "zeros:4096", "zeros:256"});
  ASSERT_EQ(result.report.at("findings").size(), 1) << result.err;
  EXPECT_EQ(result.report["findings"][0].at("line"), 4);
  const json& accesses = result.report.at("launches").at(0).at("accesses");
  const auto inside =
      std::find_if(accesses.begin(), accesses.end(), [](const json& each) { return each.at("in_warpmem") == true; });
  ASSERT_NE(inside, accesses.end());
  EXPECT_EQ(inside->at("line"), 3);
  EXPECT_EQ(inside->at("sectors"), 256);
}

}  // namespace
}  // namespace warpmem::test
