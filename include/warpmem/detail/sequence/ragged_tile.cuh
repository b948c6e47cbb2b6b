// A tile of ragged rows. It has a hole where long rows lie, and is copied as the runs between its holes.
#pragma once

#include <warpmem/detail/sequence/tile.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Elements `begin` to `end` of a tile, which are the values from `source` on.
struct alignas(16) tile_run {
  size_t source;
  unsigned begin, end;
};

// Shared memory holds the runs, the rows' offsets, the rows' order by length, and then the buffers.
template <class Rows>
class ragged_tile {
  using walker = typename Rows::walker;
  using offset = cuda::std::make_unsigned_t<typename Rows::offset>;
  using buffers_type = tile_buffers<Rows>;

  static constexpr unsigned run_bytes = (tile_tuning::max_holes + 1) * sizeof(tile_run);
  // This many elements are whole words, in and out.
  static constexpr unsigned period = 16 / min(widest_word(walker::in_size), widest_word(walker::out_size));

 public:
  static constexpr unsigned row_bytes = sizeof(offset) + sizeof(unsigned short);
  static constexpr unsigned overhead = sizeof(worker_header) + run_bytes + 64 + buffers_type::overhead;
  static constexpr unsigned min_capacity = overhead + 32 * row_bytes + 2 * period * buffers_type::element_bytes;

  template <class Worker>
  WARPMEM_DEVICE ragged_tile(const Worker& team, const Rows& rows, size_t first)
      : rows_(rows),
        first_(first),
        base_(team.free_begin()),
        offsets_(base_ + run_bytes + misalignment(rows.offsets + first, 16)) {}

  // Whether `count` rows of `elements` in all fit `budget` bytes.
  template <class Size>
  static WARPMEM_DEVICE bool fits(unsigned count, Size elements, unsigned budget) {
    return elements <= budget &&
           static_cast<unsigned>(elements) * buffers_type::element_bytes + count * row_bytes <= budget;
  }

  // Whether `count` rows that span `elements` are a tile as they lie.
  template <class Worker>
  WARPMEM_DEVICE bool can_load_all(const Worker& team, unsigned count, index_range elements) const {
    return elements.begin <= elements.end && elements.end <= rows_.length &&
           fits(count, elements.size(), team.capacity - overhead);
  }

  // Starts to load them, in one trip to memory and whatever their lengths. `longest` need only be a guess.
  template <class Worker>
  WARPMEM_DEVICE void load_all(Worker& team, unsigned count, index_range elements, unsigned longest) {
    count_ = count;
    elements_ = static_cast<unsigned>(elements.size());
    origin_ = static_cast<unsigned>(elements.begin);
    choose_order(longest);
    if (team.is_leader()) runs()[0] = {elements.begin, 0, ~0u};
    team.copier.template load<Rows::in_mark>({team.rank, worker_threads}, shared_pointer(buffers(elements.begin).in),
                                             input(elements.begin), elements_ * walker::in_size, rows_.values);
    team.clear_classes();
    if (is_sorted()) {
      // These do not share the values' barrier, so that the rows are sorted while the values arrive.
      load_offsets(team.offsets_copier, team.rank, count);
      team.offsets_copier.wait_for_loads(team);
    } else {
      load_offsets(team.copier, team.rank, count);
    }
  }

