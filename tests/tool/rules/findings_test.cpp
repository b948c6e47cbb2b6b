// Rules meet real kernels in explain/findings_test.cpp. These tests cover the choice among findings.
#include "rules/findings.hpp"

#include <gtest/gtest.h>

#include "support/command.hpp"

namespace warpmem::rules {
namespace {

profile::access conflict(std::uint32_t line, std::uint64_t requests, std::uint64_t ways) {
  profile::access access;
  access.at = {"no such file.cu", line};
  access.space = profile::memory_space::shared;
  access.width = 4;
  access.traffic = {requests, 32 * requests, ways * requests, requests};
  return access;
}

profile::launch launch_of(std::vector<profile::access> accesses) {
  profile::launch launch;
  launch.distinct_sectors = 1 << 20;
  launch.accesses = std::move(accesses);
  return launch;
}

std::vector<finding> check(const std::vector<profile::launch>& launches, source_files& sources) {
  checker all(sources);
  for (const profile::launch& each : launches) all.add(each);
  return all.findings();
}

TEST(Findings, AreNotGivenInsideWarpmem) {
  std::vector launches = {launch_of({conflict(1, 400, 32)})};
  source_files sources;
  EXPECT_EQ(check(launches, sources).size(), 1);
  launches[0].accesses[0].is_in_warpmem = true;
  EXPECT_EQ(check(launches, sources).size(), 0);
}

TEST(Findings, OneForALineFromItsWorstLaunchAndWarningsFirst) {
  const std::vector launches = {launch_of({conflict(1, 400, 2), conflict(2, 2, 16), conflict(3, 1, 32)}),
                                launch_of({conflict(2, 5, 16), conflict(2, 100, 2), conflict(4, 100, 1)})};
  source_files sources;
  const std::vector<finding> findings = check(launches, sources);
  ASSERT_EQ(findings.size(), 3);
  EXPECT_EQ(findings[0].position, 1);
  EXPECT_EQ(findings[0].access, findings[0].launch->accesses.data());
  EXPECT_EQ(findings[1].access->at.line, 3);
  EXPECT_EQ(findings[2].access->at.line, 1);
  EXPECT_EQ(findings[1].said.level, severity::warning);
  EXPECT_EQ(findings[2].said.level, severity::note);
}

TEST(Findings, ANegligibleShareIsANote) {
  const std::vector launches = {launch_of({conflict(1, 1000, 1), conflict(2, 1, 32)})};
  source_files sources;
  EXPECT_EQ(check(launches, sources).at(0).said.level, severity::note);
}

TEST(Findings, AllowNamesWholeRulesInAComment) {
  EXPECT_TRUE(allows("x = t[i];  // warpmem: allow(bank-conflict)", "bank-conflict"));
  EXPECT_TRUE(allows("/* rare. warpmem:allow( local-memory ,\tbank-conflict ) */", "bank-conflict"));
  EXPECT_FALSE(allows("// warpmem: allow(local-memory) but no bank-conflict", "bank-conflict"));
  EXPECT_FALSE(allows("// warpmem: allow(bank-conflicts)", "bank-conflict"));
  EXPECT_FALSE(allows("puts(\"warpmem: allow(bank-conflict)\");", "bank-conflict"));
}

TEST(Findings, LinesEndWhereTheCompilersDo) {
  const support::temporary_folder folder;
  test::write_file(folder.path() / "a.cu", "\357\273\277a\r\n\nb\rc\r\r\nd");
  source_files sources;
  EXPECT_EQ(sources.lines(folder.path() / "a.cu"), (std::vector<std::string>{"a", "", "b", "c", "", "d"}));
}

TEST(Findings, OnlyRegularFilesAreRead) {
  source_files sources;
  EXPECT_TRUE(sources.lines("/dev/zero").empty());
  EXPECT_TRUE(sources.lines("/").empty());
  EXPECT_TRUE(sources.line(__FILE__, 1).starts_with("// Rules meet"));
  EXPECT_EQ(sources.line(__FILE__, 0), "");
}

}  // namespace
}  // namespace warpmem::rules
