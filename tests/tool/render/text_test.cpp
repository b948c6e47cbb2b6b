#include <gtest/gtest.h>

#include "render/report.hpp"
#include "support/printable.hpp"

namespace warpmem {
namespace {

TEST(Printable, KeepsTextAndSpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(support::printable("größe ≤ 𝛑\t{}"), "größe ≤ 𝛑 {}");
  EXPECT_EQ(support::printable("\x1b[2J\r\n\x7f"), "\\x1b[2J\\x0d\\x0a\\x7f");
  EXPECT_EQ(support::printable("\xc2\x9b"), "\\xc2\\x9b");  // the one-character form of ESC [
  EXPECT_EQ(support::printable("\xc0\x9b"), "\\xc0\\x9b");  // an overlong ESC
  EXPECT_EQ(support::printable("gr\xf6\xdf \xe2\x89"),
            "gr\\xf6\\xdf \\xe2\\x89");  // Latin-1, and a character cut short
}

TEST(Printable, KeepsLineEndsOnRequest) {
  EXPECT_EQ(support::printable("a\r\n\x1b", support::line_ends::kept), "a\\x0d\n\\x1b");
}

TEST(ShortNames, DropWhatSaysNothingAndStayDistinct) {
  const std::pair<std::string, std::string> names[] = {
      {"plain", "plain"},
      {"scale(float*, int)", "scale"},
      {"void (anonymous namespace)::tile<float, 32>(float const*)", "tile<float, 32>"},
      {"void cub::CUB_300000_SM_900::detail::reduce::DeviceReduceKernel<cub::policy<int, unsigned int>, int*>(int*)",
       "cub::DeviceReduceKernel<...>"},
      {"void each<main::{lambda(int)#1}, std::pair<long long, long long> >(main::{lambda(int)#1})", "each<...> #1"},
      {"void each<main::{lambda(int)#2}, std::pair<long long, long long> >(main::{lambda(int)#2})", "each<...> #2"}};
  std::vector<std::string> kernels;
  for (const auto& [whole, wanted] : names) kernels.push_back(whole);
  for (const auto& [whole, wanted] : names) EXPECT_EQ(render::shorten(kernels).at(whole), wanted);
}

TEST(RulePage, EachRuleHasCodeBeforeAndAfter) {
  EXPECT_EQ(rules::all().size(), 13);
  for (const rules::rule* each : rules::all()) {
    const std::string page = render::rule_page(*each);
    EXPECT_NE(page.find("// Before"), std::string::npos) << each->name;
    EXPECT_NE(page.find("// After"), std::string::npos) << each->name;
    EXPECT_FALSE(each->triton_fix.empty() || each->numba_fix.empty()) << each->name;
    EXPECT_NE(render::rule_list().find(each->name), std::string::npos);
  }
}

}  // namespace
}  // namespace warpmem
