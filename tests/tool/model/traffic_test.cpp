// The counts recorded on a GPU are checked in explain/accuracy_test.cpp. These tests cover what no counter gives.
#include "model/traffic.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "model/spacing.hpp"

namespace warpmem::model {
namespace {

using form = spacing::form;

template <class Address>
request lanes(std::uint32_t width, Address address, lane_mask active = ~lane_mask{0}) {
  request result{active, width};
  for (unsigned lane = 0; lane < warp_size; ++lane) result.addresses[lane] = 4096 + address(lane);
  return result;
}

request strided(std::uint32_t width, std::uint64_t stride, lane_mask active = ~lane_mask{0}) {
  return lanes(width, [=](unsigned lane) { return lane * stride; }, active);
}

TEST(Traffic, IdealSectorsHoldTheDistinctBytes) {
  EXPECT_EQ(global_sectors(strided(4, 4)), (cost{4, 4}));
  EXPECT_EQ(global_sectors(strided(4, 12)), (cost{12, 4}));
  EXPECT_EQ(global_sectors(strided(1, 64)), (cost{32, 1}));
  EXPECT_EQ(global_sectors(strided(16, 0)), (cost{1, 1}));
  EXPECT_EQ(global_sectors(strided(4, 128, 0x1ff)), (cost{9, 2}));
  EXPECT_EQ(global_sectors(lanes(4, [](unsigned lane) { return lane / 16 * 1000; })), (cost{2, 1}));
}

TEST(Traffic, IdealWavefrontsHaveNoConflict) {
  EXPECT_EQ(shared_load_wavefronts(strided(4, 128)), (cost{32, 1}));
  EXPECT_EQ(shared_load_wavefronts(strided(4, 132)), (cost{1, 1}));
  EXPECT_EQ(shared_load_wavefronts(strided(8, 8)), (cost{2, 2}));
  EXPECT_EQ(shared_store_wavefronts(strided(16, 32)), (cost{8, 4}));
}

TEST(Traffic, ConstantAddressesIgnoreInactiveLanes) {
  EXPECT_EQ(constant_addresses(strided(4, 0)), (cost{1, 1}));
  EXPECT_EQ(constant_addresses(strided(4, 4, 0x80000101)), (cost{3, 1}));
}

TEST(Traffic, DistinctAgreesWithASet) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (unsigned round = 0; round < 5000; ++round) {
    const request access = lanes(1, [&](unsigned) { return random() % (2U << round % 20); }, random() | 1);
    std::set<std::uint64_t> expected;
    for_each_lane(access.active, [&](unsigned lane) { expected.insert(access.addresses[lane] >> round % 6); });
    const lane_values found = distinct(access, access.active, round % 6);
    ASSERT_EQ(found.count, expected.size());
    ASSERT_EQ(std::set(found.values.begin(), found.values.begin() + found.count), expected);
  }
}

TEST(Spacing, FindsTheStrideThroughGapsAndRows) {
  EXPECT_EQ(spacing_of(strided(4, 28)), (spacing{form::regular, 28}));
  EXPECT_EQ(spacing_of(strided(4, 28, 0x95a3c619)), (spacing{form::regular, 28}));
  EXPECT_EQ(spacing_of(lanes(4, [](unsigned lane) { return 124 - 4 * lane; })), (spacing{form::regular, -4}));
  EXPECT_EQ(spacing_of(lanes(4, [](unsigned lane) { return lane / 8 * 4000 + lane % 8 * 4; })),
            (spacing{form::regular, 4}));
  EXPECT_EQ(spacing_of(lanes(4, [](unsigned lane) { return lane / 4 * 64; })), (spacing{form::regular, 64}));
  EXPECT_EQ(spacing_of(strided(4, 0)).kind, form::same);
  EXPECT_EQ(spacing_of(strided(4, 64, 0x11)).kind, form::unknown);
  EXPECT_EQ(spacing_of(lanes(4, [](unsigned lane) { return lane * lane * 4; })).kind, form::irregular);
}

TEST(Spacing, OnlyAShiftStraddles) {
  const auto check = [](const request& access) { return straddles(access, spacing_of(access)); };
  EXPECT_TRUE(check(lanes(4, [](unsigned lane) { return 4 * lane + 12; })));
  EXPECT_FALSE(check(lanes(4, [](unsigned lane) { return 4 * lane + 32; })));
  EXPECT_FALSE(check(strided(4, 4, 0x0ffffff0)));
  EXPECT_FALSE(check(lanes(4, [](unsigned lane) { return 8 * lane + 12; })));
}

}  // namespace
}  // namespace warpmem::model
