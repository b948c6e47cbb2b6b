// The kernels of `split`. Both mark the values that end a row, and store an offset for each.
#pragma once

#include <warpmem/detail/memory/tile_copier.cuh>
#include <warpmem/detail/select/marks.cuh>
#include <warpmem/detail/select/tile_states.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Offset>
struct split_arguments {
  byte_range values;
  Offset* offsets;
  size_t offsets_size;
  size_t* count;
  marked_tiles tiles;
  tile_sums sums;

  template <class T>
  WARPMEM_DEVICE const char* values_of(const marked_tile& tile) const {
    return values.begin + static_cast<long long>(tile.first) * static_cast<long long>(sizeof(T));
  }

  // The whole block calls this, once it has marked the tile.
  template <unsigned Threads>
  WARPMEM_DEVICE void store_ends(const marked_tile& tile, unsigned* marks, unsigned short* list) const {
    __syncthreads();
    if (tile.is_last) {
      // A tail is a last row.
      if (threadIdx.x == 0) marks[(tile.end - 1) / 32] |= 1u << (tile.end - 1) % 32;
      __syncthreads();
    }
    const auto emit = [&](size_t first, unsigned ends) {
      ends = fitting(first + 1, ends, offsets_size);
      for (unsigned i = threadIdx.x; i < ends; i += Threads)
        offsets[first + 1 + i] = static_cast<Offset>(tile.first + list[i] + 1);
    };
    const size_t through = list_marks<Threads, false>(tile, marks, sums, list, select_tuning::listed_places, emit);
    if (threadIdx.x != 0) return;
    if (tile.index == 0 && offsets_size != 0) offsets[0] = 0;
    if (tile.is_last) *count = through;
  }
};

inline constexpr size_t split_list_bytes = select_tuning::listed_places * sizeof(unsigned short);

template <class T>
inline constexpr auto split_places =
    static_cast<unsigned>(round_up(ceil_div(select_tuning::unstaged_bytes, sizeof(T)), 32));

template <class T, cache_mark Mark, class Offset, class IsEnd>
__global__ void __launch_bounds__(select_tuning::threads)
    split_kernel(const __grid_constant__ IsEnd given, split_arguments<Offset> args) {
  constexpr bool callable = cuda::std::is_invocable_r_v<bool, staged_type<IsEnd>&, const T&>;
  static_assert(callable, "split: is_end must take a value and return a bool");
  if constexpr (callable) {
    __shared__ tile_marks<split_places<T>> all_marks;
    unsigned* const marks = all_marks.words;
    held<IsEnd> kept = given;
    auto&& is_end = staged(kept);
    const marked_tile tile(args.tiles, blockIdx.x);
    mark_values<T>(tile, args.template values_of<T>(tile), access<Mark, load_path::readonly>{}, marks, is_end);
    args.template store_ends<select_tuning::threads>(
        tile, marks, reinterpret_cast<unsigned short*>(dynamic_shared() + stage_bytes<IsEnd>));
  }
}

// Has a tabulator list, for each state and byte, all that a `split` needs in one byte.
template <int States, class T>
struct ending_walker : walker<T, unsigned char, 0, call::split> {
  // Above the lowest bit is the next state.
  static constexpr unsigned ends_row = 1, state_bits = 15 << 1, out_of_range = 32;

  // The kernel has checked the step.
  template <class, class, bool>
  static WARPMEM_DEVICE constexpr bool check() {
    return true;
  }

  template <class Step, class State>
  static WARPMEM_DEVICE unsigned char advance(Step& step, uninitialized<State>& state, const T& value) {
    const unsigned end = step(state.value, value) ? ends_row : 0;
    const auto next = static_cast<unsigned long long>(state.value);
    return static_cast<unsigned char>(end | (next < States ? next << 1 : out_of_range));
  }
};

// A thread's adjacent bytes of a tile that a `finite` step splits. They are whole words, but for the tile's edges.
class finite_slice {
 public:
  WARPMEM_DEVICE finite_slice(const marked_tile& tile, unsigned buffer, unsigned words)
      : buffer_(buffer),
        first_word_(threadIdx.x * words),
        end_word_(min(first_word_ + words, 2 * tile.mark_words())),
        begin_(min(max(first_word_ * 16, tile.begin), tile.end)),
        end_(min((first_word_ + words) * 16, tile.end)) {}

  template <int States, class Reader>
  WARPMEM_DEVICE state_map<States> map(finite_table<States> table) const {
    table.has_faults = false;  // `mark` finds those that matter
    uninitialized<state_map<States>> found;
    found.set(state_map<States>::identity());
    mapping_step<States> step{{}, table};
    Reader::walk(step, found, buffer_ + begin_, 0, end_ - begin_, unroll::by_16);
    return found.value;
  }

