// Every placement of a table, by look-ups of whole rows with byte or 32-bit indices that stream from memory.
//
// A shape is a type, so `./dev bench --table` rebuilds this file with WARPMEM_TABLE_ROWS, _COLUMNS and _ENTRY defined.
#include <warpmem/warpmem.cuh>

#include "harness.cuh"

namespace bench {
namespace {

using warpmem::placement;
constexpr unsigned table_threads = 512;

template <class T>
__device__ unsigned bits(T value) {
  if constexpr (sizeof(T) <= 4) {
    return value;
  } else if constexpr (sizeof(T) == 8) {
    return value.x ^ value.y;
  } else {
    return value.x ^ value.y ^ value.z ^ value.w;
  }
}

// Sums `look_up` over a thread's indices, which come sixteen bytes at a time.
template <class Index, class LookUp>
__device__ void sum_rows(span<const uint4> indices, unsigned* sums, LookUp look_up) {
  unsigned sum = 0;
  const size_t threads = size_t{gridDim.x} * blockDim.x;
#pragma unroll 2
  for (size_t i = thread_index(); i < indices.size(); i += threads) {
    const warpmem::bytes16 sixteen = uint4(indices[i]);
#pragma unroll
    for (unsigned k = 0; k < 16 / sizeof(Index); ++k)
      sum += look_up(sizeof(Index) == 1 ? sixteen[k] : sixteen.words[k % 4]);
  }
  sums[thread_index()] = sum;
}

template <class Table, class Index>
__global__ void table_kernel(const __grid_constant__ typename Table::handle source, span<const uint4> indices,
                             unsigned* sums) {
  __shared__ typename Table::storage storage;
  const auto table = Table::stage(cooperative_groups::this_thread_block(), storage, source);
  sum_rows<Index>(indices, sums, [&](unsigned row) {
    unsigned total = 0;
    for (const auto& entry : table.row(row)) total ^= bits(entry);
    return total;
  });
}

template <class T, int Columns, class Index>
__global__ void plain_kernel(const T* table, span<const uint4> indices, unsigned* sums) {
  sum_rows<Index>(indices, sums, [&](unsigned row) {
    unsigned total = 0;
    for (int c = 0; c < Columns; ++c) total ^= bits(table[row * Columns + c]);
    return total;
  });
}

template <class Index>
span<const uint4> draw_indices(size_t rows) {
  const bool skewed = settings().distribution == "skewed", same = settings().distribution == "same";
  // Whole warps only, as shuffles need.
  const size_t loads = settings().bytes / 512 * 32;
  generate(array<Index>(buffer::extra, loads * 16 / sizeof(Index)), [=] __device__(size_t i) {
    constexpr size_t per_load = 16 / sizeof(Index);
    const double draw = (mix((same ? i / (32 * per_load) * per_load + i % per_load : i) + 1) >> 11) * 0x1p-53;
    return static_cast<Index>((skewed ? draw * draw * draw * draw : draw) * rows);
  });
  return array<const uint4>(buffer::extra, loads);
}

template <class T, size_t Rows, size_t Columns, class Index = std::conditional_t<(Rows > 256), unsigned, unsigned char>>
struct table_job {
  static constexpr size_t bytes = sizeof(T) * Rows * Columns;
  span<const T> values = array<const T>(buffer::in, Rows* Columns);
  unsigned blocks = support::device_properties().multiProcessorCount * 8;
  span<unsigned> sums = array<unsigned>(buffer::out, size_t{blocks} * table_threads);
  span<const uint4> indices;
  std::vector<contender> contenders;

  template <placement Where, bool Fits = true>
  void add(const std::string& name) {
    if constexpr (Fits) {
      using table = warpmem::table<T, Rows, Columns, Where>;
      const auto owner = std::make_shared<warpmem::table_owner<table>>();
      check(owner->assign(values));
      contenders.push_back(
          {Where == warpmem::table<T, Rows, Columns>::where ? name + " (default)" : name, [this, owner] {
             table_kernel<table, Index><<<blocks, table_threads, 0, stream()>>>(owner->handle(), indices, sums.data());
           }});
    }
  }

  void run() {
    const std::string job = "table/" + std::to_string(Rows) + " x " + std::to_string(Columns) + " x " +
                            std::to_string(sizeof(T)) + ", index " + std::to_string(sizeof(Index)) + ", " +
                            settings().distribution;
    if (!wanted(job)) return;
    indices = draw_indices<Index>(Rows);
    contenders.push_back({"plain", [this] {
                            plain_kernel<T, Columns, Index>
                                <<<blocks, table_threads, 0, stream()>>>(values.data(), indices, sums.data());
                          }});
    add<placement::constant, bytes <= 32000>("constant");
    add<placement::texture>("texture");
    add<placement::global>("global");
    add<placement::shared, bytes <= 48 * 1024>("shared");
    add<placement::transposed, (Columns > 1 && bytes <= 48 * 1024)>("transposed");
    add<placement::replicated, bytes <= 32 * 1024>("replicated");
    add<placement::shuffle, (Rows + 31) / 32 * Columns * std::max<size_t>(sizeof(T), 4) <= 32>("shuffle");
    add<placement::permute, bytes <= 16>("permute");
    compare(job, 1.0 * indices.size_bytes() / sizeof(Index), bytes_of(sums), contenders, "lookups");
  }
};

const suite jobs(40, [] {
#ifdef WARPMEM_TABLE_ROWS
  using entry = warpmem::detail::word_type<WARPMEM_TABLE_ENTRY>;
  table_job<entry, WARPMEM_TABLE_ROWS, WARPMEM_TABLE_COLUMNS>{}.run();
#else
  table_job<unsigned, 8, 8, unsigned>{}.run();
  table_job<unsigned, 8, 8>{}.run();
  table_job<unsigned char, 16, 1>{}.run();
  table_job<unsigned, 16, 1>{}.run();
  table_job<unsigned, 256, 1>{}.run();
  table_job<unsigned, 64, 4>{}.run();
  table_job<unsigned, 256, 8, unsigned>{}.run();
  table_job<unsigned, 4096, 1>{}.run();
  table_job<unsigned char, 256, 1>{}.run();
  table_job<unsigned, 48, 3>{}.run();
  table_job<unsigned, 128, 2>{}.run();
  table_job<unsigned, 1024, 4>{}.run();
  table_job<unsigned, 12000, 1>{}.run();
#endif
});

}  // namespace
}  // namespace bench
