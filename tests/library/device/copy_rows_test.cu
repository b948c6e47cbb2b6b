// measure, copy and pad of rows that differ in length, and transpose.
#include <warpmem/device/move.cuh>

#include "device/row_kinds.cuh"

namespace test {
namespace detail = warpmem::detail;
using warpmem::copy;
using warpmem::pad;
using warpmem::pitched;
using warpmem::uniform;
using copied_rows = on_device;
using copied_rowsDeathTest = on_device;

// Expects each row of `to`, in bytes of `out`, to be that of `from`, cut or filled.
template <class T>
void expect_rows(const array<T>& in, const std::vector<slice>& from, array<T>& out, const std::vector<slice>& to,
                 T fill = {}) {
  for (size_t r = 0; r < to.size(); ++r) {
    for (size_t i = 0; i < to[r].end - to[r].begin; ++i)
      out.set(to[r].begin + i, from[r].begin + i < from[r].end ? in.get(from[r].begin + i) : fill);
  }
}

// Rows of `lengths` from last to first, with gaps between some.
std::vector<slice> scattered(const std::vector<size_t>& lengths, size_t& size) {
  std::vector<slice> bounds(lengths.size());
  size = 0;
  for (size_t r = lengths.size(); r-- > 0; size = bounds[r].end) bounds[r] = {size + r % 3, size + r % 3 + lengths[r]};
  return bounds;
}

template <class T, class Offset>
void check_takes(size_t total) {
  size_t turn = 0;
  for (const std::vector<size_t>& lengths : some_lengths(total, 6)) {
    SCOPED_TRACE(++turn);
    const std::vector<int> starts = offsets_of(lengths, turn % 5), order = some_indices(lengths.size(), turn);
    const array<T> in(starts.back(), turn % 16 * alignof(T));
    const array<int> offsets(starts), indices(order);
    const auto rows = pick(ragged(in.in(), offsets.in()), indices.in());
    const std::vector<slice> from = picked(bounds_of(starts), order);
    const std::vector<Offset> ends = offsets_of<Offset>(lengths_of(from));
    array<Offset> measured(ends.size(), sizeof(Offset), 8);
    ASSERT_CUDA(measure(rows, measured.all()));
    expect_all(measured, ends);
    ASSERT_TRUE(measured.matches());
    array<T> out(ends.back(), turn * 7 % 16 * alignof(T), turn % 2 * 20);
    ASSERT_CUDA(copy(rows, ragged(out.all(), measured.in())));
    expect_rows(in, from, out, bounds_of(ends));
    ASSERT_TRUE(out.matches());
  }
}

TEST_F(copied_rows, picked_rows_are_measured_and_copied) {
  check_takes<byte, size_t>(emulated() ? 150000 : 20000000);
  check_takes<record<12, 4>, int>(emulated() ? 10000 : 2000000);
}

TEST_F(copied_rows, a_total_may_pass_32_bits) {
  REQUIRE_GPU();
  const size_t length = 1000003, count = huge_size / length + 1;
  const array<byte> in(length + 3);
  const array<int> offsets(std::vector<int>{0, 3, static_cast<int>(in.size())}), indices(std::vector<int>(count, 1));
  const auto rows = pick(ragged(in.in(), offsets.in()), indices.in());
  array<size_t> ends(count + 1);
  const huge_bytes out(count * length);
  ASSERT_CUDA(measure(rows, ends.all()));
  ASSERT_CUDA(copy(rows, ragged(out.all(), ends.in())));
  expect_all(ends, offsets_of<size_t>(std::vector<size_t>(count, length)));
  EXPECT_TRUE(ends.matches());
  EXPECT_EQ(0u, out.differences(in.in().subspan(3)));
}

template <class T>
void check_pads(size_t total, T fill) {
  size_t turn = 0;
  for (const std::vector<size_t>& lengths : some_lengths(total, 3)) {
    SCOPED_TRACE(++turn);
    size_t size = 0;
    const std::vector<slice> from = scattered(lengths, size);
    const array<T> in(size, turn % 16 * alignof(T));
    const array<slice> bounds(from);
    const auto rows = slices(in.in(), from.size(), listed_bounds{bounds.data()});

    const size_t width = size / std::max<size_t>(lengths.size(), 1) + turn;
    array<T> dense(width * lengths.size(), turn * 3 % 16 * alignof(T), 20);
    ASSERT_CUDA(pad(rows, fill, uniform(dense.all(), width)));
    expect_rows(in, from, dense, bounds_of(offsets_of(std::vector<size_t>(lengths.size(), width))), fill);
    ASSERT_TRUE(dense.matches());

    // Each row gets the length of another.
    const std::vector<slice> to = scattered({lengths.rbegin(), lengths.rend()}, size);
    const array<slice> targets(to);
    array<T> apart(size, turn * 5 % 16 * alignof(T));
    ASSERT_CUDA(pad(rows, fill, slices(apart.all(), to.size(), listed_bounds{targets.data()})));
    expect_rows(in, from, apart, to, fill);
    ASSERT_TRUE(apart.matches());
  }
}

TEST_F(copied_rows, slices_are_cut_or_filled) {
  check_pads<unsigned short>(emulated() ? 30000 : 5000000, 0x1234);
  check_pads<record<3>>(emulated() ? 20000 : 5000000, {{1, 2, 3}});
}

TEST_F(copied_rows, dense_rows_go_to_pitched_and_ragged_ones) {
  const size_t count = 301, length = 37, pitch = 41;
  const array<byte> in(count * length, 3);
  const std::vector<int> starts = offsets_of(std::vector<size_t>(count, length), 2);
  const array<int> offsets(starts);
  array<byte> jagged(starts.back() + 4, 1), padded((count - 1) * pitch + length, 5);
  ASSERT_CUDA(copy(uniform(in.in(), length), ragged(jagged.all(), offsets.in())));
  ASSERT_CUDA(copy(ragged(jagged.in(), offsets.in()), pitched(padded.data(), length, count, pitch)));
  for (size_t i = 0; i < in.size(); ++i) {
    jagged.set(i + 2, in.get(i));
    padded.set(i / length * pitch + i % length, in.get(i));
  }
  EXPECT_TRUE(jagged.matches());
  EXPECT_TRUE(padded.matches());
}

struct whole_span {
  size_t size;
  __device__ slice operator()(size_t) const { return {0, size}; }
};

TEST_F(copied_rows, mistakes_that_the_host_can_see_write_nothing) {
  const array<byte> in(100), out(100);
  const array<int> offsets(std::vector<int>{0, 40, 100}), indices(std::vector<int>{1, 0}), ends(5000);
  const auto rows = pick(ragged(in.in(), offsets.in()), indices.in());
  EXPECT_INVALID(measure(rows, ends.all().first(2)));
  EXPECT_INVALID(measure(rows, offsets.all()));
  EXPECT_INVALID(measure(pick(ragged(in.in(), offsets.in().first(1)), indices.in()), ends.all().first(3)));
  EXPECT_INVALID(copy(rows, ragged(out.all(), offsets.in().first(2))));
  EXPECT_INVALID(copy(rows, ragged(in.all(), offsets.in())));
  const auto many = slices(in.in(), ends.size() - 1, whole_span{1});
  const array<std::byte> scratch(measure.scratch_bytes(many, ends.all()), 1);
  EXPECT_INVALID(measure(many, ends.all(), warpmem::options{nullptr, scratch.all().subspan(1)}));
  EXPECT_TRUE(out.matches());
  EXPECT_TRUE(ends.matches());
}

TEST_F(copied_rowsDeathTest, bad_rows_assert) {
  const array<byte> in(100), out(100);
  const array<int> offsets(std::vector<int>{0, 40, 100}), falling(std::vector<int>{0, 60, 50}), ends(5000);
  const array<int> swapped(std::vector<int>{1, 0}), outside(std::vector<int>{0, -1});
  const auto rows = ragged(in.in(), offsets.in());
  EXPECT_ASSERTION(copy(pick(rows, swapped.in()), ragged(out.all(), offsets.in())), IN_CALL("copy", "wrong length"));
  EXPECT_ASSERTION(copy(pick(rows, outside.in()), ragged(out.all(), offsets.in())), IN_CALL("copy", "an index"));
  EXPECT_ASSERTION(copy(pick(rows, swapped.in()), ragged(out.all(), falling.in())),
                   IN_CALL("copy", "offsets decrease"));
  EXPECT_ASSERTION(measure(slices(in.in(), 2, whole_span{101}), ends.all().first(3)), IN_CALL("measure", "a slice"));
  const array<byte> large(500000);
  EXPECT_ASSERTION(measure(slices(large.in(), 4999, whole_span{large.size()}), ends.all()),
                   IN_CALL("measure", "total"));
}

template <class T>
void check_transposes() {
  const std::pair<size_t, size_t> shapes[] = {{1, 1},    {3, 2900}, {2900, 3},  {64, 64},
                                              {65, 700}, {700, 65}, {301, 333}, {288, 320}};
  size_t turn = 0;
  for (auto [rows, columns] : shapes) {
    if (sizeof(T) > 4 && rows * columns > 10000) rows = rows / 3 + 1, columns = columns / 3 + 1;
    if (!emulated() && rows * columns > 1) (turn % 2 == 0 ? columns : rows) *= 21;
    for (const size_t padding : {size_t{0}, ++turn}) {
      const size_t in_pitch = columns + padding, out_pitch = rows + padding * 2;
      const size_t offset = rows % 32 == 0 && padding == 0 ? 0 : turn * alignof(T);
      const array<T> in((rows - 1) * in_pitch + columns, offset);
      array<T> out((columns - 1) * out_pitch + rows, 3 * offset);
      ASSERT_CUDA(warpmem::transpose(pitched(in.in().data(), columns, rows, in_pitch * sizeof(T)),
                                     pitched(out.data(), rows, columns, out_pitch * sizeof(T))));
      for (size_t i = 0; i < rows * columns; ++i)
        out.set(i % columns * out_pitch + i / columns, in.get(i / columns * in_pitch + i % columns));
      ASSERT_TRUE(out.matches()) << rows << " by " << columns << ", padded by " << padding;
    }
  }
}

TEST_F(copied_rows, matrices_of_any_shape_are_transposed) {
  check_transposes<byte>();
  check_transposes<record<3>>();
  check_transposes<record<8, 2>>();
  check_transposes<record<36, 4>>();
  const array<byte> in(12), out(12);
  EXPECT_INVALID(warpmem::transpose(uniform(in.in(), 3), uniform(out.all(), 3)));
  EXPECT_INVALID(warpmem::transpose(uniform(in.in(), 3), in.all()));
}

TEST(transpose_plan, every_tile_fits_every_gpu) {
  const size_t sides[] = {1, 2, 3, 15, 31, 32, 33, 63, 64, 65, 100, 127, 128, 129, 255, 256, 257, 1000, 65537};
  for (size_t size = 1; size <= detail::transpose_tuning::max_element; ++size) {
    for (const size_t rows : sides) {
      for (const size_t columns : sides) {
        for (const size_t padding : {0, 1, 16}) {
          const auto plan = detail::plan_element_transpose(
              {size, rows, columns, columns * size + padding, rows * size + padding, false});
          ASSERT_LE(plan.shape.shared_bytes, detail::transpose_tuning::max_shared)
              << size << ' ' << rows << ' ' << columns;
        }
      }
    }
  }
}

template <class T>
void check_scatter_in_passes(detail::scatter_method method) {
  const size_t targets = (emulated() ? 200000 : 40000000) / sizeof(T) + 1;
  for (const int turn : {0, 1, 2}) {
    // Most targets, once each; the same directly, as if they were local; and a few targets, each many times.
    std::vector<int> order(targets);
    for (size_t i = 0; i < targets; ++i) order[i] = static_cast<int>(turn == 2 ? i % 7 * 401 : i);
    std::shuffle(order.begin(), order.end(), std::mt19937(turn));
    order.resize(targets - targets / 5);
    array<T> in(order.size(), 4), out(targets, 8, 12);
    for (size_t i = 0; turn == 2 && i < order.size(); ++i) in.set(i, out.get(order[i] + 1));
    in.upload();
    const array<int> indices(order);
    detail::passes_tuning tuning;
    tuning.min_output = 0;
    tuning.min_bin_bytes = 1024;
    tuning.window = targets / 3;
    tuning.min_pages = turn == 1 ? ~0u : 1;
    ASSERT_EQ(method, plan_scatter({in.size(), targets, sizeof(T), sizeof(T) <= 40, false}, tuning).method);
    const detail::scatter_call call(in.in(), indices.in(), out.all(), tuning);
    const array<std::byte> scratch(call.scratch_bytes(), 3);
    EXPECT_INVALID(call.run({nullptr, scratch.all().subspan(1)}));
    ASSERT_CUDA(call.run({nullptr, scratch.all()}));
    for (size_t i = 0; i < order.size(); ++i) out.set(order[i], in.get(i));
    ASSERT_TRUE(out.matches()) << "turn " << turn;
  }
}

TEST_F(copied_rows, a_scatter_with_scratch_runs_in_passes) {
  check_scatter_in_passes<record<12, 4>>(detail::scatter_method::binned);
  check_scatter_in_passes<record<50, 2>>(detail::scatter_method::inverted);
}

}  // namespace test
