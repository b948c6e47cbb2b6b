// A warp's copy between any two alignments.
#pragma once

#include <cooperative_groups.h>

#include <warpmem/detail/memory/warp.cuh>
#include <warpmem/thread/load_store.cuh>

WARPMEM_NAMESPACE_BEGIN

// Copies `source` to the start of `target`, in aligned 16-byte stores but for the edges.
//
// All lanes of the warp call it together, with the same spans, which may be in global or shared memory and do not
// overlap. A `target` shorter than `source` is a device assertion. It synchronises the warp before it returns.
template <class Parent, class Source, class Target>
WARPMEM_DEVICE void warp_copy(const cooperative_groups::thread_block_tile<32, Parent>&, Source source, Target target) {
  static_assert(cuda::std::is_same_v<detail::value_of<Source>, detail::value_of<Target>>,
                "warp_copy needs one element type on both sides");
  const auto in = detail::unmarked(source);
  const auto out = detail::writable(target);
  WARPMEM_REQUIRE(in.size() <= out.size(), "warpmem::warp_copy", "the target is shorter than the source");
  const detail::thread_group warp = detail::this_warp();
  const detail::access<detail::mark_of<Source>> reader;
  const detail::access<detail::mark_of<Target>> writer;
  const detail::byte_range readable = detail::range_of(in);

  // Positions count from the 16-byte boundary before the target.
  const unsigned lead = detail::misalignment(out.data(), 16);
  char* to = detail::bytes_of(out.data()) - lead;
  const char* from = readable.begin - lead;
  const size_t end = in.empty() ? 0 : lead + in.size_bytes(), stride = size_t{warp.size} * 16;
  size_t at = size_t{warp.rank} * 16;
  while (at < end) {
    if (at >= 32 && at + stride + 32 <= end) {
      const auto first = detail::read_window<16, 16, 1>(from + at, reader);
      const auto second = detail::read_window<16, 16, 1>(from + at + stride, reader);
      writer.template store<16>(to + at, first);
      writer.template store<16>(to + at + stride, second);
      at += 2 * stride;
      continue;
    }
    const auto word = detail::read_bounded<16>(from + at, readable, reader);
    const unsigned begin = at == 0 ? lead : 0, stop = static_cast<unsigned>(detail::min<size_t>(end - at, 16));
    if (stop - begin == 16) {
      writer.template store<16>(to + at, word);
    } else {
      detail::store_partial(to + at, word, begin, stop, writer);
    }
    at += stride;
  }
  __syncwarp();
}

WARPMEM_NAMESPACE_END
