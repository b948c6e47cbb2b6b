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

TEST(RulePage, EachRuleHasCodeBeforeAndAfter) {
  EXPECT_EQ(rules::all().size(), 9);
  for (const rules::rule* each : rules::all()) {
    const std::string page = render::rule_page(*each);
    EXPECT_NE(page.find("// Before"), std::string::npos) << each->name;
    EXPECT_NE(page.find("// After"), std::string::npos) << each->name;
    EXPECT_NE(render::rule_list().find(each->name), std::string::npos);
  }
}

}  // namespace
}  // namespace warpmem