  // Steps from state `from` through an ending_walker's `table`, and marks the bytes that end a row.
  template <class Walker>
  WARPMEM_DEVICE void mark(unsigned table, unsigned from, unsigned short* marks) const {
    unsigned entry = from << 1, seen = 0;
    const auto step = [&](unsigned bytes, int at) {
      const unsigned address = __dp4a(bytes, 1u << at * 8, table) + (entry & Walker::state_bits) * 128;
      entry = access<>{}.load<1>(shared_pointer(address)).at[0];
      seen |= entry;
    };
#pragma unroll 1
    for (unsigned word = first_word_; word < end_word_; ++word) {
      const char* const at = shared_pointer(buffer_ + word * 16);
      unsigned bits = 0;
      if (word * 16 >= begin_ && word * 16 + 16 <= end_) {
        const words<4> in = access<>{}.load<16>(at);
#pragma unroll
        for (int i = 0; i < 16; ++i) {
          step(in.at[i / 4], i % 4);
          bits = __funnelshift_r(bits, entry, 1);
        }
        bits >>= 16;
      } else {
#pragma unroll 1
        for (unsigned place = max(word * 16, begin_); place < min(word * 16 + 16, end_); ++place) {
          step(access<>{}.load<1>(at + place % 16).at[0], 0);
          bits |= (entry & Walker::ends_row) << place % 16;
        }
      }
      marks[word] = static_cast<unsigned short>(bits);
    }
    require_finite<call::split>((seen & Walker::out_of_range) == 0);
  }

 private:
  unsigned buffer_, first_word_, end_word_, begin_, end_;
};

// Shared memory holds the table, the marks, and the tile, whose buffer then serves for the list.
WARPMEM_HOST_DEVICE constexpr size_t finite_split_bytes(unsigned places) {
  return places / 8 + 128 + max<size_t>(places, split_list_bytes) + 16;
}

// Blocks stay, so that each makes its table once, and take tiles in order from `taken`.
template <int States, class T, cache_mark Mark, class Offset, class State, class Step>
__global__ void __launch_bounds__(select_tuning::finite_threads)
    finite_split_kernel(const __grid_constant__ tabulator<States, ending_walker<States, T>, State, Step> given,
                        State init, split_arguments<Offset> args, tile_states<States> states, unsigned* taken,
                        bool bulk) {
  using tabulated = cuda::std::remove_const_t<decltype(given)>;
  using reader = walker<T, void, 0, call::split>;
  constexpr unsigned threads = select_tuning::finite_threads;
  constexpr bool callable = cuda::std::is_invocable_r_v<bool, staged_type<Step>&, State&, const T&>;
  static_assert(callable, "split: the step must take (state&, value) and return whether the row ends here");
  if constexpr (callable) {
    __shared__ unsigned long long barrier;
    __shared__ unsigned next_tile;
    tile_copier copier(bulk, shared_address(&barrier));
    if (threadIdx.x == 0) copier.create_barrier();
    require_finite<call::split>(static_cast<unsigned long long>(init) < States);
    held<tabulated> kept = given;
    auto&& step = staged(kept);
    auto* const marks = reinterpret_cast<unsigned*>(dynamic_shared() + stage_bytes<tabulated>);
    char* const memory = reinterpret_cast<char*>(marks) + args.tiles.size / 8;
    for (;;) {
      if (threadIdx.x == 0) next_tile = atomicAdd(taken, 1);
      copier.release(whole_block{});
      if (size_t{next_tile} * args.tiles.size >= args.tiles.count + args.tiles.lead) return;
      const marked_tile tile(args.tiles, next_tile);
      const char* const values = args.template values_of<T>(tile);
      char* const buffer = memory + misalignment(values, 128);
      copier.load<Mark>({threadIdx.x, threads}, buffer + tile.begin, values + tile.begin, tile.end - tile.begin,
                        args.values);
      copier.wait_for_loads(whole_block{});
      const finite_slice own(tile, shared_address(buffer), args.tiles.size / (16 * threads));
      const unsigned state = states.template before_thread<threads>(tile.index, static_cast<unsigned>(init),
                                                                    own.map<States, reader>(step.table));
      own.mark<ending_walker<States, T>>(shared_address(step.outputs.all), state,
                                         reinterpret_cast<unsigned short*>(marks));
      args.template store_ends<threads>(tile, marks, reinterpret_cast<unsigned short*>(memory));
    }
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
