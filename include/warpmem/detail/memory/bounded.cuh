// One thread's unaligned accesses near the ends of an array.
#pragma once

#include <warpmem/detail/memory/unaligned.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The `Bytes` bytes at `from`, with zeros for those outside `readable`.
template <int Bytes, class Access>
WARPMEM_DEVICE words_for<Bytes> read_bounded(const char* from, byte_range readable, Access memory) {
  constexpr int width = Bytes > 8 ? 16 : (Bytes > 4 ? 8 : 4);
  const char* first = from - misalignment(from, width);
  const char* last = from + Bytes + (width - 1 - misalignment(from + Bytes - 1, width));
  if (first >= readable.begin && last <= readable.end) return read_window<Bytes, width, 1>(from, memory);
  return read_window<Bytes, width, 1>(from, clipped_access<Access>{readable});
}

// The `Bytes` bytes at `from`, one at a time.
template <int Bytes, class Access>
WARPMEM_DEVICE words_for<Bytes> read_bytewise(const char* from, Access memory) {
  words_for<Bytes> value{};
#pragma unroll
  for (int at = 0; at < Bytes; ++at) value.at[at / 4] |= memory.template load<1>(from + at).at[0] << (at % 4 * 8);
  return value;
}

// Stores the first `count` bytes of `value`, one at a time.
template <int Count, class Access>
WARPMEM_DEVICE void write_first(char* to, const words<Count>& value, unsigned count, Access memory) {
#pragma unroll
  for (unsigned i = 0; i < Count; ++i) {
#pragma unroll 1
    for (unsigned at = i * 4; at < min(count, i * 4 + 4); ++at) {
      memory.template store<1>(to + at, {{value.at[i] >> (at % 4 * 8)}});
    }
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
