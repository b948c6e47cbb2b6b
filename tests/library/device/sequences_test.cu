#include "device/columns.cuh"

namespace test {

template <class In, class Out, class Offset>
void check_ragged(size_t total) {
  size_t turn = 0;
  for (const auto& offsets : columns<Offset>(total)) {
    const size_t rows = offsets.size() - 1, size = offsets.back() + ++turn % 2 * 11;
    array<In> in(size, turn % 5 * alignof(In));
    array<Out> out(size, turn % 7 * alignof(Out), turn % 3 * 9);
    const array<Offset> bounds(offsets, turn % 4 * sizeof(Offset));
    array<unsigned> hashes(rows, 4, 8);
    ASSERT_CUDA(fold(ragged(in.in(), bounds.in()), seed, hash_step{}, hashes.all()));
    ASSERT_CUDA(transduce(ragged(in.in(), bounds.in()), seed, cipher_step<Out>{}, out.all()));
    for (size_t r = 0; r < rows; ++r) {
      unsigned state = seed;
      for (Offset i = offsets[r]; i < offsets[r + 1]; ++i) out.set(i, cipher_step<Out>{}(state, in.get(i)));
      hashes.set(r, state);
    }
    ASSERT_TRUE(hashes.matches()) << "column " << turn;
    ASSERT_TRUE(out.matches()) << "column " << turn;
  }
}

TEST_F(sequences, ragged_bytes) { check_ragged<octet, octet, int>(emulated() ? 300000 : 20000000); }

TEST_F(sequences, ragged_elements_of_other_types) {
  check_ragged<record<4, 4>, record<2, 2>, unsigned long long>(40000);
  check_ragged<record<2, 2>, record<12, 4>, unsigned>(40000);
  check_ragged<record<7>, record<7>, long long>(20000);
  check_ragged<record<260, 4>, octet, int>(1000);
}

TEST_F(sequences, uniform_and_pitched_rows_with_a_state_each) {
  for (const size_t length : {0, 1, 7, 64, 100, 128, 300, 1001, 1024, 5000}) {
    for (const size_t padding : {0, 3, 200}) {
      const size_t count = length > 1000 ? 35 : 333, pitch = length + padding,
                   out_pitch = length + padding / 3 * (length % 2);
      array<octet> in((count - 1) * pitch + length, padding % 16), out((count - 1) * out_pitch + length, 5);
      array<unsigned> starts(count), finals(count, 0, 4), hashes(count);
      const auto rows = warpmem::pitched(in.in().data(), length, count, pitch);
      if (padding == 0 && length != 0) {
        ASSERT_CUDA(fold(warpmem::uniform(in.in(), length), per_row(starts.in()), hash_step{}, hashes.all()));
      } else {
        ASSERT_CUDA(fold(rows, per_row(starts.in()), hash_step{}, hashes.all()));
      }
      ASSERT_CUDA(transduce(rows, per_row(starts.in(), finals.all()), cipher_step<octet>{},
                            warpmem::pitched(out.data(), length, count, out_pitch)));
      for (size_t r = 0; r < count; ++r) {
        unsigned state = starts.get(r);
        for (size_t i = 0; i < length; ++i)
          out.set(r * out_pitch + i, cipher_step<octet>{}(state, in.get(r * pitch + i)));
        finals.set(r, state);
        hashes.set(r, state);
      }
      ASSERT_TRUE(out.matches()) << length << " + " << padding;
      ASSERT_TRUE(finals.matches() && hashes.matches()) << length << " + " << padding;
    }
  }
}

TEST_F(sequences, a_long_stream_can_be_fed_in_parts_and_in_place) {
  array<octet> data(50 * 700, 3, 9);
  array<unsigned> states(50);
  for (const size_t first : {0, 301}) {
    const auto part = warpmem::pitched(data.data() + first, first == 0 ? 301 : 399, 50, 700);
    ASSERT_CUDA(transduce(part, per_row(states.all(), states.all()), cipher_step<octet>{}, part));
  }
  for (size_t r = 0; r < 50; ++r) {
    unsigned state = states.get(r);
    for (size_t i = r * 700; i < r * 700 + 700; ++i) data.set(i, cipher_step<octet>{}(state, data.get(i)));
    states.set(r, state);
  }
  EXPECT_TRUE(data.matches() && states.matches());
}

TEST_F(sequences, refuse_wrong_arguments_and_write_nothing) {
  array<octet> values(100), out(100);
  array<unsigned> results(4), states(5);
  const array<int> offsets({0, 10, 20, 30, 100}, 0);
  const auto rows = ragged(values.in(), offsets.in());
  const auto as_results = [](auto* first) { return span(reinterpret_cast<unsigned*>(first), 4); };
  EXPECT_INVALID(fold(rows, seed, hash_step{}, results.all().first(3)));
  EXPECT_INVALID(fold(rows, seed, hash_step{}, as_results(values.data())));
  EXPECT_INVALID(fold(rows, seed, hash_step{}, as_results(offsets.data())));
  EXPECT_INVALID(fold(rows, seed, hash_step{}, as_results(out.data() + 1)));
  EXPECT_INVALID(transduce(rows, seed, cipher_step<octet>{}, out.all().first(99)));
  EXPECT_INVALID(
      transduce(ragged(values.in().first(99), offsets.in()), seed, cipher_step<octet>{}, values.all().last(99)));
  const auto equal = warpmem::uniform(values.in(), 25);
  EXPECT_INVALID(fold(warpmem::uniform(values.in(), 24), per_row(states.in().first(4)), hash_step{}, results.all()));
  EXPECT_INVALID(fold(equal, per_row(states.in()), hash_step{}, results.all()));
  EXPECT_INVALID(fold(equal, per_row(states.in().first(4), states.all().last(4)), hash_step{}, results.all()));
  EXPECT_INVALID(fold(equal, per_row(states.in().first(4), results.all()), hash_step{}, results.all()));
  EXPECT_TRUE(values.matches() && out.matches() && results.matches() && states.matches());
  EXPECT_EQ(cudaSuccess,
            fold(ragged(values.in(), offsets.in().first(0)), seed, hash_step{}, results.all().first(0), nullptr));
}

// One bad offset among `rows` rows of `length`.
cudaError_t with_bad_offset(int rows, int length, int at, int value, bool writes) {
  std::vector<int> offsets(rows + 1);
  for (int r = 0; r <= rows; ++r) offsets[r] = r == at ? value : r * length;
  const array<octet> values(rows * length);
  const array<int> bounds(offsets);
  const array<unsigned> results(rows);
  const auto column = ragged(values.in(), bounds.in());
  const cudaError_t status = writes ? transduce(column, seed, cipher_step<octet>{}, values.all())
                                    : fold(column, seed, hash_step{}, results.all());
  return status == cudaSuccess ? cudaDeviceSynchronize() : status;
}

using sequence_DeathTest = on_device;
TEST_F(sequence_DeathTest, bad_offsets_stop_the_kernel) {
  const char* message = "offsets decrease or pass the end";
  EXPECT_ASSERTION(with_bad_offset(5000, 9, 1234, 5, false), message);
  EXPECT_ASSERTION(with_bad_offset(5000, 9, 2048, 1 << 30, true), "warpmem::transduce");
  EXPECT_ASSERTION(with_bad_offset(5000, 9, 5000, 45001, false), "warpmem::fold");
  EXPECT_ASSERTION(with_bad_offset(5000, 9, 0, -1, true), message);
  EXPECT_ASSERTION(with_bad_offset(900, 300, 441, 5, true), message);
  EXPECT_ASSERTION(with_bad_offset(90, 3000, 41, -7, false), message);
}

}  // namespace test