  // Starts to load as many of the next `window` rows as fit, and at least one. Rows of more than `max_short` are holes.
  // `expects_holes` only spares looking for them twice.
  template <class Worker>
  WARPMEM_DEVICE void load_some(Worker& team, unsigned window, bool expects_holes, unsigned max_short) {
    const unsigned budget = team.capacity - overhead;
    window = min(window, budget / row_bytes);
    load_offsets(team.copier, team.rank, window);
    team.copier.wait_for_loads(team);
    const offset origin = offsets()[0];
    origin_ = static_cast<unsigned>(origin);
    const size_t source = checked(origin);
    if (team.is_leader()) runs()[0] = {source, 0, ~0u};
    team.clear_classes();
    unsigned longest = max_short + 1;
    if (!expects_holes) {
      count_ = rows_that_fit(team.lane(), window, budget);
      // A row that does not fit is looked at too, since it may be long.
      longest = longest_row(team, min(count_ + 1, window), max_short);
    }
    if (longest > max_short) {
      close_holes(team, window, budget, max_short);
    } else {
      // No row is long, so none runs backward, unless by wrapping round the offsets' type.
      Rows::require_offsets(source <= checked(offsets()[count_]));
    }
    elements_ = position(count_);
    // Only sorting leaves out the holes.
    choose_order(longest, longest > max_short);
    team.copier.release(team);
    const unsigned buffer = buffers(source).in;
    for_runs(team.rank, team.copier.bulk(), [&](thread_group group, size_t from, unsigned at, unsigned size) {
      team.copier.template load<Rows::in_mark>(group, shared_pointer(buffer + at), input(from), size, rows_.values);
      if (walker::writes && group.rank == 0) prefetch_partial_sectors(output(from), walker::out_bytes(size));
    });
  }

  WARPMEM_DEVICE unsigned count() const { return count_; }
  WARPMEM_DEVICE bool found_holes() const { return last_run_ != 0; }

  // `Whole` says that `load_all` loaded it.
  template <bool Whole, class Worker, class Ends, class Step>
  WARPMEM_DEVICE void run(Worker& team, const Ends& ends, Step& step) {
    const unsigned bytes = elements_ * walker::in_size;
    const bool waits_first = Whole && !is_sorted();
    if (waits_first) {
      team.copier.wait_for_loads(team);
      look_for_rare_rows(team.lane());
    }
    const unsigned count = is_sorted() ? sort(team, ends) : count_;
    if (!Whole && team.is_leader()) team.header().counter = worker_threads;
    if (!waits_first) {
      team.copier.wait_for_loads(team);
    } else if (is_sorted()) {
      team.sync();
    }
    const buffers_type buffers = this->buffers(runs()[0].source);
    const auto row_at = [&](unsigned row) {
      const unsigned at = marked_position(row), end = Whole ? marked_position(row + 1) : position(row + 1);
      Rows::require_offsets(at <= end && end <= elements_ && high_bits_agree(row));
      return tile_row{row, at * walker::in_size, end - at};
    };
    if (Whole && !is_sorted() && bytes < count_ * tile_tuning::by_16_mean) {
      // Rows this short are bound by instructions, so they have a loop with no choices in it.
      walk_tile<false>(team, buffers, ends, step, first_, count_, unroll::by_4, row_at);
    } else {
      walk_tile<!Whole>(team, buffers, ends, step, first_, count, unroll_for<walker>(count, bytes, is_sorted()),
                        [&](unsigned turn) { return row_at(is_sorted() ? order()[turn] : turn); });
    }
    if constexpr (walker::writes) {
      team.copier.release(team);
      if constexpr (Whole) {
        buffers.store(team.copier, {team.rank, worker_threads}, output(runs()[0].source), 0, bytes);
      } else {
        const bool by_one_thread = team.copier.bulk() && buffers.is_congruent(output(runs()[0].source));
        for_runs(team.rank, by_one_thread, [&](thread_group group, size_t from, unsigned at, unsigned size) {
          buffers.store(team.copier, group, output(from), at, size);
        });
      }
      if (team.rank <= last_run_) team.copier.wait_for_buffers();
    }
  }

 private:
  // Once holes are closed, a row's offset is its position in the tile, with this bit set if it is a hole.
  static constexpr unsigned hole_bit = 1u << 31;

  WARPMEM_DEVICE tile_run* runs() const { return reinterpret_cast<tile_run*>(shared_pointer(base_)); }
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

