// Tiles of rows: one contiguous copy into shared memory, a row a thread, and one copy out.
#pragma once

#include <warpmem/detail/sequence/rows.cuh>
#include <warpmem/detail/sequence/sort_rows.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// How the host cut the rows into tiles for blocks, going by the mean row.
struct tile_grid {
  unsigned tile_rows;   // 0 if blocks take no tiles
  unsigned block_rows;  // whole tiles
  unsigned room;        // of a block's shared memory
  unsigned part_words;  // for rounds, where the block's warps split that room
  bool bulk;            // whether to use bulk copies, where there are any

  // A block can copy nothing until its bounds arrive, so one that starts a microsecond or two earlier asks for them.
  template <class Rows>
  WARPMEM_DEVICE void prefetch_bounds(const Rows& rows) const {
    if constexpr (Rows::is_ragged) {
      const size_t row = (size_t{blockIdx.x} + 256) * block_rows;
      if (threadIdx.x == 32 && row < rows.count) prefetch_sector(bytes_of(rows.offsets + row));
    }
  }
};

// The block or warp that takes tiles, and its shared memory.
struct tile_crew {
  thread_group members;
  unsigned base, room;
  bool bulk;
};

template <class Rows, cache_mark InMark, cache_mark OutMark>
struct sequence_tile {
  using rows_type = Rows;
  using walker = typename Rows::walker;
  using engine = rounds<walker, InMark, OutMark>;  // for rows that do not suit
  using frugal_engine = rounds<walker, InMark, OutMark, true>;
  static constexpr bool separate_output = walker::writes && !walker::in_place;

  // A buffer keeps its offset from a 128-byte line, which is fastest to copy. Windows reach a word before and after it.
  static constexpr unsigned margin = 128 + 48;

  // The shared memory for `count` rows of `bytes` bytes in all: the sort's counts, the offsets, the order, the buffers.
  static WARPMEM_HOST_DEVICE size_t footprint(size_t bytes, size_t count) {
    const size_t lists = Rows::is_ragged ? 4 * length_classes + count * (Rows::offset_size + 2) + 64 : 0;
    return lists + margin + bytes + (separate_output ? margin + walker::out_bytes(bytes) : 0);
  }

  // Whether the `count` rows that span `bounds` can be a tile in `room` bytes, and are worth it.
  static WARPMEM_HOST_DEVICE bool suits(const Rows& rows, size_t room, row_bounds bounds, unsigned count) {
    if constexpr (!Rows::is_ragged) {
      // A tile carries padding along. That may be read, within reason, but never written.
      const size_t row_bytes = rows.length * walker::in_size;
      const bool dense = rows.in_pitch == row_bytes && rows.out_pitch == rows.length * walker::out_size;
      if (walker::writes ? !dense : rows.in_pitch > 2 * row_bytes) return false;
    }
    const size_t bytes = rows.bytes(bounds);
    if (!rows.in_range(bounds) || footprint(bytes, count) > room) return false;
    // Equal rows of a multiple of 128 bytes put every lane in one bank. Only 16-byte reads keep up with DRAM then.
    return walker::reads_wide || bytes == 0 || static_cast<unsigned>(bytes) % (128 * count) != 0;
  }

