#include <warpmem/kernel.cuh>

#include "support.cuh"

namespace test {
using block_primitives = on_device;
constexpr size_t capacity = 100;

// Walks the arrays a tile at a time, so that storage is reused. `same` gets each tile as it was loaded, at whatever
// alignment, and `reversed` gets it back to front through a tile of its own.
template <class T>
__global__ void tile_kernel(span<const T> in, span<T> same, span<T> reversed) {
  using tiles = warpmem::block_tile<T, capacity>;
  __shared__ typename tiles::storage first, second;
  const auto block = cooperative_groups::this_thread_block();
  for (size_t at = 0; at <= in.size(); at += capacity) {
    const span<T> tile = tiles::load(block, first, in.subspan(at));
    const span<T> made = tiles::reserve(second, reversed.subspan(at));
    for (size_t i = block.thread_rank(); i < tile.size(); i += block.size()) made[i] = tile[tile.size() - 1 - i];
    tiles::store(block, tile, same.subspan(at));
    tiles::store(block, made, warpmem::read_once(reversed.subspan(at)));
  }
}

template <class T>
void check_tiles() {
  const size_t counts[] = {0, 1, 2, 15, 16, 17, capacity - 1, capacity, capacity + 1, 3 * capacity + 7};
  size_t turn = 0;
  for (size_t from = 0; from < std::max<size_t>(16, 2 * alignof(T)); from += alignof(T)) {
    for (size_t to = 0; to < std::max<size_t>(16, 5 * alignof(T)); to += alignof(T), ++turn) {
      const size_t count = counts[turn * 7 % 10];
      array<T> in(count, from), same(count, to, 20), reversed(count, to);
      tile_kernel<<<1, block_shapes[turn / 2 % 5]>>>(in.in(), same.all(), reversed.all());
      for (size_t i = 0; i < count; ++i) {
        const size_t first = i / capacity * capacity;
        same.set(i, in.get(i));
        reversed.set(i, in.get(std::min(count, first + capacity) - 1 - (i - first)));
      }
      ASSERT_TRUE(same.matches()) << "from offset " << from;
      ASSERT_TRUE(reversed.matches()) << "from offset " << from;
    }
  }
}

TEST_F(block_primitives, move_tiles_between_any_two_offsets) {
  check_tiles<record<1>>();
  check_tiles<record<7>>();
  check_tiles<record<12, 4>>();
  check_tiles<record<64, 64>>();
}

}  // namespace test