  // Sorts the rows into classes that reach `longest`, if that pays or is `needed`.
  WARPMEM_DEVICE void choose_order(unsigned longest, bool needed = false) {
    const bool pays =
        longest * walker::in_size * count_ >= elements_ * walker::in_size + tile_tuning::sorted_spread * count_;
    class_shift_ = pays || needed ? max(__clz(length_classes - 1) - __clz(longest), 0) : -1;
  }
  WARPMEM_DEVICE bool is_sorted() const { return class_shift_ >= 0; }

  // Positions are the low bits of offsets. In a tile that was loaded unseen, the other bits could be anything.
  WARPMEM_DEVICE bool high_bits_agree(unsigned row) const {
    if constexpr (sizeof(offset) == sizeof(unsigned)) return true;
    return has_holes_ || offsets()[row + 1] - offsets()[0] <= elements_;
  }

  WARPMEM_DEVICE size_t checked(offset start) const {
    const size_t element = to_index(static_cast<typename Rows::offset>(start));
    Rows::require_offsets(element <= rows_.length);
    return element;
  }

  WARPMEM_DEVICE unsigned marked_position(unsigned row) const {
    return static_cast<unsigned>(offsets()[row]) - origin_;
  }
  WARPMEM_DEVICE unsigned position(unsigned row) const { return marked_position(row) & ~hole_bit; }

  // The second warp leads, while the first starts the values.
  WARPMEM_DEVICE void load_offsets(const tile_copier& copier, unsigned rank, unsigned count) const {
    copier.load<cache_mark::none>({rank ^ 32, worker_threads}, shared_pointer(offsets_),
                                  bytes_of(rows_.offsets + first_), (count + 1) * sizeof(offset),
                                  {bytes_of(rows_.offsets), bytes_of(rows_.offsets + rows_.count + 1)});
  }

  // The most rows that fit as they lie. Every warp runs the same 32-way search.
  WARPMEM_DEVICE unsigned rows_that_fit(unsigned lane, unsigned window, unsigned budget) const {
    const auto fit = [&](unsigned count) {
      return count <= window && fits(count, offsets()[count] - offsets()[0], budget);
    };
    if (fit(window)) return window;
    unsigned count = 0;
#pragma unroll 1
    for (unsigned stride = 32 * 32; stride != 0; stride /= 32) {
      // Only lanes before the first that fails count, which matters if the offsets are out of order.
      count += lanes_before_first(!fit(count + (lane + 1) * stride)) * stride;
    }
    return count;
  }

  // The most elements among the first `count` rows, or max_short + 1 if that is less. Synchronises the worker.
  template <class Worker>
  WARPMEM_DEVICE unsigned longest_row(const Worker& team, unsigned count, unsigned max_short) const {
    offset longest = 0;
#pragma unroll 2
    for (unsigned row = team.rank; row < count; row += worker_threads) {
      longest = max<offset>(longest, offsets()[row + 1] - offsets()[row]);
    }
    const unsigned of_warp = warp_max(all_lanes, static_cast<unsigned>(min<offset>(longest, max_short + 1)));
    if (team.lane() == 0) team.header().longest[team.warp()] = of_warp;
    team.sync();
    unsigned of_worker = 0;
#pragma unroll
    for (const unsigned each : team.header().longest) of_worker = max(of_worker, each);
    return of_worker;
  }

  // A thread's adjacent rows of the window, for `close_holes`. Masks have a bit for each.
  struct own_rows {
    unsigned begin, end;
    offset first, last;   // their outer offsets, which other threads overwrite
    unsigned is_long;     // a mask, with one more bit for the row after them
    unsigned opens_hole;  // a mask
    unsigned elements;    // that they take in the tile
    unsigned position = 0, holes_before = 0;

    WARPMEM_DEVICE unsigned long_rows() const { return is_long & ((1u << (end - begin)) - 1); }

