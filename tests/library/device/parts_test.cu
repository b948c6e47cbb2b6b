// Steps that let long rows be cut into parts: combining and finite.
#include <numeric>

#include "device/columns.cuh"

namespace test {
using warpmem::combining;
using warpmem::finite;
using parts = on_device;

constexpr unsigned multiplier = 16777619u;

// A polynomial hash, which is not commutative, and whose parts combine only by their lengths.
struct polynomial_step {
  template <class T>
  __host__ __device__ unsigned operator()(unsigned state, const T& value) const {
    return state * multiplier + hash_step{}(1, value);
  }
};

template <class Out>
struct polynomial_cipher {
  template <class T>
  __host__ __device__ Out operator()(unsigned& state, const T& value) const {
    unsigned copy = state = polynomial_step{}(state, value);
    return cipher_step<Out>{}(copy, value);
  }
};

struct polynomial_combine {
  unsigned elements_per_step = 1;

  __host__ __device__ unsigned operator()(unsigned left, unsigned right, size_t right_length) const {
    size_t steps = (right_length + elements_per_step - 1) / elements_per_step;
    for (unsigned power = multiplier; steps != 0; steps /= 2, power *= power) left *= steps % 2 != 0 ? power : 1;
    return left + right;
  }
};

// Short rows, rows that one warp takes whole, rows of a few parts, and rows of so many that a block joins them.
std::vector<std::vector<unsigned>> mixed_columns(size_t element_size) {
  const auto column = [&](unsigned first, const std::vector<size_t>& bytes) {
    std::vector<unsigned> offsets{first};
    for (const size_t each : bytes) offsets.push_back(offsets.back() + each / element_size);
    return offsets;
  };
  std::vector<size_t> among_short(900), alike(40, 9001);
  for (size_t r = 0; r < among_short.size(); ++r) among_short[r] = r % 131 == 7 ? 2000 + r * r % 30011 : r * r % 61;
  return {column(0, {emulated() ? 300001u : 90000001u}),
          column(5, {0, 70001, 3, 0, 2049, 8192, 8193, 16384, 280003, 0}), column(3, among_short), column(0, alike),
          column(9, {5, 0, 1000})};
}

// Runs `folding` and `transducing` over each column, and `serial` on the CPU.
template <class In, class Out, class State, class Folding, class Transducing, class Serial>
void check_cut_rows(State modulus, Folding folding, Transducing transducing, Serial serial) {
  size_t turn = 0;
  for (const auto& offsets : mixed_columns(sizeof(In))) {
    const size_t rows = offsets.size() - 1, size = offsets.back() + ++turn % 2 * 11;
    array<In> in(size, turn % 5 * alignof(In));
    array<Out> out(size, turn % 7 * alignof(Out), 9);
    const array<unsigned> bounds(offsets);
    array<State> states(rows), results(rows, 0, 8);
    for (size_t r = 0; r < rows; ++r) states.set(r, states.get(r) % modulus);
    states.upload();
    const auto column = ragged(in.in(), bounds.in());
    ASSERT_CUDA(fold(column, per_row(states.in()), folding, results.all()));
    ASSERT_CUDA(transduce(column, per_row(states.all(), states.all()), transducing, out.all()));
    for (size_t r = 0; r < rows; ++r) {
      State state = states.get(r);
      for (size_t i = offsets[r]; i < offsets[r + 1]; ++i) out.set(i, serial(state, in.get(i)));
      results.set(r, state);
      states.set(r, state);
    }
    ASSERT_TRUE(results.matches()) << "column " << turn;
    ASSERT_TRUE(out.matches()) << "column " << turn;
    ASSERT_TRUE(states.matches()) << "column " << turn;
  }
}

template <class In, class Out>
void check_combining() {
  check_cut_rows<In, Out>(~0u, combining(polynomial_step{}, 0, polynomial_combine{}),
                          combining(polynomial_cipher<Out>{}, 0, polynomial_combine{}), polynomial_cipher<Out>{});
}

TEST_F(parts, combining_gives_the_serial_results) {
  check_combining<octet, octet>();
  check_combining<record<12, 4>, record<2, 2>>();
}

struct polynomial_pieces {
  __host__ __device__ std::uint64_t operator()(unsigned& state, std::uint64_t piece, int count) const {
    state = polynomial_step{}(state, piece) + count;
    return piece ^ state * 0x100000001;
  }
};

TEST_F(parts, cuts_fall_between_pieces_in_place) {
  for (const auto& offsets : mixed_columns(1)) {
    array<byte> data(offsets.back(), 3, 9);
    const array<unsigned> bounds(offsets);
    const auto step = combining(polynomial_pieces{}, 0, polynomial_combine{8});
    ASSERT_CUDA(transduce(pieces<8>(ragged(data.in(), bounds.in())), seed, step, data.all()));
    for (size_t r = 0; r + 1 < offsets.size(); ++r) {
      unsigned state = seed;
      for (size_t at = offsets[r]; at < offsets[r + 1]; at += 8) {
        const int count = static_cast<int>(std::min<size_t>(8, offsets[r + 1] - at));
        std::uint64_t piece = 0;
        std::memcpy(&piece, data.mirror() + at, count);
        piece = polynomial_pieces{}(state, piece, count);
        std::memcpy(data.mirror() + at, &piece, count);
      }
    }
    ASSERT_TRUE(data.matches()) << offsets.size() - 1 << " rows";
  }
}

struct add_floats {
  __host__ __device__ float operator()(float sum, float value) const { return sum + value; }
};

struct running_floats {
  __host__ __device__ float operator()(float& sum, float value) const { return sum += value; }
};

struct mean_of {
  __host__ __device__ float operator()(float sum, size_t length) const { return sum / static_cast<float>(length); }
};

TEST_F(parts, equal_rows_take_init_once_and_finish_whole) {
  const std::pair<size_t, size_t> shapes[] = {{7, 50}, {1001, 9}, {5003, 5}, {70001, 2}};
  for (const auto& [length, count] : shapes) {
    // Sums of so few quarters are exact in any order.
    const size_t pitch = length + 3;
    array<float> in((count - 1) * pitch + length, 4), out(in.size(), 8), means(count, 0, 4);
    for (size_t i = 0; i < in.size(); ++i) in.set(i, static_cast<float>(i * i % 41) / 4);
    in.upload();
    const auto rows = warpmem::pitched(in.in().data(), length, count, pitch * 4);
    ASSERT_CUDA(fold(rows, 9.f, combining(add_floats{}, 0, add_floats{}), mean_of{}, means.all()));
    ASSERT_CUDA(transduce(rows, 9.f, combining(running_floats{}, 0, add_floats{}),
                          warpmem::pitched(out.data(), length, count, pitch * 4)));
    for (size_t r = 0; r < count; ++r) {
      float sum = 9;
      for (size_t i = r * pitch; i < r * pitch + length; ++i) out.set(i, sum += in.get(i));
      means.set(r, mean_of{}(sum, length));
    }
    ASSERT_TRUE(means.matches() && out.matches()) << length;
  }
}

TEST_F(parts, floats_have_the_same_bits_in_every_run_and_at_any_address) {
  const size_t length = emulated() ? 70001 : 30000001;
  std::vector<float> values(length);
  for (size_t i = 0; i < length; ++i) values[i] = 1 / static_cast<float>(i % 977 + 1);
  std::vector<float> first;
  for (const size_t offset : {0, 0, 4, 100}) {
    const array<float> data(values, offset);
    const auto row = warpmem::pitched(data.data(), length, 1, length * 4);
    const auto source = warpmem::pitched(data.in().data(), length, 1, length * 4);
    ASSERT_CUDA(transduce(source, 0.f, combining(running_floats{}, 0, add_floats{}), row));
    std::vector<float> sums(length);
    ASSERT_CUDA(cudaMemcpy(sums.data(), data.data(), length * 4, cudaMemcpyDeviceToHost));
    if (first.empty()) first = sums;
    EXPECT_TRUE(sums == first) << offset;
  }
  const double exact = std::accumulate(values.begin(), values.end(), 0.0);
  EXPECT_NEAR(first.back(), exact, exact * 1e-5);
}

TEST_F(parts, scratch_memory_is_checked_and_works_in_a_graph) {
  const std::vector<unsigned> offsets = mixed_columns(1)[1];
  array<octet> in(offsets.back());
  const array<unsigned> bounds(offsets);
  array<unsigned> results(offsets.size() - 1), captured(results.size());
  const auto rows = ragged(in.in(), bounds.in());
  const auto step = combining(polynomial_step{}, 0, polynomial_combine{});
  const size_t needed = fold.scratch_bytes(rows, seed, step, results.all());
  ASSERT_GT(needed, 0u);
  const array<std::byte> scratch(needed, 1);
  EXPECT_INVALID(fold(rows, seed, step, results.all(), warpmem::options{nullptr, scratch.all().first(needed - 1)}));
  EXPECT_INVALID(fold(rows, seed, step, results.all(),
                      warpmem::options{nullptr, span(reinterpret_cast<std::byte*>(in.data()), in.size())}));
  EXPECT_TRUE(results.matches() && in.matches());
  ASSERT_CUDA(fold(rows, seed, step, results.all(), warpmem::options{nullptr, scratch.all()}));

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  ASSERT_CUDA(cudaStreamCreate(&stream));
  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ASSERT_CUDA(fold(rows, seed, step, captured.all(), warpmem::options{stream}));
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  ASSERT_CUDA(cudaGraphInstantiate(&ready, graph));
  for (int run = 0; run < 2; ++run) ASSERT_CUDA(cudaGraphLaunch(ready, stream));
  for (size_t r = 0; r < results.size(); ++r) {
    unsigned state = seed;
    for (size_t i = offsets[r]; i < offsets[r + 1]; ++i) state = polynomial_step{}(state, in.get(i));
    results.set(r, state);
    captured.set(r, state);
  }
  EXPECT_TRUE(results.matches() && captured.matches());
  ASSERT_CUDA(cudaGraphExecDestroy(ready));
  ASSERT_CUDA(cudaGraphDestroy(graph));
  ASSERT_CUDA(cudaStreamDestroy(stream));

  EXPECT_EQ(0u, fold.scratch_bytes(rows, seed, hash_step{}, results.all(), stream));
  EXPECT_EQ(0u, fold.scratch_bytes(ragged(in.in().first(100), bounds.in()), seed, step, results.all()));
}

// Every byte permutes the states below `used`, so a part that began in a wrong one stays wrong. Any other state, and
// the byte `trap` in state 1, lead out of range.
struct machine {
  unsigned used;
  int trap = -1;

