// The caches and the time, on cases whose answer can be worked out by hand.
#include <gtest/gtest.h>

#include "model/hierarchy.hpp"
#include "model/time.hpp"

namespace warpmem::model {
namespace {

constexpr std::uint64_t mib = 1 << 20, lines_a_mib = mib / 128;
constexpr std::uint32_t l1_bytes = 200 << 10, whole_line = UINT32_MAX;

const card& h100() { return *find_card("h100"); }

class Caches : public testing::Test {
 protected:
  Caches() { caches.begin_launch(l1_bytes, 3); }

  // Each line from another multiprocessor and side, as a grid of small blocks would.
  cache_account sweep(std::uint64_t first, std::uint64_t lines, line_use use, std::uint32_t words = whole_line,
                      priority rank = priority::normal) {
    cache_account account;
    for (std::uint64_t line = first; line < first + lines; ++line) {
      const origin from{static_cast<unsigned>(mix(++now) % 132), static_cast<unsigned>(mix(now) >> 20) % 2};
      if (is_sampled(line, caches.level()))
        caches.serve(line_request{line, 0, words, 0, use, rank, false, false}, from, now, account);
    }
    return account;
  }
  double mib_read(std::uint64_t first_mib, std::uint64_t mibs, priority rank = priority::normal) {
    return sweep(first_mib * lines_a_mib, mibs * lines_a_mib, line_use::load_past_l1, whole_line, rank)
               .asked.dram_read_bytes /
           mib;
  }

  hierarchy caches{h100()};
  std::uint64_t now = 0;
};

TEST_F(Caches, DramGivesBurstsAndL2GivesSectors) {
  const demand first = sweep(77, 1001, line_use::load, 0x100).asked;
  EXPECT_EQ(first.l2_read_sectors, 1001);
  EXPECT_EQ(first.dram_read_bytes, 1001 * 64);
  EXPECT_EQ(sweep(77, 1001, line_use::load, 0xff).asked.dram_read_bytes, 0);
  EXPECT_EQ(sweep(77, 1001, line_use::load, 0xff0000).asked.dram_read_bytes, 1001 * 64);
}

TEST_F(Caches, L1ServesOnlyItsOwnMultiprocessorAndOnlyWithinALaunch) {
  const auto sectors_from_l2 = [&](unsigned multiprocessor) {
    cache_account account;
    caches.serve(line_request{5, 0, whole_line, 0, line_use::load, priority::normal, false, false}, {multiprocessor, 0},
                 ++now, account);
    return account.asked.l2_read_sectors;
  };
  EXPECT_EQ(sectors_from_l2(0), 4);
  EXPECT_EQ(sectors_from_l2(0), 0);
  EXPECT_EQ(sectors_from_l2(1), 4);
  caches.begin_launch(l1_bytes, 3);
  EXPECT_EQ(sectors_from_l2(0), 4);
}

TEST_F(Caches, APartlyWrittenSectorIsReadUnlessAnotherStoreCompletesIt) {
  const demand part = sweep(0, 333, line_use::store, 0x0f).owed;
  EXPECT_EQ(part.dram_write_bytes, 333 * 32);
  EXPECT_EQ(part.dram_read_bytes, 333 * 32);
  const demand rest = sweep(0, 333, line_use::store, 0xf0).owed;
  EXPECT_EQ(rest.dram_write_bytes, 0);
  EXPECT_EQ(rest.dram_read_bytes, -333 * 32);
  EXPECT_EQ(caches.take_write_backs().dram_write_bytes, 0);
}

// An H100 wrote 72 of 96 MiB back within the launch.
TEST_F(Caches, WrittenLinesLeaveLate) {
  sweep(0, 96 * lines_a_mib, line_use::store);
  EXPECT_NEAR(caches.take_write_backs().dram_write_bytes / mib, 72, 3);
}

TEST_F(Caches, WhatBothSidesReadFitsInHalfOfL2) {
  EXPECT_NEAR(mib_read(0, 20), 20, 0.01);
  EXPECT_NEAR(mib_read(0, 20) + mib_read(0, 20), 0, 0.01);
  mib_read(100, 48);
  EXPECT_NEAR(mib_read(100, 48), 48, 0.5);
}

TEST_F(Caches, PersistingLinesOutlastAStreamUpToTheSetAside) {
  mib_read(0, 8, priority::last);
  mib_read(100, 100);
  EXPECT_NEAR(mib_read(0, 8), 0, 0.01);
  caches.demote_persisting();
  mib_read(100, 100);
  EXPECT_NEAR(mib_read(0, 8), 8, 0.01);
  // Three ways are 9.4 MiB.
  mib_read(300, 20, priority::last);
  mib_read(100, 100);
  EXPECT_NEAR(mib_read(300, 20), 20 - 9.4, 0.5);
}

TEST_F(Caches, AStreamThatIsEvictedFirstLeavesOtherDataAlone) {
  mib_read(0, 16);
  mib_read(100, 100, priority::first);
  EXPECT_NEAR(mib_read(0, 16), 0, 0.01);
}

TEST_F(Caches, ACopyLeavesItsEnd) {
  caches.transfer(0, 1000 * mib, true);
  EXPECT_NEAR(mib_read(990, 10), 0, 0.01);
  EXPECT_NEAR(mib_read(0, 10), 10, 0.01);
}

TEST(Time, NamesTheLimitAndIsNearItsBound) {
  const layout full{1e5, 8, 8};
  const auto expect = [&](const demand& asked, const layout& spread, limit bound, double least) {
    const prediction made = predict(asked, spread, h100());
    EXPECT_STREQ(name_of(made.bound_by), name_of(bound));
    EXPECT_GE(made.nanoseconds, least) << name_of(bound);
    EXPECT_LE(made.nanoseconds, 1.1 * least) << name_of(bound);
  };
  expect({.dram_read_bytes = 1e10}, full, limit::dram, 1e10 / h100().dram_read_bytes);
  expect({.l2_read_lines = 1e8, .l2_read_sectors = 1e8}, full, limit::l2, 1e8 / h100().l2_scattered_reads);
  expect({.l1_cycles = 132e6}, full, limit::l1, 1e6 / h100().gigahertz);
  expect({.l1_cycles = 1e6}, {1, 8, 8}, limit::l1, 1e6 / h100().gigahertz);
  expect({.hot_atomic_time = 1e6}, full, limit::atomics, 1e6);
  expect({}, {1e6, 1, 32}, limit::blocks, 1e6 / h100().blocks);
  expect({.trip_time = 1e6}, {1, 1, 32}, limit::latency, 1e6);
}

}  // namespace
}  // namespace warpmem::model
