// A tile of rows that may lie anywhere. Rows that lie close together are copied as one range. Otherwise each is copied
// to words of its own, and long ones are listed for later.
#pragma once

#include <warpmem/detail/sequence/long_rows.cuh>
#include <warpmem/detail/sequence/placed_rows.cuh>
#include <warpmem/detail/sequence/tile.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Shared memory holds what the threads tell each other, the rows' places, the inputs, the outputs, and the list.
template <class Rows>
class placed_tile {
  using walker = typename Rows::walker;
  using buffers_type = tile_buffers<Rows>;

  // Bytes in the buffer of inputs.
  struct alignas(4) place {
    unsigned short at, bytes;
  };
  static constexpr unsigned short is_long = 0xffff;

  // What some rows would need as one range.
  struct alignas(16) survey {
    unsigned cut, end, longest;  // the first row that does not fit; the end and the most bytes of those that do
    unsigned sums;               // those rows, above their bytes in fours
  };
  static constexpr unsigned one_row = 1u << 20;

  // What some rows take when each has its own words.
  struct packing {
    static constexpr int bits = 24;
    unsigned long long sums;

    WARPMEM_DEVICE unsigned in() const { return sums & ((1u << bits) - 1); }
    WARPMEM_DEVICE unsigned out() const { return sums >> bits & ((1u << bits) - 1); }
    WARPMEM_DEVICE unsigned listed() const { return sums >> 2 * bits; }
  };

  struct exchange {
    survey surveys[worker_warps];
    unsigned long long by_warp[worker_warps];
    packing packed;
    unsigned taken;
    unsigned char unused[worker_threads];
  };

  static constexpr unsigned out_margin = Rows::writes ? 128 + 32 + decltype(Rows::target)::overrun : 0;

 public:
  static constexpr unsigned row_bytes = sizeof(place) + (Rows::writes ? 2 : 1) * sizeof(unsigned short);
  static constexpr unsigned overhead =
      sizeof(worker_header) + sizeof(exchange) + 16 + buffers_type::overhead + out_margin + long_row_list::bytes;
  static constexpr unsigned min_capacity = overhead + 4 * worker_threads * row_bytes;

  template <class Worker>
  WARPMEM_DEVICE placed_tile(const Worker& team, const Rows& rows, const sequence_schedule& schedule, size_t first)
      : rows_(rows),
        first_(first),
        base_(team.free_begin()),
        max_rows_(schedule.chunks.rows),
        room_(team.capacity - overhead - max_rows_ * row_bytes),
        max_short_(schedule.max_uneven * walker::in_size) {
    team.clear_classes();
  }

  WARPMEM_DEVICE unsigned count() const { return count_; }

  // Starts to load the first of the `window` rows as one range, unless that would leave the tile half empty or mostly
  // gaps. Returns whether it did.
  template <class Worker>
  WARPMEM_DEVICE bool load_range(Worker& team, unsigned window) {
    row_faults faults;
    const placed_row origin = rows_.find(first_, faults);
    survey own{window, 0, 0, 0};
#pragma unroll 1
    for (unsigned start = team.rank; start < window; start += tile_tuning::found_together * worker_threads) {
      placed_row found[tile_tuning::found_together];
#pragma unroll
      for (unsigned i = 0; i < tile_tuning::found_together; ++i)
        found[i] = rows_.find(first_ + min(start + i * worker_threads, window - 1), faults);
#pragma unroll
      for (unsigned i = 0; i < tile_tuning::found_together; ++i) {
        if (start + i * worker_threads < window) note(own, start + i * worker_threads, found[i], origin);
      }
    }
    faults.template require_none<walker::caller>();
    const survey all = join_surveys(team, own);

    count_ = all.cut;
    in_bytes_ = all.end;
    bytes_ = all.sums % one_row * 4;
    if (count_ == 0 || all.sums / one_row != count_) return false;
    const unsigned size = in_bytes_ + (Rows::writes ? out_ends()[count_] : 0);
    if (size > room_ || (count_ < window && size < room_ / 2)) return false;
    if (in_bytes_ > tile_tuning::max_range_waste * (bytes_ + 16 * count_)) return false;
    sorted_ = all.longest * count_ >= bytes_ + tile_tuning::placed_sorted_spread * count_;
    in_phase_ = misalignment(rows_.values.begin + origin.begin, 128);
    team.copier.template load<Rows::in_mark>({team.rank, worker_threads}, shared_pointer(buffers().in),
                                             rows_.values.begin + origin.begin, in_bytes_, rows_.values);
    return true;
  }

