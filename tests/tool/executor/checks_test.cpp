// Each check passes on the last thing that is right, and stops on the first that is wrong.
#include "executor/instructions/opcodes.hpp"
#include "kernel_fixture.hpp"
#include "support/command.hpp"

namespace warpmem::executor {
namespace {

using checks = kernel_fixture;

TEST_F(checks, global_bounds_are_exact_to_the_byte) {
  EXPECT_EQ(outcome("ld.global.u8 %r1, [data+4095]; st.v2.u32 [data+4088], {id, id};"), "completed");
  EXPECT_REPORT(outcome("ld.global.u8 %r1, [data+4096];"), "fault: out-of-bounds read of 1 byte in global memory",
                "0 bytes past the end of the 4096-byte device allocation");
  EXPECT_REPORT(outcome("st.u8 [data+-1], id;"), "fault: out-of-bounds write of 1 byte", "1 byte before the 4096-byte");
  EXPECT_REPORT(outcome("red.global.add.u32 [own+4000], 1;"), "fault: out-of-bounds atomic", "thread:  (24, 0, 0)");
}

TEST_F(checks, an_access_that_straddles_the_end_is_out_of_bounds) {
  declarations = ".global .align 4 .b8 odd[7];";
  EXPECT_REPORT(outcome("ld.global.u32 %r1, [odd+4];"), "fault: out-of-bounds read of 4 bytes",
                "runs 1 byte past the end of the 7-byte __device__ variable odd");
}

TEST_F(checks, lanes_that_are_not_active_are_not_checked) {
  EXPECT_EQ(outcome("setp.lt.u32 %p1, id, 24; @%p1 st.global.u32 [own+4000], id;"), "completed");
  EXPECT_EQ(word(1023), 23);
}

TEST_F(checks, a_shared_overrun_does_not_land_in_the_next_variable) {
  declarations = ".shared .align 4 .b8 a[125]; .shared .align 4 .b8 b[64]; .extern .shared .align 16 .b8 rest[];";
  dynamic_shared_bytes = 9;
  const std::string start = "st.shared.u8 [b], id; mov.u32 %r1, a; mad.lo.u32 %r1, id, 4, %r1;";
  EXPECT_EQ(outcome(start + "st.shared.u8 [%r1], id; st.shared.u8 [rest+8], id;"), "completed");
  EXPECT_REPORT(outcome(start + "st.shared.u8 [%r1+1], id;"), "fault: out-of-bounds write of 1 byte in shared memory",
                "0 bytes past the end of the 125-byte shared variable a");
  EXPECT_REPORT(outcome(start + "ld.shared.u32 %r2, [%r1+-4];"), "fault: out-of-bounds read", "4 bytes before");
  EXPECT_REPORT(outcome("cvta.shared.u64 %rd1, rest; ld.u8 %r1, [%rd1+9];"), "fault: out-of-bounds", "9-byte dynamic");
  EXPECT_REPORT(outcome("ld.shared.u32 %r1, [id];"), "fault: out-of-bounds read of 4 bytes in shared", "");
}

TEST_F(checks, local_and_constant_bounds_are_exact) {
  declarations = ".const .b8 table[5];";
  EXPECT_EQ(outcome(".local .b8 l[11]; st.local.u8 [l+10], id; ld.const.u8 %r1, [table+4];"), "completed");
  EXPECT_REPORT(outcome(".local .b8 l[11]; st.local.u8 [l+11], id;"), "fault: out-of-bounds write of 1 byte in local",
                "11");
  EXPECT_REPORT(outcome("ld.const.u8 %r1, [table+5];"), "fault: out-of-bounds read of 1 byte in constant", "table");
  EXPECT_REPORT(outcome("cvta.const.u64 %rd1, table; st.u8 [%rd1], id;"), "fault: write of 1 byte in constant",
                "read-only");
}

TEST_F(checks, a_local_overrun_does_not_land_in_the_next_variable) {
  const std::string start =
      ".local .align 4 .b8 depot[24]; .reg .b64 %SP, %SPL; mov.u64 %SPL, depot; cvta.local.u64 %SP, %SPL;"
      "add.u64 %rd1, %SPL, 0; add.u64 %rd2, %SP, 8; st.u32 [%SP+12], 7;";
  EXPECT_EQ(outcome(start + "st.local.u8 [%rd1+7], id; ld.u32 %r1, [%rd2+4]; st.u32 [data], %r1;"), "completed");
  EXPECT_EQ(word(0), 7);
  EXPECT_REPORT(outcome(start + "st.local.u8 [%rd1+8], id;"), "fault: out-of-bounds",
                "past the end of the 8-byte local");
  EXPECT_REPORT(outcome(start + "ld.u8 %r1, [%rd2+-1];"), "fault: out-of-bounds", "1 byte before the 16-byte local");
  EXPECT_EQ(outcome(start + "mov.u64 %rd3, %SP; st.u8 [%rd3+23], id;"), "completed");
}

TEST_F(checks, alignment_is_that_of_the_whole_vector) {
  declarations = ".shared .align 16 .b8 tile[64];";
  EXPECT_REPORT(outcome("ld.global.v4.u32 {%r1, %r2, %r3, %r4}, [data+8];"), "fault: misaligned read of 16",
                "multiple of 16");
  EXPECT_REPORT(outcome("st.shared.u16 [tile+3], id;"), "fault: misaligned write of 2 bytes in shared", "offset 3");
  EXPECT_REPORT(outcome("cp.async.cg.shared.global [tile], [data+4], 16;"), "fault: misaligned read of 16", "");
}

TEST_F(checks, pointers_to_no_device_memory_are_told_apart) {
  const auto read = [&](std::uint64_t address) { return outcome("ld.u32 %r1, [" + std::to_string(address) + "];"); };
  const int on_host = 0;
  EXPECT_REPORT(read(8), "fault: read of 4 bytes through a null pointer", "");
  EXPECT_REPORT(read(reinterpret_cast<std::uint64_t>(&on_host)), "fault: read of 4 bytes through a host pointer",
                "nearest");
  for (const memory_kind kind : {memory_kind::device, memory_kind::managed}) {
    const std::uint64_t address = machine.memory().allocate(40, kind)->address;
    EXPECT_EQ(read(address + 36), "completed");
    EXPECT_REPORT(read(address + 40), "fault: out-of-bounds", "0 bytes past the end of the 40-byte");
    machine.memory().release(address);
    machine.memory().allocate(40, kind);
    EXPECT_REPORT(read(address + 36), "fault: use after free", "offset 36 of the freed 40-byte");
  }
}

TEST_F(checks, a_lane_must_be_in_its_own_mask) {
  EXPECT_REPORT(outcome("shfl.sync.idx.b32 %r1, id, 0, 31, 0xffff;"), "fault: a thread is not in the mask", "lane 16");
  EXPECT_REPORT(outcome("vote.sync.any.pred %p1, %p2, 0xfffffffe;"), "fault: a thread is not in the mask", "lane 0");
}

TEST_F(checks, deadlocks_are_found) {
  const std::string split = "setp.lt.u32 %p1, id, 40;";
  EXPECT_REPORT(outcome(split + "@%p1 bar.sync 0; @!%p1 bar.sync 1;", {}, {64}), "fault: barrier deadlock",
                "40 threads wait");
  EXPECT_REPORT(outcome(split + "@%p1 bar.warp.sync -1; bar.sync 0;", {}, {64}), "fault: barrier deadlock",
                "8 threads wait at bar.warp.sync");
  EXPECT_EQ(outcome(split + "@%p1 ret; bar.sync 0;", {}, {96}), "completed");
  declarations = ".shared .b64 barrier;";
  EXPECT_REPORT(outcome("mbarrier.init.shared.b64 [barrier], 33; mbarrier.arrive.shared.b64 %rd1, [barrier];"
                        "spin: mbarrier.try_wait.shared.b64 %p1, [barrier], %rd1; @!%p1 bra spin;"),
                "fault: barrier deadlock", "32 threads wait at mbarrier.try_wait");
  EXPECT_REPORT(outcome("mbarrier.arrive.shared.b64 _, [barrier];"), "fault: an mbarrier has not been initialised", "");
}

TEST_F(checks, a_copy_is_not_there_until_its_own_group_is_waited_for) {
  declarations = ".shared .align 16 .b8 tile[32];";
  const std::string copies =
      "st.global.u32 [data], 77; cp.async.ca.shared.global [tile], [data], 4; cp.async.commit_group;"
      "cp.async.ca.shared.global [tile+4], [data], 4; cp.async.commit_group; cp.async.wait_group 1;";
  EXPECT_EQ(outcome(copies + "ld.shared.u32 %r1, [tile]; st.global.u32 [data+4], %r1;", {}, {1}), "completed");
  EXPECT_EQ(word(1), 77);
  EXPECT_REPORT(outcome(copies + "ld.shared.u8 %r1, [tile+7];"),
                "fault: read of shared memory that an asynchronous copy", "");
  EXPECT_REPORT(
      outcome("cp.async.ca.shared.global [tile], [data], 4; cp.async.wait_group 0; ld.shared.u32 %r1, [tile];"),
      "fault: read of shared memory that an asynchronous copy", "");
}

TEST_F(checks, bulk_copies_guard_both_their_ends) {
  declarations = ".shared .align 16 .b8 tile[32]; .shared .b64 barrier;";
  const std::string load =
      "mbarrier.init.shared.b64 [barrier], 1; mbarrier.arrive.expect_tx.shared.b64 _, [barrier], 32;"
      "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [tile], [data], 32, [barrier];";
  const std::string read = "ld.shared.u32 %r1, [tile+28];";
  EXPECT_REPORT(outcome(load + read, {}, {1}), "fault: read of shared memory that an asynchronous copy", "");
  EXPECT_EQ(outcome(load + "mbarrier.try_wait.parity.shared.b64 %p1, [barrier], 0;" + read, {}, {1}), "completed");

  const std::string store =
      "st.shared.u32 [tile], 5; cp.async.bulk.global.shared::cta.bulk_group [data], [tile], 16; "
      "cp.async.bulk.commit_group;";
  const std::string overwrite = "st.shared.u32 [tile], 6; ld.global.u32 %r1, [data]; st.global.u32 [data+64], %r1;";
  EXPECT_EQ(outcome(store + "cp.async.bulk.wait_group.read 0;" + overwrite, {}, {1}), "completed");
  EXPECT_EQ(word(0), 5);
  EXPECT_EQ(word(16), 0) << "waiting for the read must not make the write visible";
  EXPECT_REPORT(outcome(store + overwrite, {}, {1}),
                "fault: write of shared memory that an asynchronous copy is still reading", "");
  EXPECT_REPORT(outcome("cp.async.bulk.global.shared::cta.bulk_group [data], [tile], 24;"), "fault: misaligned bulk",
                "");
}

TEST_F(checks, runaway_kernels_are_stopped) {
  declarations = ".func f() { call f; ret; }";
  EXPECT_REPORT(outcome("call f;"), "fault: stack overflow", "");
  EXPECT_REPORT(outcome("p: .callprototype _ (); call data, (), p;"), "fault: call through a pointer that is not", "");
  machine.settings.max_instructions = 100000;
  EXPECT_REPORT(outcome("again: bra again;", {9}), "fault: the launch ran past the limit of 100000", "bra again");
  EXPECT_REPORT(outcome("again: ld.volatile.global.u32 %r1, [data]; bra again;", {9}), "fault: the launch ran past",
                "");
}

TEST_F(checks, what_is_unsupported_stops_only_when_it_is_reached) {
  for (const std::string instruction :
       {"frobnicate.b32 %r1", "add.novel.s32 %r1, id, 1", "min.f32 %r1, id, id, id", "mov.u32 %r1, %pm0"}) {
    EXPECT_EQ(outcome("setp.gt.u32 %p1, id, 31; @%p1 " + instruction + ";"), "completed");
    EXPECT_REPORT(outcome(instruction + ";"), "unsupported: unsupported instruction", instruction);
  }
  EXPECT_REPORT(outcome("call missing;"), "unsupported: unsupported device function missing", "");
}

TEST_F(checks, a_launch_from_a_kernel_is_named) {
  declarations = ".entry child() { ret; } .func cudaLaunchDeviceV2() { ret; }";
  EXPECT_EQ(outcome("mov.u64 %rd1, child;"), "completed");
  for (const std::string function : {"__cudaCDP2GetParameterBufferV2", "cudaLaunchDeviceV2"}) {
    EXPECT_REPORT(outcome("call " + function + ";"), "unsupported: unsupported launch from a kernel", function);
  }
}

TEST_F(checks, malformed_instructions_are_located) {
  for (const char* body : {"add.s32 %r1, id;", "add.s64 %rd1, id, 1;", "mov.u32 %r99, 1;", "bra nowhere;", "@id ret;",
                           "mov.u32 %r1, 1/0;", "mov.f32 %r1, 1.0+1;", "mov.f32 %r1, ~1.0;", "mov.u32 %r1, (1;"}) {
    EXPECT_THAT([&] { run(body); }, testing::ThrowsMessage<ptx::syntax_error>(testing::StartsWith("PTX line 5: ")))
        << body;
  }
}

TEST(opcodes, the_manual_lists_the_table) {
  const std::filesystem::path page = test::source_path("docs/instructions.md");
  if (std::getenv("WARPMEM_REGENERATE") != nullptr) test::write_file(page, describe_opcodes());
  EXPECT_EQ(test::read_file(page), describe_opcodes()) << "Run this test with WARPMEM_REGENERATE=1.";
}

}  // namespace
}  // namespace warpmem::executor
