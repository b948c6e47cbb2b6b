// split, filter and iota.
#include <warpmem/device/select.cuh>
#include <warpmem/transform.cuh>

#include "device/row_kinds.cuh"

namespace test {
using warpmem::filter;
using warpmem::iota;
using warpmem::split;
using selection = on_device;
using selectionDeathTest = on_device;

// Holds for about `chance` of 256 records.
struct sometimes {
  unsigned chance;

  template <class T>
  __host__ __device__ bool operator()(const T& value) const {
    const auto* const bytes = reinterpret_cast<const byte*>(&value);
    return static_cast<byte>(bytes[0] * 3 + bytes[sizeof(T) - 1] * 2) < chance;
  }
};

// Calls `check(elements, chance, turn)`, with sizes around those of words and tiles.
template <class T, class Check>
void for_sizes(Check check) {
  const size_t many = (emulated() ? 200000 : 60000000) / sizeof(T);
  const std::pair<size_t, unsigned> cases[] = {{0, 128},  {1, 0},          {1, 256},        {15, 100},        {33, 128},
                                               {many, 4}, {many + 1, 128}, {many / 2, 256}, {many / 2 + 3, 0}};
  size_t turn = 0;
  for (const auto& [count, chance] : cases) {
    SCOPED_TRACE(++turn);
    check(count, sometimes{chance}, turn);
  }
}

// Calls `run(out, count)` with room for all of `expected` and more, or for only some of it.
template <class T, class Run>
void check_selected(const std::vector<T>& expected, size_t counted, size_t turn, Run run) {
  array<T> out(turn % 4 == 3 ? expected.size() / 3 : expected.size() + turn % 2 * 3, turn % 5 * alignof(T));
  array<size_t> count(1, 8, 8);
  ASSERT_CUDA(run(out.all(), count.all()));
  expect_all(out, expected);
  count.set(0, counted);
  EXPECT_TRUE(count.matches());
  EXPECT_TRUE(out.matches());
}

template <class T>
void check_filters() {
  for_sizes<T>([](size_t size, sometimes keep, size_t turn) {
    const array<T> in(size, turn * 3 % 16 * alignof(T));
    std::vector<T> kept;
    for (size_t i = 0; i < size; ++i) {
      if (keep(in.get(i))) kept.push_back(in.get(i));
    }
    const test_stream stream(in.all(), turn % 2 == 0);
    check_selected(kept, kept.size(), turn,
                   [&](auto out, auto count) { return filter(in.in(), keep, out, count, stream); });
  });
}

TEST_F(selection, filter_keeps_records_of_any_size_in_order) {
  check_filters<byte>();
  check_filters<record<6, 2>>();
  check_filters<record<32, 4>>();
  check_filters<record<1030, 2>>();
}

struct twice_plus {
  __device__ unsigned operator()(size_t index, byte value) const { return static_cast<unsigned>(2 * index + value); }
};

TEST_F(selection, iota_counts_for_filter_and_transform) {
  for_sizes<size_t>([](size_t size, sometimes keep, size_t turn) {
    std::vector<unsigned> kept;
    for (unsigned i = 0; i < size; ++i) {
      if (keep(i)) kept.push_back(i);
    }
    check_selected(kept, kept.size(), turn,
                   [&](auto out, auto count) { return filter(iota<unsigned>(size), keep, out, count); });
    const array<byte> in(size, turn % 2);
    array<unsigned> out(size, turn % 2 * 4, 4);
    ASSERT_CUDA(warpmem::transform(warpmem::tuple{iota(size), in.in()}, out.all(), twice_plus{}));
    for (size_t i = 0; i < size; ++i) out.set(i, static_cast<unsigned>(2 * i + in.get(i)));
    EXPECT_TRUE(out.matches());
  });
}

template <class Offset, class T, class IsEnd>
std::vector<Offset> ends_of(const array<T>& values, IsEnd is_end) {
  std::vector<Offset> offsets{0};
  for (size_t i = 0; i < values.size(); ++i) {
    if (is_end(values.get(i)) || i + 1 == values.size()) offsets.push_back(static_cast<Offset>(i + 1));
  }
  return offsets;
}

template <class T, class Offset>
void check_splits() {
  for_sizes<T>([](size_t size, sometimes is_end, size_t turn) {
    const array<T> in(size, turn * 3 % 16 * alignof(T));
    const std::vector<Offset> ends = ends_of<Offset>(in, is_end);
    check_selected(ends, ends.size() - 1, turn,
                   [&](auto offsets, auto count) { return split(in.in(), is_end, offsets, count); });
  });
}

TEST_F(selection, split_ends_a_row_after_each_terminator) {
  check_splits<byte, size_t>();
  check_splits<unsigned short, int>();
  check_splits<record<12, 4>, unsigned>();
}

TEST_F(selection, counts_and_offsets_may_pass_32_bits) {
  REQUIRE_GPU();
  // `sometimes` sees five times a byte. Each period ends in the only byte for which that is 0.
  const size_t length = 10007, periods = huge_size / (length - 1) + 1;
  std::vector<byte> bytes(length);
  for (size_t i = 0; i + 1 < length; ++i) bytes[i] = static_cast<byte>(1 + i % 49);
  const array<byte> period(bytes);
  const huge_bytes in(periods * length), out(periods * length);
  in.fill(period.in());
  array<size_t> offsets(periods + 1), count(1);
  ASSERT_CUDA(split(in.all<const byte>(), sometimes{1}, offsets.all(), count.all()));
  expect_all(offsets, offsets_of<size_t>(std::vector<size_t>(periods, length)));
  count.set(0, periods);
  EXPECT_TRUE(offsets.matches());
  EXPECT_TRUE(count.matches());
  ASSERT_CUDA(filter(in.all<const byte>(), sometimes{256}, out.all(), count.all()));
  count.set(0, periods * length);
  EXPECT_TRUE(count.matches());
  EXPECT_EQ(0u, out.differences(period.in()));
}

// It only turns its states, so no tile can know its own without all those before it. State `trap` leaves the range.
struct turning_step {
  sometimes is_end;
  unsigned states, trap;

