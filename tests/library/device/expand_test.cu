// measure and expand with a step, and fold over rows that lie anywhere.
#include "device/row_kinds.cuh"

namespace test {
using warpmem::expand;
using warpmem::finite;
using expansions = on_device;
using expansionsDeathTest = on_device;

// Rows of one column, as slices of several kinds: in order and trimmed, every other one, and at random.
std::vector<slice> some_slices(const std::vector<size_t>& lengths, size_t turn) {
  std::vector<slice> bounds = bounds_of(offsets_of(lengths, turn % 4));
  if (turn % 3 != 0) return picked(bounds, some_indices(bounds.size(), turn));
  for (slice& row : bounds) row = row.end - row.begin < 2 ? slice{0, 0} : slice{row.begin, row.end - 1 - row.end % 2};
  return bounds;
}

size_t size_for(const std::vector<slice>& bounds) {
  size_t size = 0;
  for (const slice row : bounds) size = std::max(size, row.end);
  return size;
}

struct times_31_plus {
  __host__ __device__ unsigned operator()(unsigned state, byte value) const { return state * 31 + value; }
};

struct join_times_31 {
  __device__ unsigned operator()(unsigned left, unsigned right, size_t length) const {
    for (unsigned power = 31; length != 0; length /= 2, power *= power) left *= length % 2 != 0 ? power : 1;
    return left + right;
  }
};

TEST_F(expansions, slices_are_folded) {
  size_t turn = 0;
  for (const std::vector<size_t>& lengths : some_lengths(emulated() ? 200000 : 30000000, 10)) {
    SCOPED_TRACE(++turn);
    const std::vector<slice> from = some_slices(lengths, turn);
    const array<byte> in(size_for(from), turn % 16);
    const array<slice> bounds(from);
    array<unsigned> results(from.size(), 4, 4), cut(from.size());
    const test_stream stream(in.all(), turn % 4 == 0);
    const auto rows = slices(in.in(), from.size(), listed_bounds{bounds.data()});
    const auto init = per_row(warpmem::iota<unsigned>(from.size()));
    ASSERT_CUDA(fold(rows, init, times_31_plus{}, results.all(), stream));
    ASSERT_CUDA(fold(rows, init, warpmem::combining(times_31_plus{}, 0u, join_times_31{}), cut.all(), stream));
    for (unsigned r = 0; r < from.size(); ++r) {
      unsigned state = r;
      for (size_t i = from[r].begin; i < from[r].end; ++i) state = times_31_plus{}(state, in.get(i));
      results.set(r, state);
      cut.set(r, state);
    }
    ASSERT_TRUE(results.matches());
    ASSERT_TRUE(cut.matches());
  }
}

// Puts nothing, one value or two, by its state and the byte, and `burst` for one byte in 256. It only turns its states.
template <class Out>
struct varied_step {
  unsigned states, burst;

  template <class Put>
  __host__ __device__ void operator()(unsigned& state, byte value, Put put) const {
    const unsigned times = value == 7 ? burst : (value + state) % 8 / 3;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (unsigned i = 0; i < times; ++i) put(made(value + i + state));
    state = (state + value / 100) % states;
  }

  // As a finish.
  template <class Put>
  __host__ __device__ void operator()(unsigned& state, Put put) const {
    if (state % 2 == 0) put(made(++state));
  }

