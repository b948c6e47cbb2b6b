// The kernel of `filter`. A block takes one tile, and its threads store adjacent words of the records that it keeps.
#pragma once

#include <warpmem/detail/memory/record_word.cuh>
#include <warpmem/detail/memory/tile_copier.cuh>
#include <warpmem/detail/select/marks.cuh>
#include <warpmem/detail/table/stage_block.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// How a filter of `In`, an operand, lays out its tile. Shared memory holds the table, the records and the list.
template <class In, class Keep>
struct filter_tile {
  using value = typename In::value;
  using tuning = select_tuning;
  static constexpr size_t size = sizeof(value);
  static constexpr bool by_words = !In::counts && marked_by_words<value>;
  static constexpr bool is_staged = !In::counts && size <= tuning::max_staged_record && alignof(value) <= 128 &&
                                    stage_bytes<Keep> <= tuning::max_table;
  static constexpr size_t most = is_staged ? tuning::staged_bytes / (size + sizeof(unsigned short))
                                           : max<size_t>(tuning::unstaged_bytes / (In::counts ? 8 : size), 1);
  static constexpr auto places = static_cast<unsigned>(most < 32 ? most : most / 32 * 32);
  static constexpr unsigned listed = is_staged ? places : min(places, tuning::listed_places);
  static constexpr size_t buffer_bytes = is_staged ? round_up(places * size, 16) + 128 + 16 : 0;
  static constexpr size_t shared_bytes = stage_bytes<Keep> + buffer_bytes + listed * sizeof(unsigned short);
};

struct filter_arguments {
  byte_range in;
  char* out;
  size_t out_size;
  size_t* count;
  marked_tiles tiles;
  tile_sums sums;
  bool bulk;
};

template <class In, cache_mark OutMark, class Keep>
__global__ void __launch_bounds__(select_tuning::threads)
    filter_kernel(const __grid_constant__ Keep given, filter_arguments args) {
  using shape = filter_tile<In, Keep>;
  using value = typename In::value;
  constexpr unsigned threads = select_tuning::threads, size = sizeof(value);
  constexpr bool callable = cuda::std::is_invocable_r_v<bool, staged_type<Keep>&, const value&>;
  static_assert(callable, "filter: keep must take a record, by value or by const reference, and return a bool");
  if constexpr (callable) {
    __shared__ tile_marks<shape::places> all_marks;
    unsigned* const marks = all_marks.words;
    __shared__ unsigned long long barrier;
    const marked_tile tile(args.tiles, blockIdx.x);
    const char* records = args.in.begin + static_cast<long long>(tile.first) * size;
    char* const memory = dynamic_shared() + stage_bytes<Keep>;
    auto* const list = reinterpret_cast<unsigned short*>(memory + shape::buffer_bytes);
    tile_copier copier(args.bulk, shared_address(&barrier));
    if constexpr (shape::is_staged) {
      char* const buffer = memory + misalignment(records, 128);
      if (threadIdx.x == 0) copier.create_barrier();
      copier.load<In::mark>({threadIdx.x, threads}, buffer + tile.begin * size, records + tile.begin * size,
                            (tile.end - tile.begin) * size, args.in);
      prefetch_tile(args.in, records, shape::places * size);
      records = buffer;
    }
    held<Keep> kept = given;
    auto&& keep = staged(kept);
    if constexpr (shape::is_staged) copier.wait_for_loads(whole_block{});
    if constexpr (In::counts) {
      mark_each(tile, marks, [&](unsigned place) { return keep(static_cast<value>(tile.first + place)); });
    } else {
      mark_values<value>(tile, records, access<>{}, marks, keep);
    }
    __syncthreads();

    const auto emit = [&](size_t first, unsigned count) {
      count = fitting(first, count, args.out_size);
      char* const to = args.out + first * size;
      if constexpr (In::counts) {
        for (unsigned i = threadIdx.x; i < count; i += threads)
          reinterpret_cast<value*>(to)[i] = static_cast<value>(tile.first + list[i]);
      } else {
        with_record_words<size, alignof(value)>(address_of(args.in.begin) | address_of(args.out), [&](auto words) {
          const auto record_at = [&](unsigned i) { return records + list[i] * size; };
          const int bytes = count * size;
          // Warps start on whole lines.
#pragma unroll 4
          for (int at = threadIdx.x * words.word - misalignment(to, 128); at < bytes; at += threads * words.word) {
            words.store(to, at, 0, bytes, record_at, access<OutMark>{});
          }
        });
      }
    };
    const size_t through =
        list_marks<threads, shape::listed == shape::places>(tile, marks, args.sums, list, shape::listed, emit);
    if (tile.is_last && threadIdx.x == 0) *args.count = through;
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
