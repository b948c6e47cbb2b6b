// The constants of `split` and `filter`, measured on an H100. They change speed, and no result.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct select_tuning {
  static constexpr unsigned threads = 256;
  // A place in a tile has 16 bits.
  static constexpr unsigned max_tile = 65536;

  // A tile that is not staged leaves only a bit for each element while it waits for its turn, so it can be large.
  static constexpr unsigned unstaged_bytes = 56 * 1024;
  // The places that it lists at once, and the loads that a thread keeps in flight.
  static constexpr unsigned listed_places = 4096, in_flight = 7;

  // A filter's tile in shared memory, with its list of places.
  static constexpr unsigned staged_bytes = 43 * 1024;
  // Larger records are read where they lie, as are all if `keep` has a larger table.
  static constexpr unsigned max_staged_record = 1024, max_table = 12 * 1024;

  // For a `finite` step: the threads, and the most and least 16-byte words of each. Odd numbers use different banks.
  static constexpr unsigned finite_threads = 512, max_slice_words = 7, min_slice_words = 1;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