    // A hole takes only enough to keep the next run aligned.
    WARPMEM_DEVICE unsigned elements_of(unsigned row, unsigned length) const {
      const unsigned bit = 1u << (row - begin);
      return (is_long & bit) == 0 ? length : length % period + ((opens_hole & bit) == 0 ? 0 : period);
    }
  };

  // Each thread takes an odd number of rows, so that lanes use different banks.
  WARPMEM_DEVICE own_rows measure_rows(unsigned rank, unsigned window, unsigned max_short) const {
    static_assert(tile_tuning::max_rows / worker_threads < 31);
    const unsigned each = ceil_div(window, worker_threads) | 1;
    const unsigned begin = min(rank * each, window), end = min(begin + each, window);
    own_rows own{begin, end, offsets()[begin], offsets()[end], 0, 0, 0};
    offset from = own.first;
    bool in_order = true;
    unsigned bit = 1;
#pragma unroll 1
    for (unsigned row = begin; row < end; ++row, bit *= 2) {
      const offset to = offsets()[row + 1], length = to - from;
      if (length > max_short) own.is_long |= bit;
      own.elements += static_cast<unsigned>(length > max_short ? length % period : length);
      in_order &= from <= to;
      from = to;
    }
    Rows::require_offsets(in_order && to_index(static_cast<typename Rows::offset>(own.last)) <= rows_.length);
    const bool after_long = begin != 0 && own.first - offsets()[begin - 1] > max_short;
    own.opens_hole = own.is_long & ~(own.is_long << 1 | after_long);
    own.elements += __popc(own.opens_hole) * period;
    if (end < window && offsets()[end + 1] - own.last > max_short) own.is_long |= bit;
    return own;
  }

  // Lists the ends of the runs beside the thread's holes. Lowers `limit` to a hole that the list cannot take.
  WARPMEM_DEVICE void list_holes(const own_rows& own, unsigned& limit) const {
    unsigned holes = own.holes_before;
    unsigned shift = own.position - static_cast<unsigned>(own.first);  // from an offset to its position
#pragma unroll 1
    for (unsigned left = own.long_rows(); left != 0; left &= left - 1) {
      const unsigned index = __ffs(left) - 1, row = own.begin + index;
      const offset from = index == 0 ? own.first : offsets()[row],
                   to = row + 1 < own.end ? offsets()[row + 1] : own.last;
      if ((own.opens_hole >> index & 1) != 0) {
        if (holes <= tile_tuning::max_holes) runs()[holes].end = static_cast<unsigned>(from) + shift;
        ++holes;
      }
      if (holes > tile_tuning::max_holes) atomicMin(&limit, row);
      const auto length = static_cast<unsigned>(to - from);
      shift += own.elements_of(row, length) - length;
      if ((own.is_long >> index & 2) == 0 && holes <= tile_tuning::max_holes) {
        runs()[holes].source = to;
        runs()[holes].begin = static_cast<unsigned>(to) + shift;
      }
    }
  }

  // Rewrites the thread's offsets as positions, and lowers `limit` to the first row that does not fit.
  WARPMEM_DEVICE void write_positions(const own_rows& own, unsigned budget, unsigned& limit) const {
    unsigned at = own.position;
    offset from = own.first;
#pragma unroll 1
    for (unsigned row = own.begin; row < own.end; ++row) {
      const offset to = row + 1 < own.end ? offsets()[row + 1] : own.last;
      offsets()[row] = at | own.is_long >> (row - own.begin) << 31;
      at += own.elements_of(row, static_cast<unsigned>(to - from));
      from = to;
    }
    if (fits(own.begin, own.position, budget) && !fits(own.end, at, budget)) {
      unsigned row = own.end - 1;
      while (!fits(row, static_cast<unsigned>(offsets()[row]) & ~hole_bit, budget)) --row;
      atomicMin(&limit, row);
    }
  }

