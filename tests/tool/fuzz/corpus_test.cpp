// The fuzzers' seeds, and each input that once made one fail.
#include <gtest/gtest.h>

#include "support/command.hpp"
#include "targets.hpp"

namespace warpmem::test {
namespace {

void replay(const std::string& folder, void (*target)(std::string_view)) {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(source_path("tests/tool/fuzz/" + folder))) {
    const std::string bytes = read_file(entry.path());
    EXPECT_NO_THROW(target(bytes)) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(fuzz_corpus, ptx) { replay("ptx", fuzz_ptx); }
TEST(fuzz_corpus, fatbin) { replay("fatbin", fuzz_fatbin); }

}  // namespace
}  // namespace warpmem::test
