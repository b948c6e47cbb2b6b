// A tile of ragged rows. One that has holes is copied as the runs of rows between them.
#pragma once

#include <warpmem/detail/sequence/holes.cuh>
#include <warpmem/detail/sequence/tile.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Shared memory holds the holes, the rows' offsets, the rows' order by length, and then the buffers. A `Whole` tile is
// loaded before its rows are seen, and so has no holes.
template <class Rows, bool Whole>
class ragged_tile {
  using walker = typename Rows::walker;
  using offset = cuda::std::make_unsigned_t<typename Rows::offset>;
  using buffers_type = tile_buffers<Rows>;

  static constexpr unsigned table_bytes = Whole ? 0 : sizeof(hole_table);
  // This many elements are whole words, in and out.
  static constexpr unsigned period = 16 / min(widest_word(walker::in_size), widest_word(walker::out_size));

 public:
  static constexpr unsigned row_bytes = sizeof(offset) + sizeof(unsigned short);
  static constexpr unsigned overhead = sizeof(worker_header) + table_bytes + 64 + buffers_type::overhead;
  static constexpr unsigned min_capacity =
      overhead + 32 * row_bytes + tile_tuning::min_tile_rows * period * buffers_type::element_bytes;

  template <class Worker>
  WARPMEM_DEVICE ragged_tile(const Worker& team, const Rows& rows, size_t first)
      : rows_(rows),
        first_(first),
        base_(team.free_begin()),
        offsets_(base_ + table_bytes + misalignment(rows.offsets + first, 16)) {}

  // Whether `count` rows of `elements` in all fit a worker's memory.
  template <class Size>
  static WARPMEM_DEVICE bool fits(unsigned count, Size elements, unsigned capacity) {
    return elements <= capacity &&
           static_cast<unsigned>(elements) * buffers_type::element_bytes + count * row_bytes + overhead <= capacity;
  }

  // Starts to load `count` rows that span `elements` and fit, in one trip to memory.
  template <class Worker>
  WARPMEM_DEVICE void load_all(Worker& team, unsigned count, index_range elements) {
    count_ = count;
    elements_ = static_cast<unsigned>(elements.size());
    origin_ = static_cast<unsigned>(elements.begin);
    team.copier.template load<Rows::in_mark>({team.rank, worker_threads}, shared_pointer(buffers(elements.begin).in),
                                             input(elements.begin), elements_ * walker::in_size, rows_.values);
    load_offsets(team, count);
  }

  // Starts to load as many of the next `window` rows as fit. Rows of more than `max_short` elements are holes.
  template <class Worker>
  WARPMEM_DEVICE void load_some(Worker& team, unsigned window, unsigned max_short) {
    window = min(window, (team.capacity - overhead) / row_bytes);
    load_offsets(team, window);
    table().template fill<period>(team, rows_, offsets(), window, max_short,
                                  [&](unsigned count, unsigned size) { return fits(count, size, team.capacity); });
    team.copier.release(team);
    count_ = table().rows;
    elements_ = table().elements;
    holes_ = table().count;
    origin_ = static_cast<unsigned>(offsets()[0]);
    max_short_ = max_short;
    group_shift_ = hole_table::group_shift(window);
    const unsigned buffer = buffers(offsets()[0]).in;
    for_runs(team.rank, team.copier.bulk(), [&](thread_group group, size_t from, unsigned at, unsigned size) {
      team.copier.template load<Rows::in_mark>(group, shared_pointer(buffer + at), input(from), size, rows_.values);
      if (walker::writes && group.rank == 0) prefetch_partial_sectors(output(from), walker::out_bytes(size));
    });
  }

  WARPMEM_DEVICE unsigned count() const { return count_; }

  template <class Worker, class Ends, class Step>
  WARPMEM_DEVICE void run(Worker& team, const Ends& ends, Step& step) {
    const unsigned bytes = elements_ * walker::in_size;
    const bool sorted = holes_ != 0 || sorting_pays(team.lane());
    const unsigned count = sorted ? sort(team, ends) : count_;
    if (!Whole && team.is_leader()) team.header().counter = worker_threads;
    team.copier.wait_for_loads(team);
    const buffers_type buffers = this->buffers(offsets()[0]);
    const auto row_at = [&](unsigned row) {
      const unsigned shift = holes_ != 0 ? table().shift_of(row, group_shift_) : origin_;
      const unsigned at = static_cast<unsigned>(offsets()[row]) - shift;
      const unsigned end = static_cast<unsigned>(offsets()[row + 1]) - shift;
      Rows::require_offsets(at <= end && end <= elements_ && high_bits_agree(row));
      return tile_row{row, at * walker::in_size, end - at};
    };
    if (Whole && !sorted && bytes < count_ * tile_tuning::by_16_mean) {
      // Rows this short are bound by instructions, so they have a loop with no choices in it.
      walk_tile<false>(team, buffers, ends, step, first_, count_, unroll::by_4, row_at);
    } else {
      walk_tile<!Whole>(team, buffers, ends, step, first_, count, unroll_for<walker>(count, bytes, sorted),
                        [&](unsigned turn) { return row_at(sorted ? order()[turn] : turn); });
    }
    if constexpr (walker::writes) {
      team.copier.release(team);
      if constexpr (Whole) {
        buffers.store(team.copier, {team.rank, worker_threads}, output(offsets()[0]), 0, bytes);
      } else {
        const bool by_one_thread = team.copier.bulk() && buffers.is_congruent(output(offsets()[0]));
        for_runs(team.rank, by_one_thread, [&](thread_group group, size_t from, unsigned at, unsigned size) {
          buffers.store(team.copier, group, output(from), at, size);
        });
      }
      team.copier.wait_for_buffers();
    }
  }

