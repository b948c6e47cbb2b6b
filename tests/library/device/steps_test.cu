// Steps that take pieces, stage a table or end early, and interleaved rows.
#include "device/columns.cuh"

namespace test {

template <int N>
struct piece_step {
  __host__ __device__ unsigned operator()(const unsigned& state, warpmem::piece<N> piece, int count) const {
    return hash_step{}(state + count, piece);
  }
};

template <int N>
struct piece_cipher {
  __host__ __device__ warpmem::piece<N> operator()(unsigned& state, warpmem::piece<N> piece, int count) const {
    state += count;
    const auto made = cipher_step<record<N>>{}(state, piece);
    memcpy(static_cast<void*>(&piece), &made, N);
    return piece;
  }
};

struct with_length {
  __host__ __device__ unsigned long long operator()(unsigned state, size_t length) const {
    return length << 32 | state;
  }
};

template <int N>
void check_pieces() {
  for (const auto& offsets : columns<int>(60000)) {
    array<byte> in(offsets.back(), 1), out(offsets.back(), 6, 9);
    const array<int> bounds(offsets);
    array<unsigned long long> hashes(offsets.size() - 1);
    // On a GPU, the marks also show that `fetch_word` still avoids its fault in ptxas.
    const auto rows = pieces<N>(ragged(warpmem::read_once(in.in()), bounds.in()));
    ASSERT_CUDA(fold(rows, seed, piece_step<N>{}, with_length{}, hashes.all()));
    ASSERT_CUDA(transduce(rows, seed, piece_cipher<N>{}, warpmem::read_once(out.all())));
    for (size_t r = 0; r < hashes.size(); ++r) {
      unsigned state = seed;
      for (int at = offsets[r]; at < offsets[r + 1]; at += N) {
        const int count = std::min(N, offsets[r + 1] - at);
        warpmem::piece<N> piece{};
        std::memcpy(static_cast<void*>(&piece), in.mirror() + at, count);
        piece = piece_cipher<N>{}(state, piece, count);
        std::memcpy(out.mirror() + at, &piece, count);
      }
      hashes.set(r, with_length{}(state, offsets[r + 1] - offsets[r]));
    }
    ASSERT_TRUE(hashes.matches());
    ASSERT_TRUE(out.matches());
  }
}

TEST_F(sequences, pieces_are_zero_filled_and_finish_gets_the_length) {
  check_pieces<4>();
  check_pieces<8>();
  check_pieces<16>();
}

TEST_F(sequences, pieces_of_wide_elements_go_to_an_output_that_is_less_aligned) {
  constexpr size_t length = 2001, count = 41, row_pieces = 2 * length;
  array<record<8, 8>> in(length * count, 8);
  array<record<8, 4>> out(in.size(), 4, 9);
  ASSERT_CUDA(transduce(pieces<4>(warpmem::uniform(in.in(), length)), seed, piece_cipher<4>{}, out.all()));
  for (size_t r = 0; r < count; ++r) {
    unsigned state = seed;
    for (size_t i = r * row_pieces; i < (r + 1) * row_pieces; ++i) {
      unsigned piece = 0;
      std::memcpy(&piece, in.mirror() + 4 * i, 4);
      piece = piece_cipher<4>{}(state, piece, 4);
      std::memcpy(out.mirror() + 4 * i, &piece, 4);
    }
  }
  EXPECT_TRUE(out.matches());
}

// A state with no default constructor, and a step with a staged table that ends its row early.
struct position {
  __host__ __device__ position(unsigned steps, unsigned sum) : steps(steps), sum(sum) {}
  unsigned steps, sum;
};

constexpr unsigned first_step = 0x5A000000;

struct weigh_until {
  struct storage {
    unsigned weights[256];
  };

  struct ready {
    const unsigned* weights;
    __device__ position operator()(position now, byte value) const { return {now.steps + 1, now.sum + weights[value]}; }
    __device__ bool done(position now) const {
      if (now.steps >> 24 != first_step >> 24) __trap();  // no row has this state
      return now.sum % 509 == 508;
    }
  };

  __device__ ready stage(const cooperative_groups::thread_block& block, storage& shared) const {
    for (unsigned i = block.thread_rank(); i < 256; i += block.size()) shared.weights[i] = i * i + 1;
    return {shared.weights};
  }
};

TEST_F(sequences, a_step_stages_its_table_and_ends_its_row_early) {
  for (const auto& offsets : columns<unsigned>(100000)) {
    array<byte> in(offsets.back(), 3);
    const array<unsigned> bounds(offsets);
    array<position> results(offsets.size() - 1);
    ASSERT_CUDA(fold(ragged(in.in(), bounds.in()), position(first_step, 0), weigh_until{}, results.all()));
    for (size_t r = 0; r < results.size(); ++r) {
      position now(first_step, 0);
      for (size_t i = offsets[r]; i < offsets[r + 1] && now.sum % 509 != 508; ++i)
        now = {now.steps + 1, now.sum + in.get(i) * in.get(i) + 1};
      results.set(r, now);
    }
    ASSERT_TRUE(results.matches());
  }
}

// Its table is large enough that a block takes several tiles.
struct substitute {
  struct storage {
    byte table[8192];
  };

