// The kernels of `pad`, and of `copy` between rows that differ in length. A block finds a batch of rows, and then each
// thread makes aligned words of the output, whichever rows they belong to.
#pragma once

#include <warpmem/detail/base/locators.cuh>
#include <warpmem/detail/copy_rows/tuning.cuh>
#include <warpmem/detail/copy_rows/words.cuh>
#include <warpmem/detail/scan/block_sum.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// In bytes.
struct row_pair {
  size_t from, to;
  size_t copied, size;  // the rest of the output row is filled
};

template <int Size, class Source, bool InOrder, cache_mark InMark, class Target, cache_mark OutMark, class Fill>
struct row_copy {
  static constexpr int size = Size;
  using piece = word_piece<InMark, InOrder>;
  static constexpr cache_mark out_mark = OutMark;
  static constexpr bool pads = Fill::pads;
  static constexpr call caller = pads ? call::pad : call::copy;

  byte_range in;
  char* out;
  size_t count;
  Source source;
  Target target;
  Fill fill;

  WARPMEM_DEVICE row_pair find(size_t row, row_faults& faults) const {
    const row_extent from = source.template find<Size>(row, faults), to = target.template find<Size>(row, faults);
    if (!pads) faults.unless(from.length == to.length, row_faults::length);
    return {from.begin, to.begin, (pads ? min(from.length, to.length) : to.length) * Size, to.length * Size};
  }
};

// A place in rows that lie back to back: a byte of the output, and the row that holds or ends at it.
struct row_cut {
  size_t row, byte;
};

// The cut before share `index` of `shares`. A warp calls this.
template <int Size>
WARPMEM_DEVICE row_cut cut_before(const equal_locator& rows, size_t count, unsigned index, unsigned shares) {
  const size_t total = rows.pitch * count, byte = min(round_up(ceil_div(total, shares), 128) * index, total);
  return {rows.pitch == 0 ? ceil_div(count, shares) * index : byte / rows.pitch, byte};
}

// Neighbours run the same search, so whatever the offsets hold, every row lies in some share and is checked there.
template <int Size, class Offset>
WARPMEM_DEVICE row_cut cut_before(const ragged_locator<Offset>& rows, size_t count, unsigned index, unsigned shares) {
  const auto start = [&](size_t row) { return to_index(rows.offsets[row]) * Size; };
  const auto cost = [&](row_cut cut) { return cut.byte + cut.row * copy_rows_tuning::row_cost; };
  row_cut low{0, start(0)}, high{count, start(count)};
  const size_t share = ceil_div(cost(high) - cost(low), shares), target = cost(low) + share * index;
  if (index == 0 || index == shares || target >= cost(high)) return index == 0 ? low : high;
  while (high.row - low.row > 1) {
    if (cost(high) - cost(low) <= share / 4) return low;
    const size_t stride = ceil_div(high.row - low.row, 32), row = min(low.row + threadIdx.x % 32 * stride, high.row);
    const size_t byte = start(row);
    const unsigned below = max(lanes_before_first(row == high.row || cost({row, byte}) > target), 1u);
    const size_t next = __shfl_sync(all_lanes, byte, below);
    high = {min(low.row + below * stride, high.row), below < 32 ? next : high.byte};
    low = {low.row + (below - 1) * stride, __shfl_sync(all_lanes, byte, below - 1)};
  }
  return {low.row, max(min(low.byte + (target - cost(low)), high.byte) / 128 * 128, low.byte)};
}

// The first of `Count` rising ends that lies past `at`, or the last. `Count` is a power of two.
template <unsigned Count, class Position>
WARPMEM_DEVICE unsigned first_past(const Position* ends, Position at) {
  const Position* found = ends;
#pragma unroll
  for (unsigned step = Count / 2; step != 0; step /= 2) found += found[step - 1] <= at ? step : 0;
  return static_cast<unsigned>(found - ends);
}

// A batch of rows that lie back to back. Positions are bytes from a line at or before the block's share, and are cut to
// that share.
template <class Copy>
struct packed_batch {
  static constexpr unsigned rows = copy_rows_tuning::batch_rows;

  const char* from[rows];             // where position 0 would come from
  int bounds[rows + 1];               // of each row
  int copied[Copy::pads ? rows : 1];  // where its fill starts

  WARPMEM_DEVICE int copied_end(unsigned row) const { return Copy::pads ? copied[row] : bounds[row + 1]; }
};

template <class Copy>
WARPMEM_DEVICE void copy_batch(const Copy& job, const packed_batch<Copy>& batch, unsigned count, char* origin) {
  const int begin = batch.bounds[0], end = batch.bounds[count];
  for (int at = begin / 128 * 128 + threadIdx.x * 16; at < end; at += copy_rows_tuning::threads * 16) {
    const int last = min(at + 16, end);
    if (last <= begin) continue;
    typename Copy::piece first, second;
    const auto load = [&](auto& piece, unsigned row) {
      piece.load(batch.from[row] + at, max(batch.bounds[row] - at, 0), min(batch.copied_end(row) - at, 16), job.in);
    };
    // Moves on to the next row that has bytes in the word, if there is one.
    const auto advance = [&](unsigned& row) {
      const int start = batch.bounds[row + 1];
      if (start >= last) return false;
      for (++row; batch.bounds[row + 1] == start;) ++row;
      return true;
    };
    const auto fill = [&]([[maybe_unused]] words<4>& word, [[maybe_unused]] unsigned row) {
      if constexpr (Copy::pads) overlay(word, job.fill.word(origin + at, job.out), batch.copied[row] - at);
    };
    // Most words have one or two rows, whose loads travel together.
    const unsigned first_row = first_past<packed_batch<Copy>::rows>(batch.bounds + 1, max(at, begin));
    unsigned row = first_row;
    load(first, first_row);
    bool more = advance(row);
    if (more) load(second, row);
    words<4> word = first.bytes();
    fill(word, first_row);
    while (more) {
      overlay(word, second.bytes(), batch.bounds[row] - at);
      fill(word, row);
      more = advance(row);
      if (more) load(second, row);
    }
    store_word<Copy::out_mark>(origin + at, word, max(begin - at, 0), last - at);
  }
}

