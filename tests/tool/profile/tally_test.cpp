#include <gtest/gtest.h>

#include <random>
#include <set>

#include "profile/kernel_plan.hpp"
#include "profile/regrouper.hpp"

namespace warpmem::profile {
namespace {

using lane_addresses = std::array<std::uint64_t, model::warp_size>;

TEST(Tally, RememberedShapesCountLikeFreshOnes) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  tally counted({}, memory_space::global, operation::load, 4);
  std::uint64_t expected = 0;
  std::set<std::uint64_t> sectors;
  model::request request{1, 4};
  for (int round = 0; round < 20000; ++round) {
    const std::uint64_t shift = random() % 3 == 0 ? 4 * (random() % 9) : 32 * (random() % 5000);
    for (std::uint64_t& address : request.addresses) address += shift;
    if (random() % 5 == 0) request.addresses[random() % 32] -= 4 * (random() % 100) - (1 << 20);
    if (random() % 7 == 0) request.active = random() % 2 == 0 ? ~0U : random() | 1U << random() % 32;
    counted.count({}, request.active, request.addresses.data());
    expected += model::global_sectors(request).actual;
    model::for_each_lane(request.active, [&](unsigned lane) { sectors.insert(request.addresses[lane] / 32); });
  }
  const observations seen = counted.finish();
  EXPECT_EQ(seen.traffic.requests, 20000);
  EXPECT_EQ(seen.traffic.cost, expected);
  EXPECT_EQ(seen.sectors.size(), sectors.size());
}

TEST(Tally, AWidenedLoadStandsForFourRoundsOfALoop) {
  model::rewrite widened;
  widened.kind = model::rewrite::form::widened;
  widened.pieces = {{0, 16}};
  tally counted(widened, memory_space::shared, operation::load, 4);
  lane_addresses addresses;
  for (std::uint64_t round = 0; round < 12; ++round) {
    addresses.fill(4 * round);
    counted.count({}, ~0U, addresses.data());
  }
  EXPECT_EQ(counted.finish().traffic.requests, 3);
}

counts loop_with(const std::vector<unsigned>& rounds_of_lane) {
  tally counted({}, memory_space::global, operation::load, 4);
  regrouper loop;
  const lane_addresses addresses{};
  for (unsigned round = 0; round < 100; ++round) {
    model::lane_mask active = 0;
    for (unsigned lane = 0; lane < rounds_of_lane.size(); ++lane) active |= (round < rounds_of_lane[lane]) << lane;
    if (active == 0) break;
    loop.start_round(active);
    loop.count(counted, {}, active, addresses.data());
  }
  loop.finish();
  return counted.finish().traffic;
}

TEST(Regrouper, LanesMeetInStepsOfFourTwoAndOne) {
  EXPECT_EQ(loop_with({7, 7}).requests, 7);
  EXPECT_EQ(loop_with({5, 2}).requests, 4 + 2 + 1);
  EXPECT_EQ(loop_with({8, 1, 5}).requests, 8 + 1);
  EXPECT_EQ(loop_with({1, 2}).requests, 2 + 1);
  EXPECT_EQ(loop_with({3, 7, 11, 2}).lanes, 3 + 7 + 11 + 2);
}

TEST(Resources, IncludeCalledFunctions) {
  const resources found = parse_resources(
      "ptxas info    : Function properties for k\n    16 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\n"
      "ptxas info    : Used 28 registers, used 0 barriers\nptxas info    : Function properties for f\n"
      "    48 bytes stack frame, 44 bytes spill stores, 40 bytes spill loads\n");
  EXPECT_EQ(std::tuple(found.registers, found.stack_frame, found.spill_stores, found.spill_loads),
            std::tuple(28, 64, 44, 40));
}

}  // namespace
}  // namespace warpmem::profile
