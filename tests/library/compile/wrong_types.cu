// Every statement here must give one error, from a static_assert whose message says what to do.
// clang-tidy skips this file: it is meant not to compile
#include <string>
#include <vector>

#include <warpmem/warpmem.cuh>

using namespace warpmem;

struct twice {
  __device__ int operator()(int x) const { return 2 * x; }
};

struct add {
  __device__ int operator()(int sum, int x) const { return sum + x; }
};

struct add_in_place {
  __device__ int operator()(int& sum, int x) const { return sum += x; }
};

struct put_each {
  template <class Put>
  __device__ void operator()(int&, int x, Put put) const {
    put(x);
  }
};

struct until_zero : add {
  __device__ bool done(int sum) const { return sum == 0; }
};

struct misplaced_done : until_zero {
  struct storage {
    int unused;
  };
  __device__ add stage(const cooperative_groups::thread_block&, storage&) const { return {}; }
};

void calls(span<int> ints, span<const int> constants, span<float> floats, span<float3> points,
           span<std::string> strings, span<short> shorts, span<char> bytes, std::vector<int> vector) {
  (void)copy(strings, strings);                               // says: specialise warpmem::is_bitwise_copyable
  (void)copy(vector, ints);                                   // says: warpmem::as_span(container)
  (void)copy(ints, floats);                                   // says: convert with transform
  (void)transform(ints, constants, twice{});                  // says: of non-const elements
  (void)transform(points, ints, twice{});                     // says: op must take one element of each input
  (void)transform(ints, points, twice{});                     // says: op must return the output's element type
  (void)gather(ints, floats, ints);                           // says: indices must be a span of integers
  (void)fold(ints, 0, add{}, ints);                           // says: this call takes rows
  (void)fold(ragged(ints, shorts), 0, add{}, ints);           // says: 32- or 64-bit integers
  (void)transduce(uniform(ints, 2), ints, add{}, ints);       // says: write per_row(starts)
  (void)fold(uniform(ints, 2), 0, add_in_place{}, ints);      // says: step must take (state, element)
  (void)pieces<5>(uniform(ints, 2));                          // says: N is 4, 8 or 16
  (void)transform(ints, tuple{ints, floats}, twice{});        // says: a tuple with one value for each output
  (void)fold(ragged(strings.data(), ints), 0, add{}, ints);   // says: this argument must be a span: write
  (void)fold(ragged(ints, ints), 0, twice{}, floats);         // says: fold: step must take
  (void)fold(ragged(ints, ints), 0, add{}, twice{}, ints);    // says: finish must take (state, length)
  (void)fold(ragged(ints, ints), 0, misplaced_done{}, ints);  // says: must declare done() on that one
  (void)transduce(ragged(ints, ints), 0, twice{}, ints);      // says: step must take (state&, element)
  (void)interleave(ints, interleaved(floats, 2, 2));          // says: need one element type on both sides

  const auto rows = ragged(ints, ints);
  (void)fold(rows, 0, combining(until_zero{}, 0, add{}), ints);  // says: cannot declare done()
  (void)fold(rows, 0, combining(add{}, 0, twice{}), ints);       // says: combine must take (left, right)
  (void)fold(rows, 0, combining(add{}, points, add{}), ints);    // says: identity must convert
  (void)fold(rows, 0, finite<4>(add{}), ints);                   // says: elements must be one byte
  (void)fold(ragged(bytes, ints), 0, finite<17>(add{}), ints);   // says: States is 1 to 16
  (void)fold(ragged(bytes, ints), 0, finite<4>(twice{}), ints);  // says: fold: step must take

  const span<size_t> count;
  const auto picked = pick(rows, ints);
  (void)transduce(picked, 0, add_in_place{}, ints);          // says: transduce cannot take slices or picks
  (void)measure(interleaved(ints, 2, 2), ints);              // says: cannot take interleaved rows
  (void)measure(slices(ints, 2, twice{}), ints);             // says: return a warpmem::slice
  (void)measure(rows, 0, add_in_place{}, ints);              // says: step must take (state&, element, put)
  (void)measure(rows, 0, combining(add{}, 0, add{}), ints);  // says: and no combining one
  (void)expand(rows, 0, put_each{}, ints);                   // says: expand writes to ragged(out, offsets)
  (void)expand(rows, 0, put_each{}, ragged(points, ints));   // says: what the step puts must convert
  (void)copy(picked, ragged(floats, ints));                  // says: convert with expand
  (void)pad(picked, points, rows);                           // says: fill must convert
  (void)gather(iota<int>(2), ints, ints);                    // says: elsewhere give a span
  (void)filter(ints, twice{}, ints, ints);                   // says: count must be a span of one size_t
  (void)filter(ints, add{}, ints, count);                    // says: keep must take a record
  (void)split(bytes, 0, add_in_place{}, ints, count);        // says: must be given as finite<States>(step)
  (void)transpose(ints, ints);                               // says: transpose needs a shape
}

table<float, 8, 8, placement::permute> permuted;      // says: placement::shared would do
table<float, 4096, 8, placement::shared> shared;      // says: 48 KiB of shared memory: placement::global would do
table<float, 4096, 8, placement::constant> constant;  // says: 64 KiB: placement::global would do
table<float, 4096, 1, placement::shuffle> shuffled;   // says: exceeds 32 registers a lane