  static __host__ __device__ byte entry(unsigned index) { return static_cast<byte>(index * 2654435761u >> 24); }

  __device__ auto stage(const cooperative_groups::thread_block& block, storage& shared) const {
    for (unsigned i = block.thread_rank(); i < 256; i += block.size()) shared.table[i * 32] = entry(i);
    return [&shared](byte& state, byte value) { return state = shared.table[(state ^ value) * 32]; };
  }
};

TEST_F(sequences, blocks_take_many_rows_and_several_tiles) {
  std::mt19937 random(9);
  for (const unsigned longest : {3, 90, 400}) {
    std::vector<unsigned> offsets{7};
    const size_t rows = emulated() ? 33001 : 1800001;
    // A rare long row overflows its tile.
    while (offsets.size() <= rows)
      offsets.push_back(offsets.back() + (random() % 5000 == 0 ? 30000 : random() % longest));
    array<byte> data(offsets.back(), 5, 9);
    const array<unsigned> bounds(offsets);
    ASSERT_CUDA(transduce(ragged(data.in(), bounds.in()), byte{1}, substitute{}, data.all()));
    for (size_t r = 0; r < rows; ++r) {
      byte state = 1;
      for (size_t i = offsets[r]; i < offsets[r + 1]; ++i) data.set(i, state = substitute::entry(state ^ data.get(i)));
    }
    ASSERT_TRUE(data.matches()) << longest;
  }
}

template <class In, class Out, int Word>
void check_interleaved() {
  for (const size_t length : {0, 1, 17, 100, 700}) {
    for (const size_t count : {1, 33, 70}) {
      const size_t size = warpmem::interleaved_size<In, Word>(length, count),
                   word = warpmem::interleaved_size<In, Word>(1, 1);
      const size_t offset = count % 2;
      array<In> in(length * count, offset * alignof(In)), woven(size, 3 * offset * alignof(In)),
          back(length * count, 0, 9);
      array<Out> out(size, offset * alignof(Out));
      array<unsigned> hashes(count);
      const auto rows = warpmem::interleaved<Word>(woven.all(), length, count);
      ASSERT_CUDA(warpmem::interleave(warpmem::pitched(in.data(), length, count, length * sizeof(In)), rows));
      ASSERT_CUDA(fold(rows, seed, hash_step{}, hashes.all()));
      ASSERT_CUDA(transduce(rows, seed, cipher_step<Out>{}, out.all()));
      ASSERT_CUDA(warpmem::deinterleave(rows, back.all()));
      EXPECT_INVALID(
          fold(warpmem::interleaved<Word>(woven.all(), length + word, count), seed, hash_step{}, hashes.all()));
      for (size_t r = 0; r < count; ++r) {
        unsigned state = seed;
        for (size_t i = 0; i < length; ++i) {
          const size_t at = (i / word * count + r) * word + i % word;
          const In value = in.get(r * length + i);
          woven.set(at, value);
          back.set(r * length + i, value);
          out.set(at, cipher_step<Out>{}(state, value));
        }
        hashes.set(r, state);
      }
      ASSERT_TRUE(woven.matches()) << count << " rows of " << length;
      ASSERT_TRUE(back.matches() && hashes.matches() && out.matches()) << count << " rows of " << length;
    }
  }
}

TEST_F(sequences, interleaved_rows) {
  check_interleaved<octet, octet, 0>();
  check_interleaved<record<4, 4>, record<3>, 1>();
}

TEST_F(sequences, interleaved_pieces_agree_with_plain_ones) {
  array<byte> in(37 * 45), woven(warpmem::interleaved_size<byte>(37, 45));
  array<unsigned> hashes(45);
  const auto rows = warpmem::interleaved(woven.all(), 37, 45);
  ASSERT_CUDA(warpmem::interleave(warpmem::uniform(in.in(), 37), rows));
  ASSERT_CUDA(fold(pieces<4>(rows), seed, piece_step<4>{}, hashes.all()));
  for (size_t r = 0; r < 45; ++r) {
    unsigned state = seed;
    for (size_t at = 0; at < 36; at += 4) state = piece_step<4>{}(state, in.get<unsigned>(r * 37 + at, 1), 4);
    hashes.set(r, piece_step<4>{}(state, in.get(r * 37 + 36), 1));
  }
  EXPECT_TRUE(hashes.matches());
}

}  // namespace test