  // Starts to load as many of the `window` rows as fit, one by one, and lists the long ones from `number` on.
  template <class Worker>
  WARPMEM_DEVICE void load_apart(Worker& team, unsigned window, long_row_list& list, unsigned number) {
    in_phase_ = 0;
    sorted_ = true;
    packing used{static_cast<unsigned long long>(list.count()) << 2 * packing::bits};
    for (count_ = 0;;) {
      const unsigned row = count_ + team.rank;
      row_faults faults;
      const placed_row found = rows_.find(first_ + min(row, window - 1), faults);
      faults.template require_none<walker::caller>();
      const char* const from = rows_.values.begin + found.begin;
      const bool listed = !is_short(found, max_short_);
      const unsigned bytes = listed ? 0 : static_cast<unsigned>(found.bytes);
      // What stays of a long row's output keeps the rows on either side in different words.
      const unsigned long long made = !listed ? found.out_bytes : (Rows::writes ? found.out_bytes % 16 + 16 : 0);
      const unsigned long long own = (bytes == 0 ? 0 : round_up(misalignment(from, 16) + bytes, 16)) +
                                     (made << packing::bits) + (listed ? 1ull << 2 * packing::bits : 0);
      const packing before{used.sums + team.exclusive_sum(own, shared().by_warp)}, after{before.sums + own};
      const bool taken = row < window && fits(after);
      if (taken) {
        const unsigned at = before.in() + misalignment(from, 16);
        places()[row] = {static_cast<unsigned short>(at), listed ? is_long : static_cast<unsigned short>(bytes)};
        if (Rows::writes) out_ends()[row + 1] = static_cast<unsigned short>(after.out());
        if (listed) list.set(before.listed(), number + row, found.bytes);
        load_row(team.copier, shared_pointer(buffers().in + at), from, bytes);
      }
      if (taken ? team.rank == worker_threads - 1 : row <= window && fits(before)) {
        shared().packed = taken ? after : before;
        shared().taken = row + taken;
      }
      team.sync();
      used = shared().packed;
      const unsigned all_taken = count_ + worker_threads;
      count_ = shared().taken;
      if (count_ != all_taken || count_ == window) break;
    }
    bytes_ = in_bytes_ = used.in();
    first_hole_ = list.count();
    holes_ = used.listed() - first_hole_;
    list.resize(used.listed());
    number_ = number;
  }

  // Finds some of the `count` rows from `first` on, only so that L2 then has what says where they lie.
  template <class Worker>
  WARPMEM_DEVICE void look_ahead(const Worker& team, size_t first, unsigned count) const {
    constexpr unsigned rows_per_burst = 16;
    // The last warps have the least to walk.
    const unsigned row = (worker_threads - 1 - team.rank) * rows_per_burst;
    if (row >= count || first + row >= rows_.count) return;
    row_faults ignored;
    const placed_row found = rows_.find(first + row, ignored);
    shared().unused[row / rows_per_burst] = static_cast<unsigned char>(found.begin + found.bytes + found.out_begin);
  }

  template <class Worker, class Ends, class Step>
  WARPMEM_DEVICE void run(Worker& team, const Ends& ends, Step& step, const long_row_list& list, size_t ahead) {
    if (Rows::writes && team.is_leader()) out_ends()[0] = 0;
    const unsigned count = sorted_ ? sort(team) : count_;
    if (team.is_leader()) team.header().counter = worker_threads;
    unsigned out = 0;
    if constexpr (Rows::writes) {
      out = round_up(buffers().in + in_bytes_, 16) + 16;
      out += (misalignment(rows_.target.start(first_), 128) - out) % 128;
    }
    look_ahead(team, ahead, count_);
    wait_for_words();
    team.copier.wait_for_loads(team);
    if constexpr (Rows::writes) {
      walk(team, ends.in_tile(first_, out, out_ends()), step, count, unroll::by_16);
      team.copier.release(team);
      store(team, out, list);
    } else {
      walk(team, ends, step, count, unroll_for<walker>(count, bytes_, sorted_));
    }
  }

 private:
  WARPMEM_DEVICE exchange& shared() const { return *reinterpret_cast<exchange*>(shared_pointer(base_)); }
  WARPMEM_DEVICE place* places() const { return reinterpret_cast<place*>(shared_pointer(base_ + sizeof(exchange))); }
  WARPMEM_DEVICE unsigned short* order() const { return reinterpret_cast<unsigned short*>(places() + max_rows_); }
  // Where each row's output starts in the buffer of outputs, and where the last ends.
  WARPMEM_DEVICE unsigned short* out_ends() const { return order() + max_rows_; }

  WARPMEM_DEVICE buffers_type buffers() const {
    return {base_ + static_cast<unsigned>(sizeof(exchange) + sizeof(unsigned short)) + max_rows_ * row_bytes,
            in_phase_};
  }

  WARPMEM_DEVICE bool is_short(const placed_row& row, unsigned max_bytes) const {
    return (row.bytes <= max_bytes) & (row.out_bytes <= room_ / tile_tuning::min_tile_rows);
  }

  WARPMEM_DEVICE bool fits(packing rows) const {
    return rows.in() + rows.out() <= room_ && rows.listed() <= long_row_list::capacity;
  }

