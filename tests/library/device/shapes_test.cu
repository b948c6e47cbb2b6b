// Columns drawn from a seed, against a loop on the CPU, and the kinds of task that they reach.
#include "device/columns.cuh"
#include "support/shapes.hpp"

namespace test {
namespace detail = warpmem::detail;

using byte_rows =
    detail::sequence_rows<detail::walker<octet, void, 0>, int, detail::cache_mark::none, detail::cache_mark::none>;

// Sets the bit of each kind of task that has rows.
__global__ void find_task_kinds(byte_rows rows, detail::sequence_schedule schedule, unsigned* kinds) {
  const auto team = detail::make_worker<hash_step>(schedule);
  if (detail::find_task(team, rows, schedule, blockIdx.x))
    atomicOr(kinds, 1u << static_cast<int>(team.header().task.kind));
}

unsigned task_kinds(const array<int>& offsets, size_t values) {
  const size_t count = offsets.size() - 1;
  detail::device_limits limits;
  EXPECT_EQ(cudaSuccess, query_limits(limits, find_task_kinds));
  const detail::sequence_plan plan = plan_sequences(detail::traits_of<byte_rows>(), {count, values}, limits);
  const array<unsigned> kinds(std::vector<unsigned>{0});
  find_task_kinds<<<plan.shape.blocks, detail::worker_threads, sizeof(detail::worker_header)>>>(
      {{}, nullptr, count, offsets.data(), values, 0, 0}, plan.schedule, kinds.data());
  unsigned found = 0;
  EXPECT_EQ(cudaSuccess, cudaMemcpy(&found, kinds.data(), sizeof found, cudaMemcpyDeviceToHost));
  return found;
}

// Runs rows of `lengths` from `first` on, in values that have `spare` more, and returns the kinds of task.
unsigned check_column(const std::vector<size_t>& lengths, int first, size_t spare) {
  std::vector<int> offsets{first};
  for (const size_t length : lengths) offsets.push_back(offsets.back() + static_cast<int>(length));
  array<octet> in(offsets.back() + spare, first % 13), out(in.size(), first % 7, 9);
  const array<int> bounds(offsets);
  array<unsigned> hashes(lengths.size(), 4, 8);
  EXPECT_EQ(cudaSuccess, fold(ragged(in.in(), bounds.in()), seed, hash_step{}, hashes.all()));
  EXPECT_EQ(cudaSuccess, transduce(ragged(in.in(), bounds.in()), seed, cipher_step<octet>{}, out.all()));
  for (size_t r = 0; r < lengths.size(); ++r) {
    unsigned state = seed;
    for (int i = offsets[r]; i < offsets[r + 1]; ++i) out.set(i, cipher_step<octet>{}(state, in.get(i)));
    hashes.set(r, state);
  }
  EXPECT_TRUE(hashes.matches());
  EXPECT_TRUE(out.matches());
  return task_kinds(bounds, in.size());
}

constexpr unsigned bit(detail::task_kind kind) { return 1u << static_cast<int>(kind); }
constexpr unsigned uneven = bit(detail::task_kind::long_rows) | bit(detail::task_kind::short_rows);

TEST_F(sequences, drawn_columns_reach_every_kind_of_task) {
  const size_t elements = emulated() ? 400000 : 30000000;
  support::shape_generator generator(5, 16384);
  unsigned reached = check_column(std::vector<size_t>(elements / 3001, 3001), 1, 0);
  EXPECT_EQ(bit(detail::task_kind::batches), reached);
  for (int turn = 0; turn < 24 && !HasFailure(); ++turn) {
    const support::shape shape = generator.next();
    SCOPED_TRACE(shape.description());
    // Every third covers only a slice of its values.
    reached |= check_column(shape.lengths(shape.rows_for(elements, elements / 20)), turn * 11,
                            turn % 3 == 0 ? 2 * elements : 0);
  }
  EXPECT_EQ(bit(detail::task_kind::tiles) | bit(detail::task_kind::batches) | uneven, reached);
}

// A sample sees little of a column, and the results must not depend on it.
TEST_F(sequences, long_rows_may_hide_from_the_sample) {
  // One row that fits no tile, long rows between short ones, and a run of them.
  const std::pair<size_t, size_t> hidden[] = {{1, 1}, {2, 150}, {1, 900}};
  for (const auto& [every, count] : hidden) {
    std::vector<size_t> lengths(emulated() ? 200000 : 8000000);
    for (size_t r = 0; r < lengths.size(); ++r) lengths[r] = r * r % 23;
    for (size_t i = 0; i < count; ++i) lengths[lengths.size() - 5000 + i * every] = count == 1 ? 70001 : 2300 + i % 17;
    check_column(lengths, 3, 0);
  }
}

TEST_F(sequences, a_tile_ends_where_it_has_no_room_for_holes) {
  std::vector<size_t> lengths(emulated() ? 9000 : 600000);
  for (size_t r = 0; r < lengths.size(); ++r) lengths[r] = r % 2 == 0 ? r % 5 : 1200 + r % 19;
  EXPECT_EQ(uneven, check_column(lengths, 0, 0));
}

TEST_F(sequences, the_sample_sees_the_long_end_of_a_sorted_column) {
  std::vector<size_t> lengths(emulated() ? 100000 : 4000000, 6);
  std::fill(lengths.end() - static_cast<int>(lengths.size() / 200), lengths.end(), 3000);
  EXPECT_EQ(uneven, check_column(lengths, 0, 0));
}

TEST_F(sequences, a_task_may_have_more_long_rows_than_it_can_list) {
  constexpr size_t count = 5 * detail::tile_tuning::max_long_rows;
  std::vector<int> offsets{5};
  for (size_t r = 0; r < count; ++r)
    offsets.push_back(offsets.back() + static_cast<int>(r % 2 == 0 ? r % 5 : 1200 + r % 19));
  const array<octet> in(offsets.back(), 3);
  const array<int> bounds(offsets);
  array<unsigned> hashes(count, 4, 8);
  for (size_t r = 0; r < count; ++r) {
    unsigned state = seed;
    for (int i = offsets[r]; i < offsets[r + 1]; ++i) state = hash_step{}(state, in.get(i));
    hashes.set(r, state);
  }

  using ends = detail::row_ends<unsigned, false, detail::no_finish, unsigned>;
  const auto kernel = detail::sequence_kernel<byte_rows, ends, hash_step>;
  detail::device_limits limits;
  ASSERT_EQ(cudaSuccess, query_limits(limits, kernel));
  detail::sequence_plan plan = plan_sequences(detail::traits_of<byte_rows>(), {count, in.size()}, limits);
  plan.schedule.long_tasks = plan.schedule.mixed_long_tasks = plan.schedule.short_tasks =
      1;  // as in a far larger column
  const auto* const values = reinterpret_cast<const char*>(in.data());
  const byte_rows rows{{values, values + in.size()}, nullptr, count, bounds.data(), in.size(), 0, 0};
  EXPECT_EQ(cudaSuccess,
            launch(kernel, plan.shape, nullptr, rows, plan.schedule, ends{seed, {}, hashes.data()}, hash_step{}));
  EXPECT_TRUE(hashes.matches());
  EXPECT_EQ(uneven, task_kinds(bounds, in.size()));
}

}  // namespace test
