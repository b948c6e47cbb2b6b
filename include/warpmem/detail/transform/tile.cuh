// A tile of a `transform`. A block copies a part of each input to shared memory, its threads turn records into records
// there, and it copies a part of each output back.
#pragma once

#include <warpmem/detail/memory/tile_copier.cuh>
#include <warpmem/detail/transform/records.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <int Count>
struct transform_arguments {
  raw_rows arrays[Count];  // inputs, then outputs
  transform_schedule schedule;
};

template <class Records, bool Pitched>
class transform_tile {
 public:
  using arguments = transform_arguments<Records::arrays>;

  WARPMEM_DEVICE transform_tile(const arguments& args, char* shared) : args_(args), shared_(shared) {}

  // Starts to load tile `index`.
  WARPMEM_DEVICE void load(const tile_copier& copier, unsigned index) {
    part_ = locate(index);
    for_rows(copier, [&](thread_group copiers, const row_view& row) {
      Records::for_inputs([&](auto operand, int a) {
        if (decltype(operand)::counts) return;
        const raw_rows rows = args_.arrays[a];
        const size_t last_row = Pitched ? (tiles().count - 1) * rows.pitch : 0;
        const byte_range readable{rows.data, rows.data + last_row + tiles().length * size_of(operand)};
        copier.load<decltype(operand)::mark>(copiers, row.buffers[a], row.global[a], part_.width * size_of(operand),
                                             readable);
      });
      if (Pitched && args_.schedule.prefetches_edges) {
        Records::for_outputs(
            [&](auto operand, int a) { prefetch_partial_sectors(row.global[a], part_.width * size_of(operand)); });
      }
    });
  }

  template <class Op>
  WARPMEM_DEVICE void compute(Op& op) const {
    constexpr int group = Records::tile_group;
    const unsigned groups = part_.width / group, rows = Pitched ? part_.rows : 1;
#pragma unroll 1
    for (unsigned item = threadIdx.x; item < groups * rows; item += blockDim.x) {
      const unsigned row = rows == 1 ? 0 : args_.schedule.groups_per_row.divide(item);
      Records::template apply_shared<group>(op, view(row).buffers, item - row * groups);
    }
    if constexpr (group > 1) {
      const unsigned loose = part_.width % group;
#pragma unroll 1
      for (unsigned item = threadIdx.x; item < loose * rows; item += blockDim.x) {
        const unsigned row = Pitched ? item / loose : 0;
        Records::template apply_shared<1>(op, view(row).buffers, groups * group + item - row * loose);
      }
    }
  }

  WARPMEM_DEVICE void store(const tile_copier& copier) const {
    for_rows(copier, [&](thread_group copiers, const row_view& row) {
      Records::for_outputs([&](auto operand, int a) {
        copier.store<decltype(operand)::mark>(copiers, row.global[a], row.buffers[a], part_.width * size_of(operand));
      });
    });
  }

 private:
  static constexpr unsigned phase = transform_traits{nullptr, 0, Pitched}.phase();

  // Where one row of the tile lies in global memory, and its buffers in shared memory.
  struct row_view {
    typename Records::pointers global, buffers;
  };

  template <class Operand>
  static WARPMEM_DEVICE constexpr unsigned size_of(Operand) {
    return sizeof(typename Operand::value);
  }

  WARPMEM_DEVICE const tiling& tiles() const { return args_.schedule.tiles; }

  WARPMEM_DEVICE tile locate(unsigned index) const {
    if constexpr (Pitched) return tiles().at(index);
    const size_t column = size_t{index} * tiles().width;
    return {0, column, 1, static_cast<unsigned>(min<size_t>(tiles().width, tiles().length - column))};
  }

  WARPMEM_DEVICE row_view view(unsigned row) const {
    row_view result;
    char* shared = shared_;
    Records::for_arrays([&](auto operand, int a) {
      const unsigned slot = round_up(tiles().width * size_of(operand), phase) + phase;
      result.global[a] = args_.arrays[a].data + part_.column * size_of(operand);
      if constexpr (Pitched) result.global[a] += (part_.row + row) * args_.arrays[a].pitch;
      result.buffers[a] =
          decltype(operand)::counts ? result.global[a] : shared + row * slot + misalignment(result.global[a], phase);
      shared += Pitched ? tiles().rows * slot : slot;
    });
    return result;
  }

  // Calls `visit(copiers, row)` for each row that this thread helps to copy.
  template <class Visit>
  WARPMEM_DEVICE void for_rows(const tile_copier& copier, Visit visit) const {
    if constexpr (Pitched) {
      const unsigned shift = copier.bulk() ? 0 : args_.schedule.copier_shift;
      const thread_group copiers{threadIdx.x & ((1u << shift) - 1), 1u << shift};
#pragma unroll 1
      for (unsigned row = threadIdx.x >> shift; row < part_.rows; row += blockDim.x >> shift) visit(copiers, view(row));
    } else {
      visit(thread_group{threadIdx.x, blockDim.x}, view(0));
    }
  }

  const arguments& args_;
  char* shared_;
  tile part_{};
};

}  // namespace detail
WARPMEM_NAMESPACE_END