  template <class State>
  __host__ __device__ State operator()(State state, byte value) const {
    if (state >= used || (state == 1 && value == trap)) return 200;
    return static_cast<State>(value % 3 == 0 ? used - 1 - state : (state + value) % used);
  }
};

template <class Out>
struct emitting_machine {
  machine next;

  template <class State>
  __host__ __device__ Out operator()(State& state, byte value) const {
    unsigned before = state;
    state = next(state, value);
    return cipher_step<Out>{}(before, value);
  }
};

template <int States, class State, class Out>
void check_finite(unsigned used) {
  const emitting_machine<Out> emitting{{used}};
  check_cut_rows<byte, Out>(static_cast<State>(used), finite<States>(emitting.next), finite<States>(emitting),
                            emitting);
}

TEST_F(parts, finite_gives_the_serial_results) {
  check_finite<8, byte, octet>(8);
  check_finite<16, unsigned, record<6, 2>>(16);
}

TEST_F(parts, a_bad_state_that_no_row_reaches_is_harmless) {
  check_finite<8, byte, octet>(5);
  check_finite<16, unsigned, record<6, 2>>(13);
}

// It stages a table of its own, and ends early.
struct count_odd_squares {
  struct storage {
    byte odd[256];
  };

  const byte* odd = nullptr;