  __host__ __device__ bool operator()(unsigned& state, byte value) const {
    state = state == trap ? 99 : (state + value / 100) % states;
    return is_end(value) && state % 2 == 0;
  }
};

template <int States>
void check_finite_splits() {
  for_sizes<byte>([](size_t size, sometimes is_end, size_t turn) {
    const array<byte> in(size, turn * 3 % 16);
    const turning_step step{is_end, States - 1, States - 1};
    unsigned state = 1;
    const std::vector<int> ends = ends_of<int>(in, [&](byte value) { return step(state, value); });
    const test_stream stream(in.all(), turn % 2 == 0);
    check_selected(ends, ends.size() - 1, turn, [&](auto offsets, auto count) {
      return split(in.in(), 1u, warpmem::finite<States>(step), offsets, count, stream);
    });
  });
}

TEST_F(selection, split_follows_a_finite_step) {
  check_finite_splits<4>();
  check_finite_splits<16>();
}

TEST_F(selectionDeathTest, a_state_out_of_range_asserts) {
  const array<byte> in(1000);
  const array<int> offsets(10);
  const array<size_t> count(1);
  EXPECT_ASSERTION(split(in.in(), 1u, warpmem::finite<4>(turning_step{{9}, 4, 3}), offsets.all(), count.all()),
                   IN_CALL("split", "a state"));
}

TEST_F(selection, mistakes_that_the_host_can_see_write_nothing) {
  const array<byte> in(100000), out(100000);
  const array<int> offsets(10);
  const array<size_t> counts(2);
  const auto count = counts.all().first(1);
  const sometimes keep{128};
  EXPECT_INVALID(filter(in.in(), keep, in.all(), count));
  EXPECT_INVALID(filter(in.in(), keep, out.all(), counts.all()));
  EXPECT_INVALID(filter(iota<unsigned>(size_t{1} << 33), keep, span<unsigned>(), count));
  const span<const unsigned short> too_many(reinterpret_cast<const unsigned short*>(size_t{1} << 60), size_t{1} << 31);
  EXPECT_INVALID(split(too_many, keep, offsets.all(), count));
  const array<std::byte> scratch(filter.scratch_bytes(in.in(), keep, out.all(), count));
  EXPECT_INVALID(filter(in.in(), keep, out.all(), count, warpmem::options{nullptr, scratch.all().subspan(1)}));
  EXPECT_TRUE(out.matches());
  EXPECT_TRUE(offsets.matches());
  EXPECT_TRUE(counts.matches());
}

}  // namespace test
