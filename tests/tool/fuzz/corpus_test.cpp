// The fuzzers' seeds, and each input that once made one fail.
#include <gtest/gtest.h>

#include "support/command.hpp"
#include "targets.hpp"

namespace warpmem::test {
namespace {

// A seed that is turned away no longer leads a fuzzer past the parser, so it must be accepted whole, and not when cut.
void replay(const std::string& folder, std::string (*target)(std::string_view)) {
  int seeds = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/tool/fuzz/" + folder))) {
    const std::string bytes = read_file(entry.path());
    const std::string refusal = target(bytes);
    if (!entry.path().filename().string().starts_with("seed_")) continue;
    ++seeds;
    EXPECT_EQ(refusal, "") << entry.path();
    EXPECT_NE(target(bytes.substr(0, bytes.size() / 2)), "") << entry.path();
  }
  EXPECT_GT(seeds, 0);
}

TEST(fuzz_corpus, ptx) { replay("ptx", fuzz_ptx); }
TEST(fuzz_corpus, fatbin) { replay("fatbin", fuzz_fatbin); }
TEST(fuzz_corpus, cubin) { replay("cubin", fuzz_cubin); }

}  // namespace
}  // namespace warpmem::test
