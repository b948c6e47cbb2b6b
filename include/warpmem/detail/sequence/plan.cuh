// How the blocks and warps of a `fold` or `transduce` share its rows. Each works this out for itself, from the same few
// offsets, so the host needs to know nothing about the lengths.
#pragma once

#include <warpmem/detail/sequence/tile.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// What the host launched: enough for tiles, and for any plan.
struct sequence_grid {
  tile_grid tiles;
  unsigned tile_bytes;  // that a tile holds on average
  unsigned most_warps;  // that the rows can keep busy
  unsigned resident;    // blocks that fit the GPU at once
};

// A tile holds its shared memory for its longest row's serial time, so longer rows leave too few bytes in flight.
// A transduce has twice the time for each byte.
template <bool Writes>
inline constexpr unsigned longest_in_tile = Writes ? 2200 : 1100;

// The most blocks of a plan, as a multiple of those that fit the GPU at once.
inline constexpr unsigned most_waves = 8;

// Whether ragged rows are what the host expected. The whole block calls this, and every block gets the same answer.
// It looks at 32 rows for each warp, and at the sizes of 32 tiles, which show long rows that are too rare for that.
template <class Tile, class Rows>
WARPMEM_DEVICE bool suit_tiles(const Rows& rows, const sequence_grid& grid) {
  const unsigned lane = threadIdx.x % 32;
  const size_t row = min(rows.count / 8 * (threadIdx.x / 32 * 2 + 1) + lane, rows.count - 1);
  const size_t length = rows.bytes(rows.bounds(row, row + 1));
  bool unfit = false;
  if (threadIdx.x < 32) {
    const auto count = static_cast<unsigned>(min<size_t>(grid.tiles.tile_rows, rows.count));
    const size_t first = (rows.count - count) / 32 * lane;
    const row_bounds tile = rows.bounds(first, first + count);
    const int too_large = __popc(__ballot_sync(all_lanes, !Tile::suits(rows, grid.tiles.room / 4 * 5, tile, count)));
    const int thin = __popc(__ballot_sync(all_lanes, rows.bytes(tile) < grid.tile_bytes / 6));
    unfit = too_large > 2 || thin > 16;
  }
  return __syncthreads_or(unfit || length > longest_in_tile<Rows::walker::writes>) == 0;
}

// Where blocks cannot take tiles, each warp owns a run of rows that is its share of the work.
struct sequence_plan {
  unsigned block_warps;  // that work; they split the block's shared memory
  unsigned warps;
  bool by_count;  // rows are so alike that their count measures the work
  bool tapered;   // later warps get smaller shares, so that the last wave is short
};

// A full warp calls this. It looks at 128 rows from all over the column.
template <class Rows>
WARPMEM_DEVICE sequence_plan choose_plan(const Rows& rows, const sequence_grid& grid, row_bounds whole, unsigned lane) {
  constexpr bool writes = Rows::walker::writes;
  float mean = static_cast<float>(rows.length * Rows::walker::in_size), longest = mean;
  bool regular = true;
  if constexpr (Rows::is_ragged) {
    const size_t first = rows.count / 32 * lane + (rows.count < 128 ? lane * 4 : lane % 7);
    size_t starts[5];
#pragma unroll
    for (int i = 0; i < 5; ++i) starts[i] = rows.start(min(first + i, rows.count));
    unsigned sampled = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) sampled = max(sampled, static_cast<unsigned>(rows.bytes({starts[i], starts[i + 1]})));
    longest = static_cast<float>(warp_max(all_lanes, sampled));
    const auto total = static_cast<float>(rows.bytes(whole));
    mean = __fdividef(total, static_cast<float>(rows.count));
    const float drift = static_cast<float>(rows.bytes({whole.begin, starts[0]})) - mean * static_cast<float>(first);
    regular = __all_sync(all_lanes, fabsf(drift) <= total * 1e-5f);
  }
  const bool even = longest <= 1.15f * mean, short_rows = mean < 140;
  sequence_plan plan{blockDim.x / 32, 0, even && regular, false};
  // Uneven rows leave lanes idle at the end of each share, so they get few and long shares. A transduce pays more for
  // addresses in flight that lie far apart.
  const unsigned waves = short_rows || even ? (writes ? most_waves : 5) : (writes ? 6 : 1);
  // Half the warps take parts twice as long, which suits DRAM, if there are rows enough to fill them.
  const size_t batches = grid.resident * size_t{32};  // one for each resident block
  const bool halve = even ? rows.count >= batches && rows.count < 2 * batches : !writes && rows.count >= 4 * batches;
  if (mean > 1024 && halve) plan.block_warps = max(plan.block_warps / 2, 1u);
  plan.warps = min(grid.most_warps, min(grid.resident * waves, gridDim.x) * plan.block_warps);
  if (!even) {
    // Beyond one wave, a share is worth having only if it nearly fills a warp.
    const size_t worthwhile = max<size_t>(rows.count / 28, grid.resident * plan.block_warps);
    plan.warps = static_cast<unsigned>(min<size_t>(plan.warps, worthwhile));
  }
  plan.tapered = (short_rows || even) && plan.warps >= 3 * grid.resident * plan.block_warps &&
                 rows.count >= size_t{plan.warps} * 32;
  return plan;
}