  // The whole crew calls this, on rows that suit. It calls `release` before it reuses its shared memory.
  template <class Ends, class Step>
  static WARPMEM_DEVICE void run(const Rows& rows, const Ends& ends, Step& step, const tile_crew& crew,
                                 bulk_barrier& barrier, size_t first, unsigned count, row_bounds bounds) {
    const thread_group group = crew.members;
    const row_rest start = rows.open(bounds);
    const auto bytes = static_cast<unsigned>(min<size_t>(rows.bytes(bounds), rows.values.end - start.in));
    const char* first_offset = reinterpret_cast<const char*>(rows.offsets) + first * Rows::offset_size;
    const unsigned offsets = crew.base + 4 * length_classes + misalignment(first_offset, 16);
    const unsigned order = round_up(offsets + (count + 1) * Rows::offset_size, 16);
    const unsigned buffer = place(Rows::is_ragged ? order + 2 * count : crew.base, misalignment(start.in, 128));
    const unsigned made = separate_output ? place(buffer + bytes + 16, output_phase(start)) : buffer;

    const auto load = [&](unsigned to, const char* from, unsigned size, byte_range readable) {
      if (crew.bulk) {
        fetch_bulk<InMark>(group, shared_pointer(to), from, size, readable, barrier);
      } else {
        load_range<InMark>(group, shared_pointer(to), from, size, readable);
      }
    };
    load(buffer, start.in, bytes, rows.values);
    auto* counts = reinterpret_cast<unsigned*>(shared_pointer(crew.base));
    if constexpr (Rows::is_ragged) {
      load(offsets, first_offset, (count + 1) * Rows::offset_size,
           {bytes_of(rows.offsets), bytes_of(rows.offsets + rows.count + 1)});
      if (group.rank < length_classes) counts[group.rank] = 0;
    }
    if (!has_bulk_copy || !crew.bulk) wait_for_words();
    synchronise(group);
    if (crew.bulk) barrier.wait(group.rank == 0);

    const auto* staged = reinterpret_cast<const typename Rows::offset*>(shared_pointer(offsets));
    auto* sorted_rows = reinterpret_cast<unsigned short*>(shared_pointer(order));
    bool sorted = false;
    if constexpr (Rows::is_ragged) {
      // A first row of exactly the mean suggests equal rows.
      sorted = count > 32 && count <= most_sorted_per_thread * group.size && bytes >= count * least_sorted_mean &&
               (static_cast<unsigned>(staged[1]) - static_cast<unsigned>(staged[0])) * walker::in_size * count != bytes;
      if (sorted) {
        // Classes that reach to between two and four times the mean.
        const unsigned shift = max(__clz(count * 8) - __clz(bytes), 0);
        sort_rows(group, counts, sorted_rows, count, [&](unsigned row) {
          return (static_cast<unsigned>(staged[row + 1]) - static_cast<unsigned>(staged[row])) * walker::in_size >>
                 shift;
        });
      }
    }

    const pace speed =
        bytes < count * 24 ? pace::short_rows : (bytes < count * 80 ? pace::medium_rows : pace::long_rows);
    // Warps swap ends after each turn, so that those with the longest sorted rows then get the shortest.
    unsigned mine = group.rank;
#pragma unroll 1
    for (unsigned turn = 0; turn < count; turn += group.size, mine ^= group.size - 32) {
      if (turn + mine < count) {
        const unsigned row = sorted ? sorted_rows[turn + mine] : turn + mine;
        unsigned at = row * static_cast<unsigned>(rows.in_pitch), length = static_cast<unsigned>(rows.length);
        if constexpr (Rows::is_ragged) {
          using distance = cuda::std::conditional_t<(Rows::offset_size > 4), size_t, unsigned>;
          // warpmem: allow(bank-conflict)
          const auto from = static_cast<distance>(staged[row]), to = static_cast<distance>(staged[row + 1]);
          const distance begin = from - static_cast<distance>(bounds.begin),
                         end = to - static_cast<distance>(bounds.begin);
          Rows::require_offsets(begin <= end && end <= static_cast<distance>(bounds.end - bounds.begin));
          at = static_cast<unsigned>(begin) * walker::in_size;
          length = static_cast<unsigned>(end - begin);
        }
        uninitialized<typename Ends::state_type> state;
        state.set(ends.start(first + row));
        walker::walk(step, state, buffer + at, made + walker::out_bytes(at), length * walker::in_size, speed);
        ends.finish(first + row, state.value, length);
      }
      __syncwarp();
    }
    if constexpr (walker::writes) store(crew, start.out, made, walker::out_bytes(bytes));
  }

  static WARPMEM_DEVICE void release(const tile_crew& crew) {
    if (crew.bulk) fence_for_bulk();
    synchronise(crew.members);
  }

 private:
  // Where a buffer may start after `used`, at `phase` bytes past a 128-byte line.
  static WARPMEM_DEVICE unsigned place(unsigned used, unsigned phase) {
    const unsigned free = round_up(used, 16) + 16;
    return free + (phase - free) % 128;
  }

  // A natural walk decides where in a word its output starts.
  static WARPMEM_DEVICE unsigned output_phase(const row_rest& start) {
    const unsigned wanted = misalignment(start.out, 128);
    return walker::natural ? wanted / 16 * 16 + walker::out_bytes(misalignment(start.in, 16)) % 16 : wanted;
  }

  static WARPMEM_DEVICE void store(const tile_crew& crew, char* to, unsigned made, unsigned bytes) {
    release(crew);
    if (made % 16 != misalignment(to, 16)) {
      store_range<OutMark, false>(crew.members, to, shared_pointer(made), bytes);
    } else if (crew.bulk) {
      flush_bulk<OutMark>(crew.members, to, shared_pointer(made), bytes);
      if (crew.members.rank == 0) await_bulk_sources();
    } else {
      store_range<OutMark>(crew.members, to, shared_pointer(made), bytes);
    }
  }
};

inline constexpr unsigned sequence_threads = 128;

// Whether a kernel's registers can be capped without spills. Only sm_90 has been measured.
template <class Tile, class Ends>
inline constexpr bool lean =
    WARPMEM_ARCH == 900 && sizeof(typename Ends::state_type) <= 8 && Tile::walker::natural && Tile::walker::in_size < 4;

// A block's shared memory for rows. A shuffled address is opaque, so the compiler keeps it in a register instead of
// rebuilding it in every loop.
template <class Step>
WARPMEM_DEVICE unsigned tile_memory() {
  return __shfl_sync(all_lanes, shared_address(dynamic_shared() + stage_bytes<Step>), 0);
}

}  // namespace detail
WARPMEM_NAMESPACE_END