 private:
  WARPMEM_DEVICE hole_table& table() const { return *reinterpret_cast<hole_table*>(shared_pointer(base_)); }
  WARPMEM_DEVICE offset* offsets() const { return reinterpret_cast<offset*>(shared_pointer(offsets_)); }
  WARPMEM_DEVICE unsigned order_address() const { return offsets_ + (count_ + 1) * sizeof(offset); }
  WARPMEM_DEVICE unsigned short* order() const {
    return reinterpret_cast<unsigned short*>(shared_pointer(order_address()));
  }
  WARPMEM_DEVICE const char* input(size_t element) const { return rows_.values.begin + element * walker::in_size; }
  WARPMEM_DEVICE char* output(size_t element) const { return rows_.out + element * walker::out_size; }

  WARPMEM_DEVICE buffers_type buffers(size_t source) const {
    return {order_address() + count_ * static_cast<unsigned>(sizeof(unsigned short)), input(source), output(source),
            elements_ * walker::in_size};
  }

  // Positions are the low bits of offsets. In a row that nothing has checked, the other bits could be anything.
  WARPMEM_DEVICE bool high_bits_agree(unsigned row) const {
    return sizeof(offset) == sizeof(unsigned) || offsets()[row + 1] - offsets()[row] <= elements_;
  }

  // The offsets have a barrier of their own, so that the rows are sorted while the values arrive. The second warp
  // leads, while the first may be starting the values.
  template <class Worker>
  WARPMEM_DEVICE void load_offsets(Worker& team, unsigned count) const {
    team.offsets_copier.template load<cache_mark::none>(
        {team.rank ^ 32, worker_threads}, shared_pointer(offsets_), bytes_of(rows_.offsets + first_),
        (count + 1) * sizeof(offset), {bytes_of(rows_.offsets), bytes_of(rows_.offsets + rows_.count + 1)});
    team.clear_classes();
    team.offsets_copier.wait_for_loads(team);
  }

  // Calls `visit(group, first value, first byte in the tile, bytes)` for each run that the caller helps to copy.
  template <class Visit>
  WARPMEM_DEVICE void for_runs(unsigned rank, bool by_one_thread, Visit visit) const {
    const unsigned size = by_one_thread ? 1 : (holes_ == 0 ? worker_threads : 32), shift = __ffs(size) - 1;
#pragma unroll 1
    for (unsigned index = rank >> shift; index <= holes_; index += worker_threads >> shift) {
      const tile_hole before = table().holes[index];
      const offset from = offsets()[before.end_row], to = offsets()[table().holes[index + 1].first_row];
      if (from == to) continue;
      visit(thread_group{rank & (size - 1), size}, from, (static_cast<unsigned>(from) - before.shift) * walker::in_size,
            static_cast<unsigned>(to - from) * walker::in_size);
    }
  }

  // Judges by 32 rows, of which the warp would wait for the longest and idle on the empty ones. A 32nd of the tile may
  // also be so large that it must hold a rare, longer row.
  WARPMEM_DEVICE bool sorting_pays(unsigned lane) const {
    const offset* const part = offsets() + count_ * lane / 32;
    const auto size = static_cast<unsigned>(offsets()[count_ * (lane + 1) / 32] - part[0]);
    const auto length = static_cast<unsigned>(part[count_ != 0] - part[0]);
    const unsigned waste =
        length * walker::in_size + __popc(__ballot_sync(all_lanes, length == 0)) * tile_tuning::empty_row_waste / 32;
    return __any_sync(all_lanes, waste * count_ >= elements_ * walker::in_size + tile_tuning::sorted_spread * count_ ||
                                     size > elements_ / 32 * 3 / 2 + tile_tuning::rare_row / walker::in_size) != 0;
  }

  // Orders the rows that have elements, longest first, so that the lanes of a warp end together, and returns how many
  // they are. Finishes the empty ones.
  template <class Worker, class Ends>
  WARPMEM_DEVICE unsigned sort(const Worker& team, const Ends& ends) const {
    const unsigned max_length = Whole ? elements_ : max_short_;
    offset longest = 0;
    const unsigned count = team.sort(count_, order(), [&](unsigned row, auto place) {
      const offset length = offsets()[row + 1] - offsets()[row];
      longest = max(longest, length);
      if (length == 0) ends.finish(first_ + row, ends.start(first_ + row), 0);
      if (length - 1 < max_length) place(length_class<8>(static_cast<unsigned>(length) + 7));
    });
    // What was left out as long must be a hole. Otherwise offsets are out of order within a group.
#pragma unroll 1
    for (unsigned row = team.rank; longest > max_length && row < count_; row += worker_threads) {
      Rows::require_offsets(!Whole &&
                            (offsets()[row + 1] - offsets()[row] <= max_length || table().is_hole(row, group_shift_)));
    }
    return count;
  }

  const Rows& rows_;
  size_t first_;
  unsigned base_, offsets_;  // addresses
  unsigned origin_;          // the low bits of the first offset
  unsigned count_, elements_, holes_ = 0;
  unsigned max_short_, group_shift_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