// How much of `total` the warps before `warp` take. It never falls as `warp` rises.
WARPMEM_DEVICE size_t taken_before(const sequence_plan& plan, unsigned warp, size_t total) {
  if (!plan.tapered) return min(total, ceil_div(total, plan.warps) * warp);
  const unsigned left = plan.warps - warp;
  // A taper's shares fall in a straight line to nothing.
  const float rest = __fdividef(static_cast<float>(left), static_cast<float>(plan.warps));
  return warp == 0 ? 0 : total - min(total, static_cast<size_t>(static_cast<double>(total) * (rest * rest)));
}

// The run of rows that is the share of `warp`, by bytes. Neighbours run the same search for the row between them, so
// whatever the offsets hold, every row has an owner or some run ends before it begins.
template <class Rows>
WARPMEM_DEVICE row_bounds share_of(const Rows& rows, row_bounds whole, const sequence_plan& plan, unsigned warp,
                                   unsigned lane) {
  // Where one wave does not need exact shares, they are whole batches, which keeps lanes full and the search short.
  const unsigned warps = plan.warps;
  const unsigned shift = plan.tapered || rows.count >= size_t{warps} * 256 ? 5 : 0;
  const size_t places = ((rows.count - 1) >> shift) + 1;
  size_t low[2];
  if (!Rows::is_ragged || plan.by_count) {
    for (int side = 0; side < 2; ++side) low[side] = taken_before(plan, warp + side, places);
  } else {
    // A row costs about as much as 16 of its bytes, which keeps runs of empty rows in balance too.
    const auto cost = [&](size_t row, size_t start) { return rows.bytes({whole.begin, start}) + row * 16; };
    const size_t total = cost(rows.count, whole.end);
    const size_t target[2] = {taken_before(plan, warp, total), taken_before(plan, warp + 1, total)};
    size_t high[2] = {warp == 0 ? 0 : places, places};
    low[0] = 0;
    low[1] = warp + 1 == warps ? places : 0;
    while (low[0] < high[0] || low[1] < high[1]) {
      size_t stride[2], start[2];
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        stride[side] = ceil_div(high[side] - low[side], 32);
        start[side] = rows.start(min(min(low[side] + lane * stride[side], high[side]) << shift, rows.count));
      }
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        const size_t place = low[side] + lane * stride[side];
        const bool before = place < high[side] && cost(place << shift, start[side]) < target[side];
        const unsigned below = __popc(__ballot_sync(all_lanes, before));
        high[side] = min(high[side], low[side] + below * stride[side]);
        if (below != 0) low[side] += (below - 1) * stride[side] + 1;
      }
    }
  }
  return {min(low[0] << shift, rows.count), min(low[1] << shift, rows.count)};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