  // Rewrites the offsets as positions in a tile where adjacent long rows are a hole, and finds how many rows fit.
  template <class Worker>
  WARPMEM_DEVICE void close_holes(const Worker& team, unsigned window, unsigned budget, unsigned max_short) {
    worker_header& header = team.header();
    if (team.is_leader()) header.counter = window;
    own_rows own = measure_rows(team.rank, window, max_short);
    // Both sums fit one word. A row takes less than 32 elements beyond its steps, and every other row may open a hole.
    constexpr unsigned hole_unit = 1u << 21;
    static_assert(tile_tuning::max_rows * (sequence_tuning{}.max_uneven_steps + 32) < hole_unit &&
                  tile_tuning::max_rows / 2 < ~0u / hole_unit);
    const unsigned holes = __popc(own.opens_hole), before = team.exclusive_sum(holes * hole_unit + own.elements);
    own.position = before % hole_unit;
    own.holes_before = before / hole_unit;
    list_holes(own, header.counter);
    write_positions(own, budget, header.counter);
    if (team.rank == worker_threads - 1) {
      offsets()[window] = own.position + own.elements;
      header.runs = own.holes_before + holes;
      if (header.runs <= tile_tuning::max_holes) runs()[header.runs].end = ~0u;
    }
    team.sync();
    count_ = header.counter;
    last_run_ = min(header.runs, tile_tuning::max_holes);
    has_holes_ = true;
    origin_ = 0;
  }

  // Calls `visit(group, first value, first byte in the tile, bytes)` for each run that the caller helps to copy.
  template <class Visit>
  WARPMEM_DEVICE void for_runs(unsigned rank, bool by_one_thread, Visit visit) const {
    const unsigned size = by_one_thread ? 1 : (last_run_ == 0 ? worker_threads : 32), shift = __ffs(size) - 1;
#pragma unroll 1
    for (unsigned index = rank >> shift; index <= last_run_; index += worker_threads >> shift) {
      const tile_run run = runs()[index];
      const unsigned end = min(run.end, elements_);
      if (run.begin >= end) continue;
      visit(thread_group{rank & (size - 1), size}, run.source, run.begin * walker::in_size,
            (end - run.begin) * walker::in_size);
    }
  }

  // Orders the rows that have elements, longest first, so that the lanes of a warp end together, and returns how many
  // they are. Finishes the others.
  template <class Worker, class Ends>
  WARPMEM_DEVICE unsigned sort(const Worker& team, const Ends& ends) const {
    unsigned empty = 0;  // a bit for each of the thread's rows
    const unsigned count = team.sort(count_, order(), [&](unsigned row) {
      const unsigned from = marked_position(row), length = position(row + 1) - from;
      if (has_holes_ && (from & hole_bit) != 0) return length_classes;
      if (length == 0) empty |= 1u << row / worker_threads;
      return length == 0 ? length_classes : min(length >> class_shift_, length_classes - 1);
    });
    for (; empty != 0; empty &= empty - 1) {
      const unsigned row = (__ffs(empty) - 1) * worker_threads + team.rank;
      // The walk checks the rows that have elements, and so the ends of the empty ones between them.
      Rows::require_offsets(high_bits_agree(row));
      ends.finish(first_ + row, ends.start(first_ + row), 0);
    }
    return count;
  }

  // Sorts after all if a 32nd of the rows is so large that it must hold a row which the column's sample missed.
  WARPMEM_DEVICE void look_for_rare_rows(unsigned lane) {
    const unsigned part = marked_position(count_ * (lane + 1) / 32) - marked_position(count_ * lane / 32);
    if (__any_sync(all_lanes, part > elements_ / 32 * 3 / 2 + tile_tuning::rare_row / walker::in_size)) {
      choose_order(tile_tuning::rare_row / walker::in_size * 2, true);
    }
  }

  const Rows& rows_;
  size_t first_;
  unsigned base_, offsets_;  // addresses
  unsigned origin_;          // the low bits of the offset of position 0
  unsigned count_, elements_, last_run_ = 0;
  int class_shift_;  // negative if the rows are walked in their own order
  bool has_holes_ = false;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
