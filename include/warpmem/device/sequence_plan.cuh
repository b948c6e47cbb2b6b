// How the warps of a `fold` or `transduce` share its rows. Every warp works this out for itself, from the same few
// offsets, so the host needs to know nothing about the lengths.
#pragma once

#include <warpmem/warp/rounds.cuh>

namespace warpmem::detail {

inline constexpr unsigned all_lanes = 0xffffffff;

struct row_bounds {
  size_t begin, end;
};

// `Offset` is void for rows of equal length.
template <class Offset>
struct sequence_rows {
  static constexpr bool is_ragged = !cuda::std::is_void_v<Offset>;

  extent values;
  char* out;
  size_t count;
  const Offset* offsets;
  size_t length;  // of one equal row, or of all ragged values
  size_t in_pitch, out_pitch;

  // Where row `row` starts: in elements if ragged, and else in rows.
  WARPMEM_DEVICE size_t start(size_t row) const {
    if constexpr (is_ragged) {
      // Searching and sampling cannot coalesce, but all warps read much the same few sectors.
      // warpmem: allow(strided-access, scattered-access, sequential-per-thread, struct-access)
      return widen(offsets[row]);
    } else {
      return row;
    }
  }
};

// What the host launched. A plan may use less of it.
struct sequence_grid {
  unsigned most_warps;     // that the rows can keep busy
  unsigned resident;       // blocks that fit the GPU at once
  unsigned part_words[4];  // for each count of working warps in a block, less one
};

// The most blocks, as a multiple of those that fit the GPU at once.
inline constexpr unsigned most_waves = 12;

struct sequence_plan {
  unsigned block_warps;  // that work; they split the block's shared memory
  unsigned warps;
  bool tapered;  // later warps get smaller shares, so that the last wave is short
  bool sorted;   // a tile's rows are walked in order of length
};

// `mean` is the mean row's bytes, and `longest` the longest of a sample.
template <bool Writes>
WARPMEM_DEVICE sequence_plan choose_plan(const sequence_grid& grid, size_t count, float mean, float longest) {
  const unsigned launched = blockDim.x / 32;
  const bool even = longest <= 1.15f * mean, skewed = longest > 2.6f * mean;
  sequence_plan plan{launched, 0, false, !even && mean >= 24 && mean < 140};
  bool tiles = mean < 140;
  if (!tiles && !skewed && !(even && static_cast<unsigned>(mean) % 128 == 0)) {
    // Fewer warps with larger tiles, as long as the longest row's serial time leaves them fast enough. Rounds write
    // each boundary between rows twice, so a transduce gains more from tiles than a fold does.
    const float batch = 32 * (mean + (longest - mean) / 4) + 450;
    const unsigned fewest = even ? 1 : (Writes ? 2 : 3);
    for (unsigned warps = launched; warps >= fewest && !tiles; --warps) {
      tiles = batch <= workspace{0, grid.part_words[warps - 1]}.room() && count >= size_t{grid.resident} * warps * 32;
      if (tiles) plan.block_warps = warps;
    }
  }
  unsigned waves = Writes ? 8 : 5;
  if (!tiles && !even) {
    // Uneven rows leave lanes idle at the end of each share, so they get few and long shares.
    // A transduce pays more for addresses in flight that lie far apart.
    waves = Writes ? 6 : 1;
    if (mean > 1024 && count >= size_t{grid.resident} * 128) {
      plan.block_warps = most(launched / 2, 1u);  // longer parts suit DRAM
      if (Writes) waves = most_waves;
    }
  }
  plan.warps = least(grid.most_warps, least(grid.resident * waves, gridDim.x) * plan.block_warps);
  plan.tapered =
      (tiles || even) && plan.warps >= 3 * grid.resident * plan.block_warps && count >= size_t{plan.warps} * 32;
  return plan;
}

// Looks at 128 rows from all over the column.
template <class Offset>
WARPMEM_DEVICE float longest_sampled(const sequence_rows<Offset>& rows, unsigned lane) {
  const size_t first = rows.count / 32 * lane + (rows.count < 128 ? lane * 4 : lane % 7);
  size_t starts[5];
#pragma unroll
  for (int i = 0; i < 5; ++i) starts[i] = rows.start(least(first + i, rows.count));
  unsigned longest = 0;
#pragma unroll
  for (int i = 0; i < 4; ++i) longest = most(longest, static_cast<unsigned>(starts[i + 1] - starts[i]));
  return static_cast<float>(warp_max(all_lanes, longest));
}

// How much of `total` the warps before `warp` take. It never falls as `warp` rises.
WARPMEM_DEVICE size_t taken_before(const sequence_plan& plan, unsigned warp, size_t total) {
  if (!plan.tapered) return least(total, divide_up(total, plan.warps) * warp);
  const unsigned left = plan.warps - warp;
  // A taper's shares fall in a straight line to nothing.
  const float rest = __fdividef(static_cast<float>(left), static_cast<float>(plan.warps));
  return warp == 0 ? 0 : total - least(total, static_cast<size_t>(static_cast<double>(total) * (rest * rest)));
}

// The run of rows that is the share of `warp`, by bytes. Neighbours run the same search for the row between them, so
// whatever the offsets hold, every row has an owner or some run ends before it begins.
template <class Offset>
WARPMEM_DEVICE row_bounds share_of(const sequence_rows<Offset>& rows, row_bounds whole, unsigned element,
                                   const sequence_plan& plan, unsigned warp, unsigned lane) {
  // Where one wave does not need exact shares, they are whole batches, which keeps lanes full and the search short.
  const unsigned warps = plan.warps;
  const unsigned shift = plan.tapered || rows.count >= size_t{warps} * 256 ? 5 : 0;
  const size_t places = ((rows.count - 1) >> shift) + 1;
  size_t low[2];
  if constexpr (!sequence_rows<Offset>::is_ragged) {
    for (int side = 0; side < 2; ++side) low[side] = taken_before(plan, warp + side, places);
  } else {
    // A row costs about as much as 16 of its bytes, which keeps runs of empty rows in balance too.
    const auto cost = [&](size_t row, size_t start) { return (start - whole.begin) * element + row * 16; };
    const size_t total = cost(rows.count, whole.end);
    const size_t target[2] = {taken_before(plan, warp, total), taken_before(plan, warp + 1, total)};
    size_t high[2] = {warp == 0 ? 0 : places, places};
    low[0] = 0;
    low[1] = warp + 1 == warps ? places : 0;
    while (low[0] < high[0] || low[1] < high[1]) {
      size_t stride[2], start[2];
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        stride[side] = divide_up(high[side] - low[side], 32);
        start[side] = rows.start(least(least(low[side] + lane * stride[side], high[side]) << shift, rows.count));
      }
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        const size_t place = low[side] + lane * stride[side];
        const bool before = place < high[side] && cost(place << shift, start[side]) < target[side];
        const unsigned below = __popc(__ballot_sync(all_lanes, before));
        high[side] = least(high[side], low[side] + below * stride[side]);
        if (below != 0) low[side] += (below - 1) * stride[side] + 1;
      }
    }
  }
  return {least(low[0] << shift, rows.count), least(low[1] << shift, rows.count)};
}

}  // namespace warpmem::detail