  static __host__ __device__ Out made(unsigned value) {
    Out out;
    for (size_t i = 0; i < sizeof(Out); ++i) out.at[i] = static_cast<byte>(value + 9 * i);
    return out;
  }
};

template <class Out>
struct appender {
  std::vector<Out>* all;
  __host__ __device__ void operator()([[maybe_unused]] const Out& value) const {
#ifndef __CUDA_ARCH__
    all->push_back(value);
#endif
  }
};

// `walk(row, state, put)` is the serial loop over a row. Each row starts from its own state, and keeps its last.
template <class Out, class Offset, class Rows, class Step, class Finish, class Walk>
void check_expansion(Rows rows, size_t count, Step step, Finish finish, Walk walk, size_t turn, cudaStream_t stream) {
  std::vector<unsigned> first_states(count);
  for (size_t r = 0; r < count; ++r) first_states[r] = r % 2;
  array<unsigned> states(first_states);
  array<Offset> offsets(count + 1, sizeof(Offset), 8);
  const auto init = per_row(states.in(), states.all());
  const array<std::byte> scratch(turn % 2 * measure.scratch_bytes(rows, init, step, finish, offsets.all()), 1);
  ASSERT_CUDA(measure(rows, init, step, finish, offsets.all(), warpmem::options{stream, scratch.all()}));
  ASSERT_TRUE(states.matches());
  std::vector<Out> made;
  offsets.set(0, 0);
  for (size_t r = 0; r < count; ++r) {
    walk(r, first_states[r], appender<Out>{&made});
    finish(first_states[r], appender<Out>{&made});
    states.set(r, first_states[r]);
    offsets.set(r + 1, static_cast<Offset>(made.size()));
  }
  ASSERT_TRUE(offsets.matches());
  array<Out> out(made.size(), turn * 5 % 16 * alignof(Out), turn % 2 * 20);
  ASSERT_CUDA(expand(rows, init, step, finish, ragged(out.all(), offsets.in()), stream));
  expect_all(out, made);
  ASSERT_TRUE(out.matches());
  ASSERT_TRUE(states.matches());
}

// In every fifth turn, a few bytes put far more than a tile holds.
unsigned burst_for(size_t turn, size_t size) { return turn % 5 != 0 ? 3 : (size < 3000 ? 70000 : 700); }

TEST_F(expansions, ragged_rows_are_expanded_by_a_finite_step) {
  size_t turn = 0;
  std::vector<std::vector<size_t>> all = some_lengths(emulated() ? 120000 : 20000000, 5);
  all.insert(all.begin() + 9, {2500});
  for (const std::vector<size_t>& lengths : all) {
    SCOPED_TRACE(++turn);
    const std::vector<int> starts = offsets_of(lengths, turn % 4);
    const array<byte> in(starts.back(), turn % 16);
    const array<int> offsets(starts);
    const varied_step<octet> step{3, burst_for(turn, in.size())};
    const auto walk = [&](size_t r, unsigned& state, auto put) {
      for (int i = starts[r]; i < starts[r + 1]; ++i) step(state, in.get(i), put);
    };
    check_expansion<octet, size_t>(ragged(in.in(), offsets.in()), lengths.size(), finite<3>(step), step, walk, turn,
                                   test_stream(in.all(), turn % 3 == 0));
    if (HasFailure()) return;
  }
}

TEST_F(expansions, a_total_may_pass_32_bits) {
  REQUIRE_GPU();
  const varied_step<octet> step{3, 900};
  // In tiles and rounds, and in parts.
  for (const size_t length : {701, 3000017}) {
    std::vector<byte> bytes(length);
    for (size_t i = 0; i < length; ++i) bytes[i] = static_cast<byte>(i * 37 + i / 255);
    std::vector<octet> made;
    unsigned state = 0;
    for (const byte each : bytes) step(state, each, appender<octet>{&made});
    step(state, appender<octet>{&made});
    const size_t count = huge_size / made.size() + 1;
    const array<byte> row(bytes);
    const array<octet> expected(made);
    const huge_bytes in(count * length), out(count * made.size());
    in.fill(row.in());
    const array<int> offsets(offsets_of(std::vector<size_t>(count, length)));
    const array<unsigned> starts(std::vector<unsigned>(count, 0));
    array<size_t> ends(count + 1);
    const auto rows = ragged(in.all<const byte>(), offsets.in());
    ASSERT_CUDA(measure(rows, per_row(starts.in()), finite<3>(step), step, ends.all()));
    ASSERT_CUDA(expand(rows, per_row(starts.in()), finite<3>(step), step, ragged(out.all<octet>(), ends.in())));
    expect_all(ends, offsets_of<size_t>(std::vector<size_t>(count, made.size())));
    EXPECT_TRUE(ends.matches());
    EXPECT_EQ(0u, out.differences({expected.data()->at, made.size()}));
  }
}

using wide = record<6, 2>;

struct piece_step : varied_step<wide> {
  template <class Put>
  __host__ __device__ void operator()(unsigned& state, unsigned piece, int count, Put put) const {
    varied_step::operator()(state, static_cast<byte>(piece * 0x01030507 >> 24 ^ count), put);
  }
};

TEST_F(expansions, slices_are_expanded_in_pieces) {
  size_t turn = 0;
  std::vector<std::vector<size_t>> all = some_lengths(emulated() ? 150000 : 20000000, 8);
  all.insert(all.begin() + 14, {900, 1000, 1000});
  for (const std::vector<size_t>& lengths : all) {
    SCOPED_TRACE(++turn);
    const std::vector<slice> from = some_slices(lengths, turn);
    const array<byte> in(size_for(from), turn % 16);
    const array<slice> bounds(from);
    const piece_step step{{5, burst_for(turn, in.size())}};
    const auto walk = [&](size_t r, unsigned& state, auto put) {
      for (size_t at = from[r].begin; at < from[r].end; at += 4) {
        const auto count = static_cast<int>(std::min<size_t>(from[r].end - at, 4));
        unsigned piece = 0;
        for (int i = 0; i < count; ++i) piece |= unsigned{in.get(at + i)} << 8 * i;
        step(state, piece, count, put);
      }
    };
    check_expansion<wide, int>(pieces<4>(slices(in.in(), from.size(), listed_bounds{bounds.data()})), from.size(), step,
                               varied_step<wide>{}, walk, turn, test_stream(in.all(), turn % 4 == 0));
    if (HasFailure()) return;
  }
}

TEST_F(expansionsDeathTest, wrong_lengths_and_states_assert) {
  const varied_step<octet> step{3, 3}, too_many_states{4, 3};
  // In a tile, in rounds, and in parts.
  for (const int length : {50, 1500, 40000}) {
    const array<byte> in(std::vector<byte>(length, 103));  // puts 2, 0 and 0 in turn
    const array<int> offsets(std::vector<int>{0, length});
    const array<unsigned> states(std::vector<unsigned>{0});
    const array<octet> out(length);
    const auto rows = ragged(in.in(), offsets.in());
    const auto init = per_row(states.in(), states.all());
    const array<size_t> wrong(std::vector<size_t>{0, length == 1500 ? in.size() / 3 : in.size()});
    EXPECT_ASSERTION(expand(rows, init, finite<3>(step), step, ragged(out.all(), wrong.in())),
                     IN_CALL("expand", "wrong length"));
    EXPECT_ASSERTION(measure(rows, init, finite<3>(too_many_states), step, wrong.all()), IN_CALL("measure", "a state"));
  }
}

}  // namespace test
