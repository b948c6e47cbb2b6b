// Where lanes meet again, the order of blocks, and what an observer is told.
#include <algorithm>
#include <cfenv>
#include <mutex>

#include "kernel_fixture.hpp"

namespace warpmem::executor {
namespace {

using scheduling = kernel_fixture;
using testing::ElementsAre;

struct recorder : observer {
  launch_plan begin_launch(const launch_info&) override { return plan; }
  void access(const memory_event& event) override {
    const std::scoped_lock lock(guard);
    masks.push_back(event.active);
    spaces.push_back(event.space);
    last_addresses.push_back(event.addresses[std::bit_width(event.active) - 1]);
    blocks.push_back(event.block);
  }
  void end_launch(const launch_info&, const launch_outcome& result) override { outcome = result; }
  void executed(unsigned, std::uint32_t site, lane_mask) override { sites.push_back(site); }

  launch_plan plan;
  launch_outcome outcome;
  std::mutex guard;
  std::vector<lane_mask> masks;
  std::vector<std::uint32_t> sites;
  std::vector<ptx::state_space> spaces;
  std::vector<std::uint64_t> last_addresses, blocks;
};

const std::string mark = "st.global.u32 [own], id;";

TEST_F(scheduling, lanes_meet_after_a_branch_wherever_the_text_puts_its_sides) {
  recorder seen;
  run("setp.lt.u32 %p1, id, 4; @%p1 bra far;" + mark + "join:" + mark + "ret; far:" + mark + "bra join;", {}, {32},
      {&seen});
  EXPECT_THAT(seen.masks, ElementsAre(0xfffffff0, 0xf, 0xffffffff));
}

TEST_F(scheduling, lanes_meet_after_a_branch_that_some_return_from) {
  recorder seen;
  run("setp.ge.u32 %p1, id, 8; @%p1 bra join; setp.lt.u32 %p2, id, 4; @%p2 bra out;" + mark + "join:" + mark +
          "out: ret;",
      {}, {32}, {&seen});
  EXPECT_THAT(seen.masks, ElementsAre(0xf0, 0xfffffff0));
}

TEST_F(scheduling, lanes_meet_at_each_iteration_and_after_the_loop) {
  recorder seen;
  // Lane n goes round n + 1 times, and odd lanes go back early.
  run("mov.u32 %r1, 0; and.b32 %r2, id, 1; setp.ne.u32 %p2, %r2, 0; top: setp.gt.u32 %p1, %r1, id; @%p1 bra after;" +
          mark + "add.u32 %r1, %r1, 1; @%p2 bra top; bra top; after:" + mark,
      {}, {4}, {&seen});
  EXPECT_THAT(seen.masks, ElementsAre(0xf, 0xe, 0xc, 0x8, 0xf));
}

TEST_F(scheduling, a_loop_with_two_entries_runs) {
  run("mov.u32 %r1, id; setp.lt.u32 %p1, id, 2; @%p1 bra second; first: add.u32 %r1, %r1, 10;"
      "second: add.u32 %r1, %r1, 1; setp.lt.u32 %p2, %r1, 20; @%p2 bra first; st.global.u32 [own], %r1;",
      {}, {4});
  EXPECT_THAT((std::array{word(0), word(1), word(2), word(3)}), ElementsAre(23, 24, 24, 25));
}

TEST_F(scheduling, a_table_branch_sends_each_lane_its_own_way) {
  run("rem.u32 %r1, id, 3; mov.u32 %r2, 0; table: .branchtargets a, b, c; brx.idx %r1, table;"
      "a: add.u32 %r2, %r2, 1; b: add.u32 %r2, %r2, 10; c: activemask.b32 %r3; add.u32 %r2, %r2, %r3; st.u32 [own], "
      "%r2;",
      {}, {4});
  EXPECT_THAT((std::array{word(0), word(1), word(2), word(3)}), ElementsAre(26, 25, 15, 26));
}

TEST_F(scheduling, global_atomics_run_in_the_order_of_the_blocks) {
  machine.settings.threads = 4;
  run("atom.global.add.u32 %r1, [data], 1; mad.wide.u32 %rd1, %r1, 4, data; st.global.u32 [%rd1+4], block;", {1000},
      {1});
  for (std::uint32_t i = 0; i < 1000; ++i) ASSERT_EQ(word(i + 1), i);
}

TEST_F(scheduling, a_thousand_blocks_can_wait_for_each_other) {
  run("red.global.add.u32 [data], 1; spin: ld.acquire.gpu.u32 %r1, [data]; setp.lt.u32 %p1, %r1, 1000; @%p1 bra spin;"
      "red.global.add.u32 [data+4], %r1;",
      {1000}, {1});
  EXPECT_EQ(word(1), 1000 * 1000);
}

TEST_F(scheduling, a_spin_on_changing_values_still_gives_way) {
  run("setp.eq.u32 %p1, id, 1; setp.eq.and.u32 %p1, block, 1, %p1; @%p1 bra release;"
      "spin: atom.global.add.u32 %r1, [data], 2; and.b32 %r1, %r1, 1; setp.eq.u32 %p2, %r1, 0; @%p2 bra spin; ret;"
      "release: red.global.or.b32 [data], 1;",
      {2}, {2});
  EXPECT_EQ(word(0) % 2, 1);
}

TEST_F(scheduling, a_spin_with_a_barrier_in_it_gives_way) {
  machine.settings.max_instructions = 10'000'000;
  EXPECT_EQ(outcome("red.global.add.u32 [data], 1; spin: ld.volatile.u32 %r1, [data]; setp.lt.u32 %p1, %r1, 192;"
                    "bar.red.or.pred %p2, 0, %p1; @%p2 bra spin;",
                    {3}, {64}),
            "completed");
}

TEST_F(scheduling, the_lowest_faulting_block_is_reported_whichever_thread_gets_there_first) {
  machine.settings.threads = 4;
  EXPECT_REPORT(outcome("setp.eq.u32 %p1, block, 0; @%p1 ret; setp.gt.u32 %p1, block, 1; @%p1 trap; mov.u32 %r1, 0;"
                        "slow: add.u32 %r1, %r1, 1; setp.lt.u32 %p2, %r1, 500000; @%p2 bra slow; trap;",
                        {8}),
                "fault: the kernel trapped", "of block (1, 0, 0)");
}

TEST_F(scheduling, the_hosts_rounding_mode_neither_leaks_in_nor_is_lost) {
  std::fesetround(FE_UPWARD);
  run("add.rn.f32 %r1, 0f3F800000, 0f30000000; st.global.u32 [data], %r1;");
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(word(0), 0x3f800000);
}

TEST_F(scheduling, a_generic_access_gives_an_event_for_each_space) {
  declarations = ".shared .b8 first[20]; .shared .align 8 .b8 second[8];";
  recorder seen;
  run("cvta.shared.u64 %rd2, first; cvta.shared.u64 %rd1, second; setp.lt.u32 %p1, id, 8; selp.b64 %rd1, own, %rd1, "
      "%p1;"
      "ld.u32 %r1, [%rd1+4];",
      {}, {32}, {&seen});
  EXPECT_THAT(seen.masks, ElementsAre(0xff, 0xffffff00));
  EXPECT_THAT(seen.spaces, ElementsAre(ptx::state_space::global, ptx::state_space::shared));
  EXPECT_THAT(seen.last_addresses, ElementsAre(data.address + 32, 28));
}

TEST_F(scheduling, samples_are_spread_over_the_grid) {
  recorder seen;
  seen.plan.sample_blocks = 4;
  run("ld.global.u32 %r1, [own];", {50, 20}, {32}, {&seen});
  EXPECT_THAT(seen.blocks, testing::UnorderedElementsAre(0, 250, 500, 750));
  EXPECT_EQ(seen.outcome.blocks_run, 4);
  EXPECT_EQ(seen.outcome.warp_instructions, 4 * 5);
}

TEST_F(scheduling, each_observer_hears_what_its_own_plan_asks_for) {
  recorder first, second, silent;
  first.plan.watched_sites = {0, 4, 4};
  second.plan.watched_sites = {4};
  silent.plan.observe = false;
  run(mark, {}, {32}, {&first, &silent, &second});
  EXPECT_THAT(first.sites, ElementsAre(0, 4));
  EXPECT_THAT(second.sites, ElementsAre(4));
  EXPECT_THAT(first.masks, ElementsAre(0xffffffff));
  EXPECT_EQ(second.masks, first.masks);
  EXPECT_THAT(silent.masks, testing::IsEmpty());
  EXPECT_EQ(silent.outcome.blocks_run, 1);
}

TEST_F(scheduling, a_sample_is_as_large_as_any_observer_needs) {
  recorder few, more, all;
  few.plan.sample_blocks = 2;
  more.plan.sample_blocks = 5;
  EXPECT_EQ(run("", {20}, {32}, {&more, &few}).blocks_run, 5);
  EXPECT_EQ(run("", {20}, {32}, {&all, &few}).blocks_run, 20);
}

TEST_F(scheduling, a_barrier_takes_its_number_and_count_from_registers) {
  run("setp.ge.u32 %p1, id, 64; @%p1 bra last; mov.u32 %r1, 3; mov.u32 %r2, 64; setp.lt.u32 %p2, id, 40;"
      "bar.sync %r1, %r2; bar.red.popc.u32 %r3, %r1, %r2, %p2; st.u32 [own], %r3; last: bar.sync 0;",
      {}, {96});
  EXPECT_THAT((std::array{word(0), word(63), word(64)}), ElementsAre(40, 40, 0));
}

TEST_F(scheduling, an_observer_hears_of_a_launch_that_faults) {
  recorder seen;
  EXPECT_THROW(run(mark + "trap;", {}, {32}, {&seen}), fault);
  EXPECT_FALSE(seen.outcome.completed);
  EXPECT_EQ(seen.masks.size(), 1);
}

}  // namespace
}  // namespace warpmem::executor
