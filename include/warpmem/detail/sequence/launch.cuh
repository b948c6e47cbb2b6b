// Chooses and sizes the kernel of `fold` and `transduce`, from all that the host knows: the count of rows and the size
// of the values. A wrong guess about ragged rows costs time, never a result.
#pragma once

#include <cmath>

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/sequence/kernel.cuh>
#include <warpmem/detail/sequence/short_rows_kernel.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Tile, class Ends, class Step>
class sequence_launcher {
  using rows_type = typename Tile::rows_type;
  using engine = typename Tile::engine;
  static constexpr bool is_ragged = rows_type::is_ragged, writes = engine::writes;
  static constexpr unsigned full_warps = sequence_threads / 32, warp_room = engine::shared_bytes(engine::usual_words);
  static constexpr size_t table = stage_bytes<Step>;

 public:
  // There is at least one row.
  static cudaError_t run(const rows_type& rows, bool bulk, Ends ends, Step step, cudaStream_t stream) {
    int multiprocessors = 0, shared_limit = 0;
    WARPMEM_TRY(device_attribute(multiprocessors, cudaDevAttrMultiProcessorCount));
    WARPMEM_TRY(device_attribute(shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin));
    const sequence_launcher job(rows, bulk, multiprocessors, shared_limit);
    const tile_grid grid = job.cut_short_rows();
    if (grid.tile_rows == 0) return job.launch_planned(ends, step, stream);
    const unsigned threads = min(round_up(grid.tile_rows, 32), sequence_threads);
    return launch(short_rows_kernel<Tile, Ends, Step>,
                  {ceil_div(rows.count, grid.block_rows), threads, table + grid.room}, stream, rows, grid, ends, step);
  }

 private:
  sequence_launcher(const rows_type& rows, bool bulk, size_t multiprocessors, size_t shared_limit)
      : rows_(rows),
        bytes_(rows.values.end - rows.values.begin),
        mean_(is_ragged ? static_cast<double>(bytes_) / static_cast<double>(rows.count)
                        : static_cast<double>(rows.in_pitch)),
        multiprocessors_(multiprocessors),
        free_shared_(max(shared_limit - 128, table) - table),  // the kernels' barrier takes a line
        bulk_(bulk) {}

  // The room for `count` mean rows, with `slack` more where their lengths vary.
  size_t room_for(unsigned count, double slack = 0) const {
    return Tile::footprint(static_cast<size_t>(std::ceil(count * mean_ * (is_ragged ? 1 + slack : 1))), count);
  }

  // Whether mean rows make a good tile in `room` bytes. Rounds write each boundary between rows twice, so for a
  // transduce even half a warp of rows does.
  bool tiles_pay(size_t room) const {
    constexpr unsigned fewest = writes ? 16 : 32, longest = longest_in_tile<writes>;
    // In a long row of whole lines, bank conflicts add too much to the serial time.
    if (mean_ > (std::fmod(mean_, 128) == 0 ? longest / 2 : longest)) return false;
    return is_ragged ? room_for(fewest) <= room : Tile::suits(rows_, room, {0, fewest}, fewest);
  }

  // A block with a table takes enough tiles to repay staging it.
  unsigned block_rows(unsigned tile_rows) const {
    const size_t tiles = min(1 + table / 4096, ceil_div(rows_.count, tile_rows * multiprocessors_ * 12));
    return tile_rows * static_cast<unsigned>(tiles);
  }

  // The grid of `short_rows_kernel`, with no tile rows if it does not suit.
  tile_grid cut_short_rows() const {
    const size_t most_room = min<size_t>(full_warps * warp_room, free_shared_);
    // Longer ragged rows may be too uneven for tiles, which only the device can tell.
    if ((is_ragged && mean_ >= (writes ? 260 : 160)) || !tiles_pay(most_room)) return {};

    // Tiles of about this size keep enough blocks at different stages. Few rows still spread over the whole GPU.
    const size_t target = min<size_t>((Tile::separate_output ? 33 : 22) * 1024 + table, most_room);
    const size_t turns = min<size_t>(mean_ < least_sorted_mean ? 8 : most_sorted_per_thread,
                                     ceil_div(rows_.count, multiprocessors_ * 8 * sequence_threads));
    auto count = static_cast<unsigned>(turns) * sequence_threads;
    while (count > sequence_threads && room_for(count) > target) count -= sequence_threads;
    // Ragged rows vary less in larger tiles.
    while (count > 32 && room_for(count) > (is_ragged ? most_room : target)) count /= 2;
    while (room_for(count) > most_room) count -= 2;

    // Columns of short rows, such as text, have runs of longer ones.
    size_t room = min(round_up(room_for(count, mean_ < 100 ? 0.4 : 0.15), 128), most_room);
    unsigned part_words = max(engine::least_words, engine::usual_words / 8 * 2);
    if constexpr (is_ragged) {
      room = max<size_t>(room, full_warps * engine::shared_bytes(part_words));
      if (room > most_room) return {};
      while (full_warps * engine::shared_bytes(part_words + 2) <= room) part_words += 2;
    }
    return {count, block_rows(count), static_cast<unsigned>(room), part_words, bulk_};
  }

  // The most warps worth a share of their own.
  unsigned warps_to_share(size_t resident_warps) const {
    // A multiprocessor runs 4 to 8 serial chains at full speed, however few of their lanes are busy, so few rows are
    // spread that thinly. More rows fill half of each warp before they fill it all.
    size_t warps = max(min(rows_.count, (writes ? 4 : 8) * multiprocessors_), rows_.count / 16);
    warps = min(warps, ceil_div(bytes_ + rows_.count * 16, warps > resident_warps ? 4096 : 2048));
    if (warps > resident_warps && warps < 2 * resident_warps) warps = resident_warps;  // no thin second wave
    return static_cast<unsigned>(min(warps, resident_warps * most_waves));
  }

  // Launches enough for whatever `sequence_kernel` may choose.
  cudaError_t launch_planned(Ends ends, Step step, cudaStream_t stream) const {
    const auto kernel = sequence_kernel<Tile, Ends, Step>;
    unsigned warps = full_warps;
    while (warps > 1 && size_t{warps} * warp_room > free_shared_) warps /= 2;
    const unsigned room = warps * warp_room;
    int blocks = 0;
    WARPMEM_TRY(allow_shared(reinterpret_cast<const void*>(kernel), table + room));
    WARPMEM_TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, warps * 32, table + room));

    sequence_grid grid{{0, 0, room, engine::usual_words, bulk_}, 0, 0, 0};
    grid.resident = max(blocks, 1) * static_cast<unsigned>(multiprocessors_);
    grid.most_warps = warps_to_share(size_t{grid.resident} * warps);
    size_t launched = ceil_div(grid.most_warps, warps);
    if (is_ragged && tiles_pay(room)) {
      // A full tile matters more than an occasional one that overflows.
      unsigned count = 256;
      while (count > 32 && room_for(count, 0.5 / std::sqrt(count)) > room) count -= 8;
      while (room_for(count) > room) count -= 2;
      grid.tiles.tile_rows = count;
      grid.tiles.block_rows = block_rows(count);
      grid.tile_bytes = static_cast<unsigned>(mean_ * static_cast<double>(min<size_t>(count, rows_.count)));
      launched = max(launched, ceil_div(rows_.count, grid.tiles.block_rows));
    }
    return launch(kernel, {launched, warps * 32, table + room}, stream, rows_, grid, ends, step);
  }

  rows_type rows_;
  size_t bytes_;
  double mean_;  // bytes a row. Ragged rows that leave some of the values out have less.
  size_t multiprocessors_, free_shared_;
  bool bulk_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
