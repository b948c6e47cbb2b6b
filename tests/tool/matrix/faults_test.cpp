// Bad use of the matrix instructions and of tensor copies, beside the nearest good use.
#include "matrix/fixture.hpp"

namespace warpmem::executor {
namespace {

class matrix_faults : public matrix_fixture {
 protected:
  std::string by_threads(unsigned threads, const std::string& body) { return outcome(start() + body, {}, {threads}); }

  const std::string load_rows = "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r4, %r5}, [%r3];";
  const std::string mma = "mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%r4, %r5}, {id}, {id}, {0, 0};";
  // With no swizzle: the tile, 128 bytes along K, and 256 to the next eight rows.
  const std::string describe = "bfe.u32 %r3, %r1, 4, 14; cvt.u64.u32 %rd2, %r3; or.b64 %rd2, %rd2, 0x1000080000;";
  const std::string wgmma =
      "wgmma.mma_async.sync.aligned.m64n8k16.f16.f16.f16 {%r4, %r5}, %rd2, %rd2, 0, 1, 1, 0, 0;"
      "wgmma.commit_group.sync.aligned;";
};

TEST_F(matrix_faults, only_the_rows_that_are_moved_need_good_addresses) {
  const auto with_bad_lane = [&](unsigned lane, unsigned offset) {
    return by_threads(32, "mad.lo.u32 %r3, id, 16, %r1; setp.eq.u32 %p1, id, " + std::to_string(lane) +
                              "; @%p1 add.u32 %r3, %r1, " + std::to_string(offset) + ";" + load_rows);
  };
  EXPECT_EQ(with_bad_lane(16, 8), "completed");
  EXPECT_EQ(with_bad_lane(15, 2032), "completed");
  EXPECT_REPORT(with_bad_lane(15, 8), "fault: misaligned read of 16 bytes in shared memory", "(15, 0, 0)");
  EXPECT_REPORT(with_bad_lane(9, 2048), "fault: out-of-bounds read of 16 bytes in shared memory", "(9, 0, 0)");
  EXPECT_REPORT(by_threads(32, "stmatrix.sync.aligned.m8n8.x1.b16 [data], {id};"),
                "fault: a matrix's row is not in shared memory", "generic pointer");
}

TEST_F(matrix_faults, a_fragment_must_lie_in_its_allocation) {
  const auto with_stride = [&](const std::string& stride) {
    return by_threads(32, "wmma.store.d.sync.aligned.row.m8n8k32.global.s32 [data+32], {id, id}, " + stride + ";");
  };
  EXPECT_EQ(with_stride("144"), "completed");
  EXPECT_REPORT(with_stride("146"), "fault: out-of-bounds write of 8 bytes in global memory", "(28, 0, 0)");
  EXPECT_REPORT(with_stride("9"), "fault: misaligned write of 8 bytes", "(4, 0, 0)");
}

TEST_F(matrix_faults, a_warp_must_be_whole) {
  const std::string title = "fault: only part of a warp runs an instruction";
  EXPECT_REPORT(by_threads(50, mma), title, "14 of its 32 threads");
  EXPECT_REPORT(by_threads(32, "setp.lt.u32 %p1, id, 20; @%p1 " + mma + "bar.sync 0;"), title,
                "20 threads wait at mma");
  EXPECT_REPORT(by_threads(32, "setp.lt.u32 %p1, id, 5; @%p1 exit;" + mma), title, "5 of its 32 threads");
}

TEST_F(matrix_faults, lanes_that_are_late_are_waited_for) {
  // Lane 0 spins until the second warp has run for a long time, and meanwhile its own warp goes on to the product.
  EXPECT_EQ(by_threads(64,
                       "setp.lt.u32 %p1, id, 32; @%p1 bra first; mov.u32 %r3, 0;"
                       "count: add.u32 %r3, %r3, 1; setp.lt.u32 %p2, %r3, 100000; @%p2 bra count;"
                       "st.volatile.global.u32 [data+512], 1; exit;"
                       "first: setp.ne.u32 %p1, id, 0; @%p1 bra ready;"
                       "spin: ld.volatile.global.u32 %r3, [data+512]; setp.eq.u32 %p2, %r3, 0; @%p2 bra spin;"
                       "ready:" +
                           mma + "st.global.u32 [own], %r5;"),
            "completed");
  // Lane 31 has row 7, which holds 28 to 31, and column 7, which holds the same.
  EXPECT_EQ(word(31), 28U * 28 + 29 * 29 + 30 * 30 + 31 * 31);
  EXPECT_EQ(word(0), 0U * 4 + 1 * 5 + 2 * 6 + 3 * 7);
}

TEST_F(matrix_faults, a_warpgroup_must_be_whole_and_agree) {
  const std::string title = "fault: only part of a warpgroup runs a wgmma";
  EXPECT_EQ(by_threads(256, describe + wgmma), "completed");
  EXPECT_REPORT(by_threads(160, describe + wgmma), title, "not a multiple of 128");
  EXPECT_REPORT(by_threads(128, describe + "setp.ge.u32 %p1, id, 96; @%p1 exit;" + wgmma), title, "96 threads wait");
  EXPECT_REPORT(by_threads(128, describe + "setp.eq.u32 %p1, id, 77; @%p1 add.u64 %rd2, %rd2, 1;" + wgmma),
                "fault: the threads of a warpgroup give different matrix descriptors", "(77, 0, 0)");
}

TEST_F(matrix_faults, a_descriptor_must_stay_in_one_variable) {
  EXPECT_REPORT(by_threads(128, describe + "add.u64 %rd2, %rd2, 1;" + wgmma),
                "fault: out-of-bounds read of 16 bytes in shared memory", "0 bytes past the end of the 2048-byte");
  EXPECT_REPORT(by_threads(128, "mov.u32 %r1, other;" + describe + wgmma),
                "fault: out-of-bounds read of 16 bytes in shared memory", "1024-byte shared variable other");
  EXPECT_REPORT(by_threads(128, "mov.u64 %rd2, 5;" + wgmma), "fault: a matrix descriptor's start is in no", "0x50");
}

TEST_F(matrix_faults, an_uncut_address_is_refused_where_it_would_change_a_stride) {
  declarations += ".shared .b8 spare[4]; .shared .align 128 .b8 last[4096];";
  const std::string uncut = "shr.u32 %r3, %r1, 4; cvt.u64.u32 %rd2, %r3; or.b64 %rd2, %rd2, 0x1000080000;";
  EXPECT_EQ(by_threads(128, uncut + wgmma), "completed");
  EXPECT_EQ(by_threads(128, "mov.u32 %r1, last;" + describe + wgmma), "completed");
  const std::string on_last = "mov.u32 %r1, last;" + uncut + wgmma;
  for (const std::string before : {"", "mov.u32 %r1, other;", "mov.u32 %r1, other; mov.u32 %r1, spare;"}) {
    EXPECT_REPORT(by_threads(128, before + on_last), "unsupported: ", "0x3ffff");
  }
}

TEST_F(matrix_faults, a_tile_is_read_until_its_own_group_is_waited_for) {
  const auto after = [&](const std::string& rest) {
    return by_threads(128, describe + wgmma + rest + "st.shared.u16 [%r1+2046], 1;");
  };
  const std::string commit = "wgmma.commit_group.sync.aligned;", wait = "wgmma.wait_group.sync.aligned 1;";
  EXPECT_REPORT(after(wait), "fault: write of shared memory that a wgmma is still reading", "wgmma.wait_group");
  EXPECT_EQ(after(commit + wait), "completed");
}

TEST_F(matrix_faults, a_tensor_copy_is_checked_as_a_gpu_checks_it) {
  EXPECT_REPORT(by_threads(1, load_box("-4, 9") + store_box("16, 8")), "fault: read of shared memory", "still writing");
  EXPECT_EQ(by_threads(1, load_box("-4, 9", "%r1+1920")), "completed");
  EXPECT_REPORT(by_threads(1, load_box("3, 0")), "fault: misaligned tensor copy in global", "multiple of 4");
  EXPECT_REPORT(by_threads(1, load_box("0, 0", "%r1+64")), "fault: misaligned tensor copy in shared", "128");
  EXPECT_REPORT(by_threads(1, load_box("0, 0", "%r1+2048")), "fault: out-of-bounds write of 32 bytes in shared",
                "tile");
  EXPECT_REPORT(by_threads(1, store_box("0, -1")), "fault: a tensor copy to global memory has a negative", "load");
  EXPECT_REPORT(by_threads(1, "cp.async.bulk.prefetch.tensor.1d.L2.global [%rd1, {0}];"),
                "fault: a tensor copy does not fit", "1 dimensions, and the map 2");
  map.type = tensor_map::element::f32;
  EXPECT_REPORT(
      by_threads(1, "cp.reduce.async.bulk.tensor.2d.global.shared::cta.min.bulk_group [%rd1, {0, 0}], [%r1];"),
      "fault: a tensor reduction does not fit", "type");
  map.last[1] = 99;
  EXPECT_EQ(by_threads(1, store_box("0, 29")), "completed");
  EXPECT_REPORT(by_threads(1, store_box("0, 30")), "fault: out-of-bounds write of 32 bytes in global", "4096-byte");
}

TEST_F(matrix_faults, a_bad_map_is_named) {
  const auto after = [&](const std::string& change) { return by_threads(1, change + store_box("0, 0")); };
  const std::string replace = "tensormap.replace.tile.", title = "fault: a tensor map is not valid";
  EXPECT_REPORT(after("mov.u64 %rd1, data;"), title, "empty");
  EXPECT_REPORT(after("st.global.u8 [%rd1+127], 1;"), title, "neither cuTensorMapEncodeTiled");
  EXPECT_REPORT(after(replace + "global_stride.global.b1024.b64 [%rd1], 0, 100;"), title, "stride");
  EXPECT_REPORT(after(replace + "box_dim.b1024.b32 [%rd1], 1, 0;"), title, "from 1 to 256");
  EXPECT_REPORT(after(replace + "box_dim.b1024.b32 [%rd1], 0, 6;"), title, "multiple of 16 bytes");
  EXPECT_REPORT(after("add.u64 %rd1, %rd1, 32;"), "fault: misaligned read of 128 bytes", "multiple of 64");
  EXPECT_REPORT(after("cvta.shared.u64 %rd1, tile;"), "fault: a tensor map is in local or shared", "__grid_constant__");
}

TEST_F(matrix_faults, a_block_may_be_a_cluster_of_its_own) {
  const auto lower = [&](const std::string& blocks) {
    const std::string head = ".version 8.0\n.target sm_90a\n.address_size 64\n.entry k() .explicitcluster ";
    return machine.load({head + ".reqnctapercluster " + blocks + " { ret; }"}).kernel("k").source->name;
  };
  EXPECT_EQ(lower("1, 1, 1"), "k");
  EXPECT_THROW(lower("1, 2, 1"), unsupported);
  run("mov.u32 %r1, %cluster_ctaid.z; mov.u32 %r2, %cluster_nctaid.z; st.global.v2.u32 [data], {%r1, %r2};", {3});
  EXPECT_EQ(word(0), 0U);
  EXPECT_EQ(word(1), 1U);
}

TEST_F(matrix_faults, what_needs_a_cluster_or_sparsity_is_refused) {
  EXPECT_REPORT(by_threads(1, "mapa.shared::cluster.u32 %r3, %r1, 1;"), "fault: mapa names a block", "rank must be 0");
  EXPECT_REPORT(
      by_threads(32,
                 "mma.sp.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r4, %r5}, {id, id}, {id, id}, {0, 0}, id, 0;"),
      "unsupported: ", "mma.sp");
}

}  // namespace
}  // namespace warpmem::executor