  __device__ void stage(const cooperative_groups::thread_block& block, storage& shared) {
    for (unsigned i = block.thread_rank(); i < 256; i += block.size()) shared.odd[i] = i * i % 251 == 1;
    odd = shared.odd;
  }
  __device__ int operator()(int count, byte value) const { return count + odd[value]; }
  __device__ bool done(int count) const { return count == 6; }
};

TEST_F(parts, finite_takes_a_staged_step_and_interleaved_rows) {
  constexpr size_t length = 601, count = 37;
  array<byte> in(length * count), woven(warpmem::interleaved_size<byte>(length, count));
  array<int> results(count);
  const auto rows = warpmem::interleaved(woven.all(), length, count);
  ASSERT_CUDA(warpmem::interleave(warpmem::uniform(in.in(), length), rows));
  ASSERT_CUDA(fold(rows, 0, finite<7>(count_odd_squares{}), results.all()));
  for (size_t r = 0; r < count; ++r) {
    int found = 0;
    for (size_t i = r * length; i < (r + 1) * length; ++i)
      found += in.get(i) == 1 || in.get(i) == 250 || in.get(i) == 252;
    results.set(r, std::min(found, 6));
  }
  EXPECT_TRUE(results.matches());
}

// Any byte past a row of six would take it out of range.
struct count_bytes {
  __device__ int operator()(int count, byte /*value*/) const { return count + 1; }
};

TEST_F(parts, finite_checks_no_byte_past_an_odd_word) {
  const array<byte> woven(6 * 5);
  array<int> results(5);
  ASSERT_CUDA(fold(warpmem::interleaved<6>(woven.in(), 6, 5), 0, finite<7>(count_bytes{}), results.all()));
  for (size_t r = 0; r < results.size(); ++r) results.set(r, 6);
  EXPECT_TRUE(results.matches());
}

// One row of `length` bytes that keep the state, with one at `at` that is a trap in state 1.
cudaError_t with_trap(byte init, unsigned length, unsigned at, bool writes) {
  std::vector<byte> bytes(length, 8);
  bytes[at] = 16;
  const array<byte> values(bytes), result(1);
  const array<octet> out(length);
  const array<unsigned> bounds(std::vector<unsigned>{0, length});
  const emitting_machine<octet> step{{8, 16}};
  const auto row = ragged(values.in(), bounds.in());
  const array<byte> start(std::vector<byte>{init});
  const cudaError_t status = writes ? transduce(row, per_row(start.in()), finite<8>(step), out.all())
                                    : fold(row, per_row(start.in()), finite<8>(step.next), result.all());
  return status == cudaSuccess ? cudaDeviceSynchronize() : status;
}

using parts_DeathTest = on_device;
TEST_F(parts_DeathTest, a_state_out_of_range_stops_the_kernel) {
  const char* message = "a state is not below finite<States>";
  EXPECT_EQ(cudaSuccess, with_trap(2, 300001, 200003, false));
  EXPECT_ASSERTION(with_trap(1, 50, 49, false), message);
  EXPECT_ASSERTION(with_trap(1, 300001, 200003, false), "warpmem::fold");
  EXPECT_ASSERTION(with_trap(1, 30001, 30000, true), "warpmem::transduce");
  EXPECT_ASSERTION(with_trap(8, 50, 0, true), message);
}

}  // namespace test
