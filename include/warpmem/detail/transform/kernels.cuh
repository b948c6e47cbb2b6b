// The kernels of `transform`, one for each method.
#pragma once

#include <warpmem/detail/table/stage.cuh>
#include <warpmem/detail/transform/tile.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

inline constexpr unsigned max_transform_threads = 256;

// A block whose threads differ only in x, as the `Team` of a tile_copier.
struct flat_block : whole_block {
  WARPMEM_DEVICE bool is_leader() const { return threadIdx.x == 0; }
};

template <class Records, bool Pitched, class Op>
__global__ void __launch_bounds__(max_transform_threads)
    transform_kernel(const __grid_constant__ Op given, transform_arguments<Records::arrays> args) {
  if constexpr (Records::template check_op<staged_type<Op>>()) {
    __shared__ unsigned long long barrier;
    const flat_block block;
    tile_copier copier(args.schedule.bulk, shared_address(&barrier));
    if (block.is_leader()) copier.create_barrier();
    if constexpr (Pitched && has_bulk_copy) block.sync();  // other threads than the leader start copies
    transform_tile<Records, Pitched> tile(args, dynamic_shared() + stage_bytes<Op>);
    unsigned index = blockIdx.x;
    tile.load(copier, index);
    held<Op> kept = given;
    auto&& op = staged(kept);
    while (true) {
      copier.wait_for_loads(block);
      tile.compute(op);
      copier.release(block);
      tile.store(copier);
      // Only an op with a table to amortise takes several tiles.
      index += gridDim.x;
      const bool more = stage_bytes<Op> != 0 && index < args.schedule.tiles.tiles;
      if (more) tile.load(copier, index);
      if (Pitched || block.is_leader()) copier.wait_for_buffers();
      if (!more) return;
    }
  }
}

template <class Records, class Op>
__global__ void __launch_bounds__(max_transform_threads)
    small_transform_kernel(Op op, transform_arguments<Records::arrays> args) {
  if constexpr (Records::template check_op<Op>()) {
    constexpr int group = Records::register_group;
    const unsigned index = blockIdx.x * transform_tuning::register_threads + threadIdx.x;
    const auto length = static_cast<unsigned>(args.schedule.tiles.length);
    typename Records::pointers rows;
    Records::for_arrays([&](auto, int a) { rows[a] = args.arrays[a].data; });
    if (index < length / group) {
      Records::template apply_global<group>(op, rows, index);
    } else if (const unsigned loose = index + length / group * (group - 1); group > 1 && loose < length) {
      Records::template apply_global<1>(op, rows, loose);
    }
  }
}

template <class Records, class Op>
__global__ void __launch_bounds__(max_transform_threads)
    direct_transform_kernel(const __grid_constant__ Op given, transform_arguments<Records::arrays> args) {
  if constexpr (Records::template check_op<staged_type<Op>>()) {
    held<Op> kept = given;
    auto&& op = staged(kept);
    const size_t item = size_t{blockIdx.x} * blockDim.x + threadIdx.x, length = args.schedule.tiles.length;
    if (item >= length * args.schedule.tiles.count) return;
    typename Records::pointers records;
    Records::for_arrays([&](auto operand, int a) {
      records[a] = args.arrays[a].data + item / length * args.arrays[a].pitch +
                   item % length * sizeof(typename decltype(operand)::value);
    });
    Records::apply_in_memory(op, records);
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
