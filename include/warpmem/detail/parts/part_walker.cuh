// A warp's walk along one part of a row. Each lane takes a slice of it.
#pragma once

#include <warpmem/detail/parts/segment.cuh>
#include <warpmem/detail/sequence/tile.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Rows>
class part_walker {
  using walker = typename Rows::walker;
  using reader = detail::walker<typename walker::input, void, walker::piece_bytes>;
  using read_rows = sequence_rows<reader, void, Rows::in_mark, cache_mark::none>;
  using streamer = typename read_rows::streamer;
  using buffers_type = tile_buffers<Rows>;

  static constexpr unsigned piece = max(walker::piece_bytes, 1);

 protected:
  static constexpr unsigned barrier_bytes = 16;
  static constexpr unsigned overhead = barrier_bytes + buffers_type::overhead;

 public:
  // Slices are a multiple of this many bytes: whole elements, whole pieces, and where it costs nothing whole words.
  static constexpr unsigned granule =
      16 % walker::in_size == 0 ? 16 : walker::in_size * piece / min<unsigned>(widest_word(walker::in_size), piece);
  static constexpr bool fits = Rows::streamer::fits;
  static constexpr unsigned min_capacity =
      round_up(max(barrier_bytes + streamer::min_bytes(),
                   overhead + 32 * granule / walker::in_size * buffers_type::element_bytes),
               128);

  // `memory` is the address of the warp's `capacity` bytes.
  WARPMEM_DEVICE part_walker(const Rows& rows, unsigned memory, unsigned capacity, bool bulk)
      : rows_(rows), lanes_{threadIdx.x % 32, 32}, memory_(memory), capacity_(capacity), copier_(bulk, memory) {
    if (lanes_.rank == 0) copier_.create_barrier();
    __syncwarp();
  }

  // Returns, in the last lane, the whole part's segment.
  template <class Algebra, class Step>
  WARPMEM_DEVICE segment<Algebra> summarise(const Algebra& algebra, Step& step, row_rest part) {
    auto found = segment<Algebra>::empty(algebra);
    if constexpr (Algebra::joins_cheaply()) {
      // Tiles suit DRAM best.
      while (part.bytes != 0) {
        const auto bytes = next_tile<reader>(part, capacity_);
        const tile_buffers<read_rows> buffers(memory_ + barrier_bytes, part.in, nullptr, bytes);
        load(buffers.in, part, bytes);
        found.append(algebra, scan_slices(algebra, step, buffers.in, slice_of(bytes)));
        copier_.release(warp_team{lanes_});
        part = {part.in + bytes, nullptr, part.bytes - bytes};
      }
    } else {
      // Slices are as long as can be, so that there are few to join.
      const size_t size = round_up(ceil_div(part.bytes, 32), granule), begin = min(lanes_.rank * size, part.bytes);
      const row_rest own{part.in + begin, nullptr, min(size, part.bytes - begin)};
      auto&& summariser = algebra.template summariser<walker>(step);
      const workspace shared{memory_ + barrier_bytes, streamer::words_within(capacity_ - barrier_bytes)};
      streamer::run(lanes_, copier_, shared, rows_.values, own, summariser, found.summary);
      found.length = own.bytes / walker::in_size;
      found.scan(algebra, lanes_.rank);
    }
    return found;
  }

  // Transduces the part from `state`, which all lanes hold, a tile at a time. The lanes walk their slices twice: first
  // for summaries, which tell each lane its state.
  template <class Algebra, class Step, class State>
  WARPMEM_DEVICE void transduce(const Algebra& algebra, Step& step, row_rest part, uninitialized<State>& state) {
    const warp_team team{lanes_};
    while (part.bytes != 0) {
      const auto bytes = next_tile<walker>(part, capacity_);
      const buffers_type buffers(memory_ + barrier_bytes, part.in, part.out, bytes);
      if (team.is_leader()) prefetch_partial_sectors(part.out, walker::out_bytes(bytes));
      load(buffers.in, part, bytes);
      const slice own = slice_of(bytes);
      scan_slices(algebra, step, buffers.in, own).from_below(lanes_.rank, 1).advance(algebra, state);
      walker::walk(step, state, buffers.in + own.begin, buffers.out + walker::out_bytes(own.begin), own.bytes,
                   unroll::by_32);
      state.set(shuffle_words(state.value, [&](unsigned word) { return __shfl_sync(all_lanes, word, own.last_lane); }));
      copier_.release(team);
      buffers.store(copier_, lanes_, part.out, 0, bytes);
      if (team.is_leader()) copier_.wait_for_buffers();
      copier_.release(team);
      part = {part.in + bytes, part.out + walker::out_bytes(bytes), part.bytes - bytes};
    }
  }

 protected:
  // A lane's bytes of a tile.
  struct slice {
    unsigned begin, bytes;
    unsigned last_lane;  // that has any
  };

  // Slices are an odd number of granules, which puts the lanes in different banks.
  template <class Walker>
  WARPMEM_DEVICE unsigned next_tile(const row_rest& part, unsigned capacity) const {
    constexpr unsigned element_bytes = Walker::in_size + (Walker::separate_output ? Walker::out_size : 0);
    const unsigned granules = (capacity - overhead) / (32 * granule / Walker::in_size * element_bytes);
    return static_cast<unsigned>(min<size_t>(part.bytes, ((granules - 1) | 1) * 32 * granule));
  }

  WARPMEM_DEVICE slice slice_of(unsigned tile_bytes) const {
    const unsigned size = (ceil_div(tile_bytes, 32 * granule) | 1) * granule,
                   begin = min(lanes_.rank * size, tile_bytes);
    return {begin, min(size, tile_bytes - begin), (tile_bytes - 1) / size};
  }

  WARPMEM_DEVICE void load(unsigned buffer, const row_rest& part, unsigned bytes) {
    copier_.load<Rows::in_mark>(lanes_, shared_pointer(buffer), part.in, bytes, rows_.values);
    copier_.wait_for_loads(warp_team{lanes_});
  }

  // The segment from the start of the tile to the end of the caller's slice.
  template <class Algebra, class Step>
  WARPMEM_DEVICE segment<Algebra> scan_slices(const Algebra& algebra, Step& step, unsigned buffer, slice own) const {
    auto found = segment<Algebra>::empty(algebra);
    auto&& summariser = algebra.template summariser<walker>(step);
    reader::walk(summariser, found.summary, buffer + own.begin, 0, own.bytes, unroll::by_32);
    found.length = own.bytes / walker::in_size;
    found.scan(algebra, lanes_.rank);
    return found;
  }

  const Rows& rows_;
  thread_group lanes_;
  unsigned memory_, capacity_;
  tile_copier copier_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
