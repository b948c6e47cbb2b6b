#include <warpmem/device/table_owner.cuh>

#include "support.cuh"

namespace test {
using warpmem::placement;
using tables = on_device;

// Every thread reads every row, each starting elsewhere, whole and by one run-time column. Unless the placement is
// shuffle, odd threads do so in a branch of their own.
template <class Table, class T, size_t Rows, size_t Columns>
__global__ void read_table(const __grid_constant__ typename Table::handle source, span<T> out) {
  __shared__ typename Table::storage storage;
  const auto table = Table::stage(cooperative_groups::this_thread_block(), storage, source);
  const unsigned t = thread_rank();
  const auto read = [&](unsigned turn) {
    const unsigned row = (turn + 7 * t) % Rows;
    T* to = &out[(t * Rows + turn) * (Columns + 1)];
    for (const T& entry : table.row(row)) *to++ = entry;
    *to = table(row, (turn + t) % Columns);
  };
  if (Table::where != placement::shuffle && t % 2 == 1) {
    for (unsigned turn = Rows; turn > 0; --turn) read(turn - 1);
  } else {
#pragma unroll 1
    for (unsigned turn = 0; turn < Rows; ++turn) read(turn);
  }
}

template <class T, size_t Rows, size_t Columns, placement Where = warpmem::table<T, Rows, Columns>::where,
          size_t... Budget>
void check_table() {
  using table = warpmem::table<T, Rows, Columns, Where, Budget...>;
  array<T> values(Rows * Columns);
  warpmem::table_owner<table> first;
  ASSERT_CUDA(first.assign(values.in()));
  EXPECT_INVALID(first.assign(values.in().subspan(1)));
  const warpmem::table_owner<table> owner(std::move(first));
  for (const dim3 block : {dim3(1), dim3(33), dim3(8, 5)}) {
    array<T> out(threads_of(block) * Rows * (Columns + 1));
    read_table<table, T, Rows, Columns><<<1, block>>>(owner.handle(), out.all());
    for (size_t i = 0; i < out.size(); ++i) {
      const size_t column = i % (Columns + 1), turn = i / (Columns + 1) % Rows, t = i / (Columns + 1) / Rows;
      out.set(i, values.get((turn + 7 * t) % Rows * Columns + (column < Columns ? column : (turn + t) % Columns)));
    }
    ASSERT_TRUE(out.matches()) << Rows << " x " << Columns << " in placement " << static_cast<int>(Where);
  }
}

template <class T, size_t Rows, size_t Columns>
void check_placements() {
  check_table<T, Rows, Columns, placement::constant>();
  check_table<T, Rows, Columns, placement::global>();
  check_table<T, Rows, Columns, placement::texture>();
  check_table<T, Rows, Columns, placement::shared>();
  check_table<T, Rows, Columns, placement::transposed>();
  check_table<T, Rows, Columns, placement::replicated>();
  check_table<T, Rows, Columns, placement::shuffle>();
}

TEST_F(tables, every_placement_gives_the_same_values) {
  check_placements<record<16, 16>, 1, 2>();
  check_placements<record<3>, 31, 3>();
  check_placements<float, 32, 8>();
  check_placements<short, 33, 2>();
  check_placements<byte, 256, 1>();
}

TEST_F(tables, permute_serves_sixteen_bytes) {
  check_table<byte, 16, 1, placement::permute>();
  check_table<short, 4, 2, placement::permute>();
  check_table<record<3>, 5, 1, placement::permute>();
  check_table<double, 1, 2, placement::permute>();
}

TEST_F(tables, copies_fit_their_budget) {
  static_assert(sizeof(warpmem::table<float, 256, 1, placement::replicated>::storage) == 32 * 1024);
  static_assert(sizeof(warpmem::table<float, 256, 1, placement::replicated, 5000>::storage) == 4 * 1024);
  check_table<float, 256, 1, placement::replicated, 5000>();
  check_table<record<12, 4>, 70, 1>();
  // Rows that are no whole words are padded among copies, and not when only one fits.
  check_table<short, 47, 5, placement::replicated>();
  check_table<byte, 99, 3, placement::replicated, 1000>();
  check_table<byte, 99, 3, placement::replicated, 300>();
}

TEST(default_placement, is_safe_in_divergent_code_and_fits) {
  for (size_t entry = 1; entry <= 16; ++entry) {
    for (const size_t rows : {1, 16, 32, 33, 256, 5000, 100000}) {
      for (const size_t columns : {1, 3, 8, 500}) {
        const placement chosen = warpmem::detail::default_placement(entry, rows, columns);
        EXPECT_NE(chosen, placement::shuffle);
        EXPECT_TRUE(chosen == placement::global || warpmem::detail::bit_ceil(entry) * rows * columns <= 32 * 1024)
            << entry << " " << rows << " " << columns;
      }
    }
  }
}

__constant__ float constant_values[6];

template <placement Where>
__global__ void read_span(span<const float> source, span<float> out) {
  using table = warpmem::table<float, 3, 2, Where>;
  __shared__ typename table::storage storage;
  if (Where == placement::constant) source = constant_values;
  out[threadIdx.x] = table::stage(cooperative_groups::this_thread_block(), storage, source).row(threadIdx.x)[1];
}

TEST_F(tables, stage_from_a_span_at_an_odd_offset_or_a_constant_array) {
  array<float> values({1, 2, 3, 4, 5, 6}, 4), out(9);
  ASSERT_CUDA(cudaMemcpyToSymbol(constant_values, values.mirror(), sizeof(constant_values)));
  read_span<placement::global><<<1, 3>>>(values.in(), out.all());
  read_span<placement::transposed><<<1, 3>>>(values.in(), out.all().subspan(3));
  read_span<placement::constant><<<1, 3>>>({}, out.all().subspan(6));
  for (size_t i = 0; i < 9; ++i) out.set(i, 2.0f * (i % 3) + 2);
  EXPECT_TRUE(out.matches());
}

using table_DeathTest = on_device;
TEST_F(table_DeathTest, a_wrong_size_stops_the_kernel) {
  const array<float> values(5), out(3);
  const auto stage = [&] { read_span<placement::transposed><<<1, 3>>>(values.in(), out.all()); };
  EXPECT_ASSERTION(stage(), "size is not rows");
}

}  // namespace test
