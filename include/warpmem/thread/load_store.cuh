// One thread's loads and stores of any value at any byte offset of a span.
//
// Any thread may call these, in divergent code too. They need no alignment and synchronise nothing.
#pragma once

#include <warpmem/detail/memory/bounded.cuh>
#include <warpmem/thread/span.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class T, load_path Path, class Span>
WARPMEM_DEVICE T load_by(Span source, size_t offset) {
  static_assert(check_element<T>());
  const auto all = unmarked(source);
  const byte_range readable = range_of(all);
  return extract<T>(
      read_bounded<sizeof(T)>(readable.begin + min(offset, all.size_bytes()), readable, access<mark_of<Span>, Path>{}));
}

}  // namespace detail

// The T that starts `offset` bytes into `source`. Bytes past the span's end read as zero. It may read, and discard, the
// span's other bytes in the aligned 16-byte words that the value touches.
template <class T, class Span>
WARPMEM_DEVICE T load(Span source, size_t offset = 0) {
  return detail::load_by<T, detail::load_path::coherent>(source, offset);
}

// `load` through the read-only path. `source` is in global memory, and nothing writes to it while the kernel runs.
template <class T, class Span>
WARPMEM_DEVICE T load_readonly(Span source, size_t offset = 0) {
  return detail::load_by<T, detail::load_path::readonly>(source, offset);
}

// `load` that bypasses L1. `source` is in global memory.
template <class T, class Span>
WARPMEM_DEVICE T load_l2(Span source, size_t offset = 0) {
  return detail::load_by<T, detail::load_path::l2_only>(source, offset);
}

// Stores `value` at `offset` bytes into `target`. Bytes past the span's end are dropped. No other byte is touched, so
// threads may store adjacent values at once.
template <class T, class Span>
WARPMEM_DEVICE void store(Span target, size_t offset, const T& value) {
  static_assert(detail::check_element<T>());
  const auto all = detail::writable(target);
  if (offset >= all.size_bytes()) return;
  char* to = detail::bytes_of(all.data()) + offset;
  const size_t space_left = all.size_bytes() - offset;
  const detail::access<detail::mark_of<Span>> memory;
  if (space_left >= sizeof(T)) {
    detail::write_exact<sizeof(T), 16, 1>(to, detail::to_words(value), memory);
  } else {
    detail::write_first(to, detail::to_words(value), space_left, memory);
  }
}

WARPMEM_NAMESPACE_END