  WARPMEM_DEVICE void note(survey& own, unsigned row, const placed_row& found, const placed_row& origin) const {
    const size_t far = found.bytes == 0 ? 0 : found.begin - origin.begin, out_far = found.out_begin - origin.out_begin;
    const auto bytes = static_cast<unsigned>(found.bytes), end = static_cast<unsigned>(far) + bytes;
    const auto out_end = static_cast<unsigned>(out_far + found.out_bytes);
    // One range is so much cheaper that a fold rather waits for a longer row.
    if (is_short(found, Rows::writes ? max_short_ : tile_tuning::max_placed_bytes) & ((far | out_far) <= 0xffff) &
        (end + out_end <= room_)) {
      places()[row] = {static_cast<unsigned short>(far), static_cast<unsigned short>(bytes)};
      if (Rows::writes) out_ends()[row + 1] = static_cast<unsigned short>(out_end);
      own = {own.cut, max(own.end, end), max(own.longest, bytes), own.sums + one_row + (bytes + 2) / 4};
    } else {
      own.cut = min(own.cut, row);
    }
  }

  template <class Worker>
  WARPMEM_DEVICE survey join_surveys(const Worker& team, survey own) const {
    static_assert(tile_tuning::max_rows * (tile_tuning::max_placed_bytes / 4 + 1) < one_row);
    own = {~warp_max(all_lanes, ~own.cut), warp_max(all_lanes, own.end), warp_max(all_lanes, own.longest),
           warp_sum(own.sums)};
    if (team.lane() == 0) shared().surveys[team.warp()] = own;
    team.sync();
    survey all = shared().surveys[0];
#pragma unroll
    for (unsigned warp = 1; warp < worker_warps; ++warp) {
      const survey next = shared().surveys[warp];
      all = {min(all.cut, next.cut), max(all.end, next.end), max(all.longest, next.longest), all.sums + next.sums};
    }
    return all;
  }

  // The lanes of a warp start their bulk copies one after another, which a few words do not repay.
  WARPMEM_DEVICE void load_row(const tile_copier& copier, char* buffer, const char* from, unsigned bytes) const {
    const word_range whole = load_edges({0, 1}, buffer, from, bytes, rows_.values);
    if (copier.bulk() && bytes >= tile_tuning::min_bulk_row)
      return copier.load_words<Rows::in_mark>(buffer, from, whole);
#pragma unroll 1
    for (int at = whole.first; at < whole.last; at += 16) copy_word_async<Rows::in_mark>(buffer + at, from + at);
  }

  template <class Worker>
  WARPMEM_DEVICE unsigned sort(const Worker& team) const {
    return team.sort(count_, order(), [&](unsigned row, auto put) {
      const unsigned bytes = places()[row].bytes;
      if (bytes != is_long) put(length_class<8>(bytes / walker::in_size + 8));
    });
  }

  template <class Worker, class Ends, class Step>
  WARPMEM_DEVICE void walk(const Worker& team, const Ends& ends, Step& step, unsigned count, unroll width) const {
    const auto row_at = [&](unsigned row) {
      const place found = places()[row];
      return tile_row{row, found.at, found.bytes / static_cast<unsigned>(walker::in_size)};
    };
    if (!sorted_ && bytes_ < count * tile_tuning::by_16_mean) {
      // Rows this short are bound by instructions, so they have a loop with no choices in it.
      walk_tile<false>(team, buffers(), ends, step, first_, count, unroll::by_4, row_at);
    } else {
      walk_tile<true>(team, buffers(), ends, step, first_, count, width,
                      [&](unsigned turn) { return row_at(sorted_ ? order()[turn] : turn); });
    }
  }

  // Stores the runs of outputs between the long rows.
  template <class Worker>
  WARPMEM_DEVICE void store(Worker& team, unsigned buffer, const long_row_list& list) const {
    const unsigned size = team.copier.bulk() ? 1 : (holes_ == 0 ? worker_threads : 32), shift = __ffs(size) - 1;
    const auto hole = [&](unsigned index) { return list.row(first_hole_ + index) - number_; };
#pragma unroll 1
    for (unsigned index = team.rank >> shift; index <= holes_; index += worker_threads >> shift) {
      const unsigned begin = index == 0 ? 0 : hole(index - 1) + 1, end = index == holes_ ? count_ : hole(index);
      if (begin == end) continue;
      team.copier.template store<decltype(rows_.target)::mark>(
          {team.rank & (size - 1), size}, rows_.target.start(first_ + begin),
          shared_pointer(buffer + out_ends()[begin]), out_ends()[end] - out_ends()[begin]);
    }
    team.copier.wait_for_buffers();
  }

  const Rows& rows_;
  size_t first_;
  unsigned base_, max_rows_, room_, max_short_;
  unsigned count_, in_phase_;
  unsigned in_bytes_, bytes_;  // of the buffer of inputs, and about how many of those are the rows'
  unsigned first_hole_ = 0, holes_ = 0, number_ = 0;
  bool sorted_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
