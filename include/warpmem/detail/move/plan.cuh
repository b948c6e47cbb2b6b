// The launch of a `copy`, `gather` or `scatter`, as a pure function, and its constants.
#pragma once

#include <warpmem/detail/base/limits.cuh>
#include <warpmem/detail/base/tiling.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A `routed` move is the end of a scatter that may have run in passes: it then gathers or does nothing, and else
// scatters.
enum class move_kind { copy, gather, scatter, routed };

// Measured on an H100. They change speed, and no result.
struct move_tuning {
  static constexpr unsigned threads = 256;
  // The words that a thread keeps in flight. They hide a gather's latency. A scatter is bound by partial writes
  // instead, and gains nothing from more.
  static constexpr int gather_words = 4, scatter_words = 2, shifted_words = 2;
  // Narrow words keep too few bytes in flight, but they write a row's edges in fewer requests. So they win until a row
  // is this many of them. The lower figure is for words of 1 or 2 bytes, except in a scatter.
  static constexpr size_t many_words = 128, many_tiny_words = 32;
  // Shifted rows of this many bytes are written in whole lines.
  static constexpr size_t long_row = 2048;
  // The bytes of a source that a gather looks up in shared memory.
  static constexpr size_t max_staged_source = 4096;
};

WARPMEM_HOST_DEVICE constexpr int words_in_flight(move_kind kind) {
  return kind == move_kind::scatter ? move_tuning::scatter_words : move_tuning::gather_words;
}

// For a scatter with scratch memory.
struct passes_tuning {
  // A smaller output stays in L2, and a sparser scatter does not repay a pass over all its targets.
  size_t min_output = size_t{96} << 20, max_sparsity = 2;
  // Records up to this size are sorted into bins, each for at most this much of the output.
  static constexpr size_t max_binned_record = 40;
  size_t min_bin_bytes = size_t{2} << 20, max_bin_bytes = size_t{16} << 20;
  // Larger ones are gathered, unless they are whole bursts of DRAM or so large that their edges do not matter.
  size_t burst = 64, max_inverted_record = 1024;
  // The indices are read once for each so many targets, which must cost less than so many bytes of each record.
  size_t window = size_t{4} << 20, bytes_per_window = 4;

  static constexpr unsigned threads = 512, max_bins = 512, in_flight = 4, inverted_together = 8, tile_words = 24 * 512;
  // Indices count as random if runs of them reach this many different pages of the output.
  static constexpr unsigned sampled_runs = 8, sampled_run = 4096, page = 4096;
  unsigned min_pages = sampled_runs * sampled_run * 3 / 4;
};

enum class scatter_method { direct, binned, inverted };

struct scatter_problem {
  size_t rows, targets, row_bytes;
  bool in_words;   // whether rows are records of a small size that is known when compiling, in aligned 32-bit words
  bool in_bursts;  // whether each row of the output starts and ends on a burst
};

struct scatter_plan {
  scatter_method method = scatter_method::direct;
  unsigned bin_shift = 0;
  size_t windows = 0;
  size_t table = 0;  // the offset of the entries or the inverse in the scratch memory, after the counters
  size_t scratch_bytes = 0;
};

inline scatter_plan plan_scatter(const scatter_problem& problem, const passes_tuning& tuning = {}) {
  const size_t bytes = problem.targets * problem.row_bytes;
  if (bytes < tuning.min_output || problem.rows < problem.targets / tuning.max_sparsity || problem.in_bursts ||
      max(problem.rows, problem.targets) >= 0xffffffff || problem.row_bytes > tuning.max_inverted_record) {
    return {};
  }
  scatter_plan plan;
  size_t entry_bytes = sizeof(unsigned);
  if (problem.in_words) {
    while ((problem.targets - 1) >> plan.bin_shift >= tuning.max_bins ||
           problem.row_bytes << (plan.bin_shift + 1) <= tuning.min_bin_bytes) {
      ++plan.bin_shift;
    }
    if (problem.row_bytes << plan.bin_shift > tuning.max_bin_bytes) return {};
    plan.method = scatter_method::binned;
    entry_bytes += problem.row_bytes;
  } else if (problem.row_bytes > tuning.max_binned_record) {
    plan.windows = ceil_div(problem.targets, tuning.window);
    if (plan.windows * tuning.bytes_per_window > problem.row_bytes) return {};
    plan.method = scatter_method::inverted;
  } else {
    return {};
  }
  scratch_planner memory;
  memory.reserve((1 + tuning.max_bins) * sizeof(unsigned));  // the pages, and each bin's size
  plan.table = memory.reserve(problem.targets * entry_bytes);
  plan.scratch_bytes = memory.bytes();
  return plan;
}

// What the kernel is told.
struct move_schedule {
  tiling tiles{};  // of words
  small_divisor words_per_row{1};
  unsigned line = 16;  // shifted rows: the boundary in `out` that a row's first word starts from
};

struct move_plan {
  bool shifted;  // whether aligned 16-byte words are made from unaligned ones. If not, rows move in words of `word`.
  int word;
  launch_shape shape;
  move_schedule schedule;
};

// There is at least one byte. `word` is the widest that divides every address, pitch and `row_bytes`.
inline move_plan plan_move(move_kind kind, size_t row_bytes, size_t rows, int word) {
  const size_t many = word < 4 && kind != move_kind::scatter ? move_tuning::many_tiny_words : move_tuning::many_words;
  const bool shifted = word < 16 && row_bytes / word >= many;
  const unsigned line = row_bytes >= move_tuning::long_row ? 128 : 16;
  const size_t row_words = shifted ? ceil_div(row_bytes + line - word, 16) : row_bytes / word;
  const size_t capacity = size_t{move_tuning::threads} * (shifted ? move_tuning::shifted_words : words_in_flight(kind));
  const size_t parts = ceil_div(row_words, capacity);
  const auto width = static_cast<unsigned>(parts == 1 ? row_words : round_up(ceil_div(row_words, parts), 32));
  const tiling tiles = tiling::cut(row_words, rows, width, parts == 1 ? static_cast<unsigned>(capacity / width) : 1);
  return {shifted, word, {tiles.tiles, move_tuning::threads}, {tiles, small_divisor(width), line}};
}

}  // namespace detail
WARPMEM_NAMESPACE_END
