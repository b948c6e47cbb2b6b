// The plans are pure functions, so these tests sweep sizes on every architecture, and say which method runs.
#include <warpmem/device/move.cuh>
#include <warpmem/device/sequences.cuh>

#include "support.cuh"

namespace test {
namespace detail = warpmem::detail;
using detail::cache_mark;

constexpr size_t kib = 1024, gib = size_t{1} << 30;
const detail::device_limits h100;
const detail::device_limits gpus[] = {
    {40, 1024, 64 * kib, 1024, 64 * kib, 0},     // sm_75
    {108, 896, 164 * kib, 896, 163 * kib, kib},  // sm_80, with a kernel of more registers
    {84, 256, 100 * kib, 256, 99 * kib, kib},    // sm_86, with one of the most
    h100};

// Calls `visit(gpu, bytes)` for every size of table that each GPU holds.
template <class Visit>
void for_tables(Visit visit) {
  for (const detail::device_limits& gpu : gpus) {
    for (size_t table = 0; table <= gpu.block_shared && !testing::Test::HasFailure(); table += 128) visit(gpu, table);
  }
}

testing::AssertionResult can_launch(const detail::launch_shape& shape, const detail::device_limits& gpu) {
  if (shape.blocks > 0 && shape.threads > 0 && shape.threads <= gpu.block_threads &&
      shape.shared_bytes <= gpu.block_shared) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << shape.blocks << " blocks of " << shape.threads << " threads and "
                                     << shape.shared_bytes << " bytes, where a block may have " << gpu.block_shared;
}

TEST(transform_plan, fits_beside_any_table) {
  for_tables([](const detail::device_limits& gpu, size_t table) {
    for (const unsigned size : {1, 3, 12, 50, 64, 639, 640, 4100}) {
      const std::pair<size_t, size_t> shapes[] = {{1, 1}, {9, 100001}, {1001, 77}, {gib / size, 1}};
      for (const auto& [length, rows] : shapes) {
        const unsigned sizes[] = {size, size};
        const detail::transform_traits traits{sizes, 2, rows > 1, table};
        const detail::transform_plan plan = plan_transform(traits, {length, rows, false}, gpu);
        ASSERT_TRUE(can_launch(plan.shape, gpu))
            << table << " bytes beside " << rows << " rows of " << length << " of " << size;
        // Only then is the direct kernel compiled.
        if (plan.method == detail::transform_method::direct && traits.can_use_tiles()) {
          ASSERT_FALSE(detail::always_fits(table + traits.min_tile_bytes()));
        }
      }
    }
  });
}

TEST(transform_plan, chooses_by_size_alignment_and_room) {
  const auto method = [](unsigned size, size_t length, bool aligned, size_t table = 0) {
    const unsigned sizes[] = {size, size};
    return detail::plan_transform({sizes, 2, false, table}, {length, 1, aligned}, h100).method;
  };
  EXPECT_EQ(detail::transform_method::registers, method(4, 100000, true));
  EXPECT_EQ(detail::transform_method::tiles, method(4, 100000, false));
  EXPECT_EQ(detail::transform_method::tiles, method(4, gib / 4, true));
  EXPECT_EQ(detail::transform_method::tiles, method(64, 1000, true, 220 * kib));
  EXPECT_EQ(detail::transform_method::direct, method(64, 1000, true, 227 * kib));
  EXPECT_EQ(detail::transform_method::direct, method(641, 1000, true));
}

TEST(move_plan, shifts_only_rows_of_many_narrow_words) {
  using detail::move_kind;
  EXPECT_FALSE(plan_move(move_kind::copy, gib, 1, 16).shifted);
  EXPECT_TRUE(plan_move(move_kind::copy, gib, 1, 8).shifted);
  EXPECT_TRUE(plan_move(move_kind::gather, 33, 1000, 1).shifted);
  EXPECT_FALSE(plan_move(move_kind::scatter, 33, 1000, 1).shifted);
  EXPECT_EQ(3u, plan_move(move_kind::gather, 12, 1000, 4).shape.blocks);
}

TEST(transpose_plan, narrows_its_tile_for_short_rows) {
  EXPECT_EQ(5u, detail::plan_transpose(16, 16 * 17, 1000).schedule.column_shift);
  EXPECT_EQ(4u, detail::plan_transpose(16, 16 * 16, 1000).schedule.column_shift);
  EXPECT_EQ(8u, detail::plan_transpose(16, 1, 1000).schedule.row_shift);
  EXPECT_EQ(3u, detail::plan_transpose(64, 1, 1000).schedule.row_shift);
}

template <class In, class Out, class Offset, int Piece = 0>
using rows_of = detail::sequence_rows<detail::walker<In, Out, Piece>, Offset, cache_mark::none, cache_mark::none>;

template <class Rows>
void check_sequence_plans() {
  for_tables([](const detail::device_limits& gpu, size_t table) {
    const detail::sequence_traits traits = detail::traits_of<Rows>(table);
    for (const size_t length : {0, 1, 37, 128, 700, 5000, 100000}) {
      for (const size_t rows : {1, 35, 40000}) {
        const detail::sequence_problem problem{rows, traits.ragged ? length * rows : length, length * traits.in_size};
        const detail::sequence_plan plan = plan_sequences(traits, problem, gpu);
        ASSERT_TRUE(can_launch(plan.shape, gpu)) << table << " bytes beside " << rows << " rows of " << length;
        ASSERT_EQ(plan.direct, traits.min_capacity == 0 || table + traits.min_capacity > gpu.block_shared);
        if (plan.direct) continue;
        const detail::sequence_schedule& schedule = plan.schedule;
        ASSERT_GE(schedule.capacity, traits.min_capacity);
        if (!traits.ragged && schedule.chunks.tiled) {
          ASSERT_LE(schedule.chunks.rows * length * traits.element_bytes + traits.tile_overhead, schedule.capacity);
        }
      }
    }
  });
}

template <class In, class Out, int Piece = 0>
void check_both_kinds_of_rows() {
  check_sequence_plans<rows_of<In, Out, void, Piece>>();
  check_sequence_plans<rows_of<In, Out, long long, Piece>>();
}

TEST(sequence_plan, fits_beside_any_table) {
  check_both_kinds_of_rows<byte, void>();
  check_both_kinds_of_rows<byte, byte, 16>();
  check_both_kinds_of_rows<byte, record<16, 16>>();
  check_both_kinds_of_rows<record<12, 4>, record<7>>();
  check_both_kinds_of_rows<record<239>, record<239>>();
  check_both_kinds_of_rows<record<260, 4>, byte>();
}

TEST(sequence_plan, tiles_short_rows_and_shares_a_large_table) {
  const auto plan = [](size_t length, size_t table = 0) {
    return plan_sequences(detail::traits_of<rows_of<byte, void, void>>(table), {gib / length, length, length}, h100);
  };
  EXPECT_TRUE(plan(1001).schedule.chunks.tiled);
  EXPECT_FALSE(plan(1024).schedule.chunks.tiled);  // every lane would be in one bank
  EXPECT_FALSE(plan(3001).schedule.chunks.tiled);
  EXPECT_EQ(detail::worker_threads, plan(100, kib).shape.threads);
  EXPECT_EQ(h100.multiprocessors, plan(100, 32 * kib).shape.blocks);
}

// The scratch memory is sized without the GPU, and without the offsets, which may cover any part of the values.
TEST(parts_plan, scratch_holds_the_parts_of_any_column_on_any_gpu) {
  for (const size_t size : {1, 4, 12}) {
    const detail::parts_traits traits{true, true, size, size == 12 ? size : 16, 0, 2 * kib};
    for (size_t values = 3000 / size; values < 100 * gib; values = values * 9 / 7) {
      const detail::scratch_layout scratch = lay_out_scratch(traits, values, values);
      ASSERT_LE(scratch.bytes, 4096 * kib);
      for (const detail::device_limits& gpu : gpus) {
        for (const size_t covered : {values, values / 3}) {
          const detail::cut_sizes sizes = plan_parts(traits, gpu).rule.sizes_for(covered);
          const size_t most_cut_rows = covered / (sizes.part + 1);
          ASSERT_EQ(0u, sizes.part * size % traits.granule);
          ASSERT_LE(covered / (sizes.thread_row + 1), scratch.max_single_rows);
          ASSERT_LE(most_cut_rows, scratch.max_cut_rows);
          ASSERT_LE(most_cut_rows == 0 ? 0 : covered / sizes.part + most_cut_rows, scratch.max_parts);
        }
      }
    }
  }
}

}  // namespace test
