#include <numeric>

#include <warpmem/device/move.cuh>

#include "support.cuh"

namespace test {
using warpmem::copy;
using warpmem::gather;
using warpmem::pitched;
using warpmem::scatter;
using moves = on_device;

template <class Index>
std::vector<Index> shuffled(size_t range, size_t count) {
  std::vector<Index> order(range);
  std::iota(order.begin(), order.end(), Index{0});
  std::shuffle(order.begin(), order.end(), std::mt19937(4));
  order.resize(count);
  return order;
}

TEST_F(moves, copy_between_all_pairs_of_offsets) {
  const size_t lengths[] = {0, 1, 15, 16, 17, 33, 2047, 8191, 8192, 8193, 16385};
  for (size_t pair = 0; pair < 256; ++pair) {
    for (const size_t length : {lengths[pair % 11], lengths[(pair + 5) % 11]}) {
      array<byte> in(length, pair / 16), out(length, pair % 16 + pair % 3 * 48, pair % 2 * 20);
      ASSERT_CUDA(copy(in.in(), out.all()));
      std::copy_n(in.mirror(), length, out.mirror());
      ASSERT_TRUE(out.matches()) << "from offset " << pair / 16;
    }
  }
}

// Rows of every word width, on either side of each kernel's limits.
TEST_F(moves, rows_with_any_pitch_are_copied_gathered_and_scattered) {
  std::mt19937 random(5);
  for (const size_t length : {1, 2, 12, 15, 16, 17, 24, 50, 64, 101, 520, 2048, 9001, 20000}) {
    for (const size_t grain : {1, 2, 4, 8, 16}) {
      const size_t count = length > 1000 ? 3 : 150, chosen = count - 1;
      const size_t in_pitch = length + random() % 3 * grain, out_pitch = length + random() % 3 * grain;
      array<byte> in((count - 1) * in_pitch + length, random() % 4 * grain);
      array<byte> out((count - 1) * out_pitch + length, random() % 4 * grain);
      const std::vector<int> order = shuffled<int>(count, chosen);
      const array<int> indices(order);
      const auto from = [&](size_t rows) { return pitched(in.in().data(), length, rows, in_pitch); };
      const auto to = [&](size_t rows) { return pitched(out.data(), length, rows, out_pitch); };
      const auto expect = [&](size_t source, size_t target) {
        std::copy_n(in.mirror() + source * in_pitch, length, out.mirror() + target * out_pitch);
      };
      ASSERT_CUDA(gather(from(count), indices.in(), to(chosen)));
      for (size_t i = 0; i < chosen; ++i) expect(order[i], i);
      ASSERT_TRUE(out.matches()) << "gather of " << length;
      ASSERT_CUDA(scatter(from(chosen), indices.in(), to(count)));
      for (size_t i = 0; i < chosen; ++i) expect(i, order[i]);
      ASSERT_TRUE(out.matches()) << "scatter of " << length;
      ASSERT_CUDA(copy(from(count), to(count)));
      for (size_t i = 0; i < count; ++i) expect(i, i);
      ASSERT_TRUE(out.matches()) << "copy of " << length;
    }
  }
}

template <class T, class Index>
void check_records(size_t range) {
  for (const size_t count : {size_t{0}, size_t{1}, range - 2}) {
    const size_t offset = count % 4 * alignof(T);
    const std::vector<Index> order = shuffled<Index>(range, count);
    const array<Index> indices(order, sizeof(Index));
    array<T> in(range, offset), picked(count, 3 * offset, 20), spread(range, 2 * offset, 20);
    ASSERT_CUDA(gather(warpmem::reused(in.in()), indices.in(), picked.all()));
    ASSERT_CUDA(scatter(picked.in(), warpmem::read_once(indices.in()), warpmem::read_once(spread.all())));
    for (size_t i = 0; i < count; ++i) {
      picked.set(i, in.get(order[i]));
      spread.set(order[i], in.get(order[i]));
    }
    ASSERT_TRUE(picked.matches());
    ASSERT_TRUE(spread.matches());
  }
}

// Small sources are staged on chip, and the larger of each pair is not.
TEST_F(moves, records_by_any_index_type) {
  check_records<record<3>, byte>(256);
  check_records<record<1>, short>(4096);
  check_records<record<1>, short>(4097);
  check_records<float3, long long>(255);
  check_records<float3, long long>(1001);
  check_records<record<50>, signed char>(127);
  check_records<record<64, 32>, size_t>(303);
}

TEST_F(moves, embedding_rows_go_into_a_span_and_may_repeat) {
  array<byte> table(5 * 7), out(4 * 7);
  const array<int> indices({4, 0, 4, 2}, 0);
  ASSERT_CUDA(gather(warpmem::uniform(table.in(), 7), indices.in(), out.all()));
  for (size_t i = 0; i < out.size(); ++i) out.set(i, table.get(indices.get(i / 7) * 7 + i % 7));
  EXPECT_TRUE(out.matches());
}

TEST_F(moves, refuse_wrong_arguments_and_write_nothing) {
  array<byte> a(100), b(100);
  const array<int> indices({0, 1, 2, 3}, 0);
  const auto rows = warpmem::uniform(a.in(), 10);
  EXPECT_INVALID(copy(a.in(), b.all().first(99)));
  EXPECT_INVALID(copy(b.in(), b.all()));
  EXPECT_INVALID(copy(b.in().first(50), b.all().subspan(49, 50)));
  EXPECT_INVALID(gather(rows, indices.in(), b.all().first(41)));
  EXPECT_INVALID(gather(rows, indices.in(), b.all().first(50)));
  EXPECT_INVALID(gather(rows, indices.in(), a.all().first(40)));
  EXPECT_INVALID(gather(rows, span(reinterpret_cast<const int*>(b.data()), 4), b.all().first(40)));
  EXPECT_INVALID(gather(rows, span(reinterpret_cast<const int*>(a.data() + 1), 4), b.all().first(40)));
  EXPECT_INVALID(scatter(pitched(a.in().data(), 10, 4, 10), indices.in(), pitched(b.data(), 9, 4, 10)));
  EXPECT_INVALID(scatter(pitched(a.in().data(), 10, 5, 10), indices.in(), pitched(b.data(), 10, 5, 10)));
  EXPECT_TRUE(a.matches() && b.matches());
}

using move_DeathTest = on_device;
TEST_F(move_DeathTest, an_index_out_of_range_stops_the_kernel) {
  const array<byte> in(30), out(30);
  const array<int> beyond({0, 3}, 0), negative({-1, 0}, 0);
  const auto rows = [](auto* first, size_t count) { return pitched(first, 10, count, 10); };
  EXPECT_ASSERTION(gather(rows(in.in().data(), 3), beyond.in(), rows(out.data(), 2)), "warpmem::gather");
  EXPECT_ASSERTION(scatter(rows(in.in().data(), 2), negative.in(), rows(out.data(), 3)), "warpmem::scatter");
  const array<record<3>> palette(7), colour(1);
  const array<byte> seventh(std::vector<byte>{7});
  EXPECT_ASSERTION(gather(warpmem::reused(palette.in()), seventh.in(), colour.all()), "outside the input");
}

}  // namespace test
