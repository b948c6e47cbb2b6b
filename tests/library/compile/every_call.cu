// One use of each kind of call, for tests that read what the compiler made of it.
#include <warpmem/warpmem.cuh>

namespace usage {

struct fields {
  unsigned at[64];
};

struct rotate {
  __device__ fields operator()(const fields& in) const {
    fields out;
#pragma unroll
    for (int i = 0; i < 64; ++i) out.at[i] = in.at[i] + in.at[(i + 1) % 64];
    return out;
  }
};

struct hash {
  __device__ unsigned operator()(unsigned state, char value) const { return state * 31 + value; }
};

struct scan {
  __device__ char operator()(char& state, char value) const { return state ^= value; }
};

template <class Table>
__global__ void primitives(warpmem::span<char> bytes, warpmem::span<fields> records,
                           const __grid_constant__ typename Table::handle weights) {
  const auto block = cooperative_groups::this_thread_block();
  const auto warp = cooperative_groups::tiled_partition<32>(block);
  __shared__ warpmem::warp_records<fields>::storage staging;
  __shared__ typename Table::storage storage;
  auto sixteen = warpmem::load_readonly<warpmem::bytes16>(bytes, threadIdx.x * 17);
  const float weight = Table::stage(block, storage, weights)(sixteen[threadIdx.x] % 8, sixteen[3] % 8);
  sixteen.set(threadIdx.x, static_cast<unsigned char>(weight));
  warpmem::store(warpmem::read_once(bytes), threadIdx.x * 19, warpmem::byte_swap(sixteen));
  const fields own = warpmem::warp_records<fields>::load(warp, staging, records);
  warpmem::warp_records<fields>::store(warp, staging, records, rotate{}(own));
  warpmem::apply_access_property(block, bytes.data(), bytes.size(), cuda::access_property::persisting{});
}

}  // namespace usage

#ifndef EVERY_CALL
#define EVERY_CALL first_unit
int main() {}
#endif

bool EVERY_CALL(warpmem::span<usage::fields> records, warpmem::span<char> bytes, warpmem::span<unsigned> numbers) {
  using namespace warpmem;
  using weights = table<float, 8, 8, placement::constant>;
  const l2_pin scope(numbers);
  usage::primitives<weights><<<1, 32>>>(bytes, records, table_owner<weights>().handle());
  return transform(records, records, usage::rotate{}) || gather(records, numbers, records) || pin(bytes) ||
         fold(ragged(bytes, numbers), 0, usage::hash{}, numbers) ||
         transduce(uniform(bytes, 9), '\0', usage::scan{}, bytes);
}
