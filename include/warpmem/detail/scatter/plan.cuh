// Whether a `scatter` with scratch memory runs in passes, as a pure function, and its constants.
#pragma once

#include <warpmem/detail/base/scratch_planner.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Measured on an H100. They change speed, and no result.
struct passes_tuning {
  // A smaller output stays in L2, and a sparser scatter does not repay a pass over all its targets.
  size_t min_output = size_t{96} << 20, max_sparsity = 2;
  // Records up to this size are sorted into bins, each for at most this much of the output.
  static constexpr size_t max_binned_record = 40;
  size_t min_bin_bytes = size_t{2} << 20, max_bin_bytes = size_t{16} << 20;
  // Larger ones are gathered, unless they are so large that their edges do not matter.
  size_t max_inverted_record = 1024;
  // Records of whole sectors are fastest written directly.
  size_t sector = 32;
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
  bool in_words;    // whether rows are records of a small size that is known when compiling, in aligned 32-bit words
  bool in_sectors;  // whether each row of the output starts and ends on a sector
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
  if (bytes < tuning.min_output || problem.rows < problem.targets / tuning.max_sparsity || problem.in_sectors ||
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

}  // namespace detail
WARPMEM_NAMESPACE_END
