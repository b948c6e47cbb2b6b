#include <numeric>

#include <warpmem/kernel.cuh>

#include "support.cuh"

namespace test {
namespace cg = cooperative_groups;
using warp_primitives = on_device;

// What is left of `all` for the caller's warp.
template <class T>
__device__ span<T> for_warp(span<T> all) {
  return all.subspan(min(all.size(), size_t{thread_rank() / 32 * 32}));
}

// Loads and scatters, then gathers and stores. Lanes past the end report what they loaded.
template <class T>
__global__ void move_records(span<const T> in, span<const short> order, span<T> scattered, span<T> gathered,
                             span<T> loaded) {
  using records = warpmem::warp_records<T>;
  __shared__ typename records::storage storage[3];
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  auto& own = storage[thread_rank() / 32];
  const T value = records::load(warp, own, for_warp(in));
  loaded[thread_rank()] = value;
  records::scatter(warp, own, scattered, for_warp(order), value);
  records::store(warp, own, for_warp(gathered), records::gather(warp, own, warpmem::read_once(in), for_warp(order)));
}

template <class T>
void check_records() {
  std::mt19937 random(1);
  for (const dim3 block : block_shapes) {
    for (size_t offset = 0; offset <= 16;
         offset += std::max<size_t>(alignof(T), 5 - 4 * (offset == 15)) / alignof(T) * alignof(T)) {
      const size_t threads = threads_of(block), count = offset % 3 == 0 ? threads : threads * 2 / 3;
      std::vector<short> order(count);
      std::iota(order.begin(), order.end(), 0);
      std::shuffle(order.begin(), order.end(), random);
      array<T> in(count, offset), scattered(count, offset, 20), gathered(count, 2 * offset, 20), loaded(threads);
      const array<short> indices(order);
      move_records<<<1, block>>>(in.in(), indices.in(), scattered.all(), gathered.all(), loaded.all());
      for (size_t i = 0; i < threads; ++i) loaded.set(i, i < count ? in.get(i) : T{});
      for (size_t i = 0; i < count; ++i) {
        scattered.set(order[i], in.get(i));
        gathered.set(i, in.get(order[i]));
      }
      ASSERT_TRUE(loaded.matches());
      ASSERT_TRUE(scattered.matches());
      ASSERT_TRUE(gathered.matches());
    }
  }
}

TEST_F(warp_primitives, move_one_record_a_lane) {
  check_records<record<1>>();
  check_records<record<7>>();
  check_records<record<12, 4>>();
  check_records<record<50, 2>>();
  check_records<record<64, 4>>();
  check_records<record<128, 16>>();
}

__global__ void copy_kernel(span<const byte> in, span<byte> out) {
  warpmem::warp_copy(cg::tiled_partition<32>(cg::this_thread_block()), in, out);
}

TEST_F(warp_primitives, copy_between_any_two_offsets) {
  const size_t lengths[] = {0, 1, 15, 16, 17, 511, 1601};
  for (size_t pair = 0; pair < 256; ++pair) {
    for (const size_t length : {lengths[pair % 7], lengths[(pair + 3) % 7]}) {
      array<byte> in(length, pair / 16), out(length + 5, pair % 16);
      copy_kernel<<<1, pair % 3 == 0 ? dim3(3, 3) : dim3(32)>>>(in.in(), out.all());
      std::copy_n(in.mirror(), length, out.mirror());
      ASSERT_TRUE(out.matches()) << "from offset " << pair / 16;
    }
  }
}

template <class In, class Out>
__global__ void walk_kernel(span<const In> in, span<const unsigned> offsets, span<Out> out, span<unsigned> states) {
  using sequences = warpmem::warp_sequences<In, Out>;
  __shared__ typename sequences::storage storage[2];
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const unsigned t = thread_rank(), first = offsets[t], length = offsets[t + 1] - first;
  const auto row = in.subspan(first, length);
  const unsigned hash = sequences::fold(warp, storage[t / 32], row, t, hash_step{});
  states[t] = sequences::transduce(warp, storage[t / 32], row, hash, cipher_step<Out>{}, out.subspan(first, length));
}

template <class In, class Out>
void check_walks() {
  std::mt19937 random(2);
  for (const dim3 block : block_shapes) {
    const unsigned threads = threads_of(block);
    if (threads > 64) continue;
    std::vector<unsigned> offsets{0};
    for (unsigned t = 0; t < threads; ++t)
      offsets.push_back(offsets.back() + (t % 5 == 1 ? 0 : random() % (t % 16 == 0 ? 9000 : 300)));
    array<In> in(offsets.back(), alignof(In));
    array<Out> out(offsets.back(), 3 * alignof(Out), 20);
    array<unsigned> states(threads);
    const array<unsigned> bounds(offsets);
    walk_kernel<<<1, block>>>(in.in(), bounds.in(), out.all(), states.all());
    for (unsigned t = 0; t < threads; ++t) {
      unsigned state = t;
      for (size_t i = offsets[t]; i < offsets[t + 1]; ++i) state = hash_step{}(state, in.get(i));
      for (size_t i = offsets[t]; i < offsets[t + 1]; ++i) out.set(i, cipher_step<Out>{}(state, in.get(i)));
      states.set(t, state);
    }
    ASSERT_TRUE(out.matches());
    ASSERT_TRUE(states.matches());
  }
}

TEST_F(warp_primitives, walk_one_sequence_a_lane) {
  check_walks<record<1>, record<1>>();
  check_walks<record<3>, record<4, 4>>();
}

using warp_DeathTest = on_device;
TEST_F(warp_DeathTest, bad_indices_and_sizes_stop_the_kernel) {
  using T = record<7>;
  const array<T> in(2), out(3);
  const array<short> beyond({0, 2}, 0), negative({0, -1}, 0);
  const auto move = [&](span<const short> order) {
    move_records<<<1, 2>>>(in.in(), order, out.all(), out.all(), out.all());
  };
  EXPECT_ASSERTION(move(beyond.in()), "outside the source");
  EXPECT_ASSERTION(move(negative.in()), "outside the target");
  const array<byte> bytes(9);
  const auto copy = [&] { copy_kernel<<<1, 32>>>(bytes.in().first(5), bytes.all().last(4)); };
  EXPECT_ASSERTION(copy(), "shorter than the source");
}

}  // namespace test
