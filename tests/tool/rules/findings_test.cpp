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
  access.array.address = std::uint64_t{line} << 10;
  access.asked.l1_cycles = static_cast<double>(ways * requests);
  return access;
}

profile::launch launch_of(std::vector<profile::access> accesses) {
  profile::launch launch;
  launch.timing.card = "h100";
  launch.timing.spread = {1, 8, 8};
  launch.block = {256, 1, 1};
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

TEST(Findings, OneForALineFromItsWorstLaunchAndTheCostliestFirst) {
  const std::vector launches = {
      launch_of({conflict(1, 40000, 2), conflict(2, 200, 16), conflict(3, 1, 32), conflict(4, 80000, 1)}),
      launch_of({conflict(2, 5000, 16), conflict(2, 100, 2), conflict(4, 100, 1)})};
  source_files sources;
  const std::vector<finding> findings = check(launches, sources);
  ASSERT_EQ(findings.size(), 3);
  EXPECT_EQ(findings[0].position, 1);
  EXPECT_EQ(findings[0].access, findings[0].launch->accesses.data());
  EXPECT_EQ(findings[0].level, severity::warning);
  EXPECT_NEAR(findings[0].full_gpu_speedup, 80300.0 / 5200, 0.1);
  EXPECT_EQ(findings[1].at.line, 1);
  EXPECT_EQ(findings[1].level, severity::note);
  EXPECT_EQ(findings[2].at.line, 3);
}

TEST(Findings, OneForAllTheLinesThatUseOneArray) {
  std::vector launches = {launch_of({conflict(1, 1000, 2), conflict(2, 1000, 8), conflict(3, 1000, 4)})};
  for (profile::access& each : launches[0].accesses) each.array.address = 0;
  source_files sources;
  const std::vector<finding> findings = check(launches, sources);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].at.line, 2);
  EXPECT_EQ(findings[0].also_at, (std::vector<profile::location>{{"no such file.cu", 1}, {"no such file.cu", 3}}));
}

TEST(Findings, CausesThatHideEachOtherAreWarnings) {
  source_files sources;
  const std::vector<finding> findings =
      check({launch_of({conflict(1, 1000, 32), conflict(2, 1000, 32), conflict(3, 1000, 32), conflict(4, 1000, 32)})},
            sources);
  ASSERT_EQ(findings.size(), 4);
  for (const finding& each : findings) EXPECT_TRUE(each.level == severity::warning && each.is_hidden);
}

TEST(Findings, AStrayRequestInATinyKernelIsANote) {
  std::vector launches = {launch_of({conflict(1, 1, 32)})};
  launches[0].accesses[0].asked.l1_cycles = 3200;
  source_files sources;
  EXPECT_EQ(check(launches, sources).at(0).level, severity::warning);
  launches.push_back(launch_of({conflict(2, 1000000, 1)}));
  launches[1].kernel = "large";
  EXPECT_EQ(check(launches, sources).at(0).level, severity::note);
}

TEST(Findings, AllowNamesWholeRulesInAComment) {
  EXPECT_TRUE(allows("x = t[i];  // warpmem: allow(bank-conflict)", "bank-conflict"));
  EXPECT_TRUE(allows("/* rare. warpmem:allow( local-memory ,\tbank-conflict ) */", "bank-conflict"));
  EXPECT_TRUE(allows("x = tl.load(p)  # warpmem: allow(bank-conflict)", "bank-conflict"));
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