// For a target whose rows lie back to back. Blocks take shares of equal cost, which may cut a row.
template <class Copy>
__global__ void __launch_bounds__(copy_rows_tuning::threads) packed_copy_kernel(const __grid_constant__ Copy job) {
  using tuning = copy_rows_tuning;
  __shared__ row_cut cuts[2];
  __shared__ packed_batch<Copy> batch;
  if (threadIdx.x < 64) {
    const row_cut cut = cut_before<Copy::size>(job.target, job.count, blockIdx.x + threadIdx.x / 32, gridDim.x);
    if (threadIdx.x % 32 == 0) cuts[threadIdx.x / 32] = cut;
  }
  job.fill.stage();
  __syncthreads();
  const size_t share_begin = cuts[0].byte, share_end = cuts[1].byte, end_row = min(cuts[1].row + 1, job.count);
  require_row<Copy::caller>(share_end - share_begin <= 2 * tuning::max_share, row_faults::offsets);
  const size_t origin = share_begin - misalignment(job.out + share_begin, 128);
  const auto position = [&](size_t byte) { return static_cast<int>(min(max(byte, share_begin), share_end) - origin); };
  for (size_t first = cuts[0].row; first < end_row; first += tuning::batch_rows) {
    const auto count = static_cast<unsigned>(min<size_t>(end_row - first, tuning::batch_rows));
    row_faults faults;
    row_pair found[tuning::rows_per_thread];
#pragma unroll
    for (unsigned i = 0; i < tuning::rows_per_thread; ++i)
      found[i] = job.find(first + min(threadIdx.x + i * tuning::threads, count - 1), faults);
    faults.require_none<Copy::caller>();
    __syncthreads();
#pragma unroll
    for (unsigned i = 0; i < tuning::rows_per_thread; ++i) {
      const unsigned row = threadIdx.x + i * tuning::threads;
      batch.from[row] = job.in.begin + (found[i].from - found[i].to + origin);
      batch.bounds[row + 1] = position(found[i].to + found[i].size);
      if (Copy::pads) batch.copied[row] = position(found[i].to + found[i].copied);
    }
    if (threadIdx.x == 0) batch.bounds[0] = position(found[0].to);
    __syncthreads();
    copy_batch(job, batch, count, job.out + origin);
  }
}

// For a target whose rows lie apart, and so share no words. `splits` blocks share the words of each batch.
template <class Copy>
__global__ void __launch_bounds__(copy_rows_tuning::threads)
    apart_copy_kernel(const __grid_constant__ Copy job, unsigned batch_rows, unsigned splits) {
  constexpr unsigned threads = copy_rows_tuning::threads;
  __shared__ row_pair rows[threads];
  __shared__ size_t ends[threads];  // the words through each row
  const size_t first = size_t{blockIdx.x / splits} * batch_rows;
  const auto count = static_cast<unsigned>(min<size_t>(job.count - first, batch_rows));
  row_faults faults;
  const row_pair own = job.find(first + min(threadIdx.x, count - 1), faults);
  faults.require_none<Copy::caller>();
  const auto words_of = [&](const row_pair& row) {
    return row.size == 0 ? 0 : ceil_div(misalignment(job.out + row.to, 16) + row.size, 16);
  };
  const size_t own_words = threadIdx.x < count ? words_of(own) : 0;
  const block_sums<size_t> sums = block_sum<threads>(own_words);
  rows[threadIdx.x] = own;
  ends[threadIdx.x] = sums.before + own_words;
  job.fill.stage();
  __syncthreads();
  for (size_t index = blockIdx.x % splits * threads + threadIdx.x; index < sums.total;
       index += size_t{splits} * threads) {
    const unsigned number = first_past<threads>(ends, index);
    const row_pair row = rows[number];
    const auto at =
        static_cast<long long>(index - (number == 0 ? 0 : ends[number - 1])) * 16 - misalignment(job.out + row.to, 16);
    const auto within = [&](size_t byte) {
      return static_cast<int>(min(max(static_cast<long long>(byte) - at, 0ll), 16ll));
    };
    typename Copy::piece piece;
    piece.load(job.in.begin + row.from + at, within(0), within(row.copied), job.in);
    words<4> word = piece.bytes();
    char* const to = job.out + row.to + at;
    if constexpr (Copy::pads) overlay(word, job.fill.word(to, job.out + row.to), within(row.copied));
    store_word<Copy::out_mark>(to, word, within(0), within(row.size));
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
