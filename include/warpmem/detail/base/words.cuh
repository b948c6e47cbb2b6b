// Values as 32-bit words in registers.
#pragma once

#include <warpmem/detail/element.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Bytes in registers. Index it only with constants, or it moves to local memory.
template <int Count>
struct words {
  unsigned at[Count];
};

template <size_t Bytes>
using words_for = words<static_cast<int>((Bytes + 3) / 4)>;

// Chooses between values. `?:` on two array elements would choose an address, and so send the array to local memory.
WARPMEM_HOST_DEVICE constexpr unsigned select(bool first, unsigned a, unsigned b) { return first ? a : b; }

// Room for a T that needs neither a default constructor nor an assignment operator.
template <class T>
union uninitialized {
  WARPMEM_HOST_DEVICE uninitialized() {}  // NOLINT(modernize-use-equals-default): that would need T's
  WARPMEM_DEVICE void set(const T& next) {
    if constexpr (cuda::std::is_trivially_copy_assignable_v<T>) {
      value = next;
    } else {
      memcpy(const_cast<void*>(static_cast<const void*>(&value)), static_cast<const void*>(&next), sizeof(T));
    }
  }
  T value;
};

// The T that starts `offset` bytes into `source`. `offset` must be a constant once loops are unrolled.
template <class T, int Count>
WARPMEM_DEVICE T extract(const words<Count>& source, int offset = 0) {
  words_for<sizeof(T)> own;
  const int first = offset / 4, shift = offset % 4 * 8;
#pragma unroll
  for (int i = 0; i < static_cast<int>(sizeof(own) / 4); ++i) {
    const unsigned low = source.at[first + i];
    const bool straddles = shift != 0 && offset + static_cast<int>(sizeof(T)) > (first + i + 1) * 4;
    own.at[i] = straddles ? __funnelshift_r(low, source.at[min(first + i + 1, Count - 1)], shift) : low >> shift;
  }
  uninitialized<T> result;
  memcpy(static_cast<void*>(&result), &own, sizeof(T));
  return result.value;
}

// The bytes of `value`, followed by zeros.
template <class T>
WARPMEM_DEVICE words_for<sizeof(T)> to_words(const T& value) {
  words_for<sizeof(T)> result;
  result.at[sizeof(result) / 4 - 1] = 0;
  memcpy(&result, static_cast<const void*>(&value), sizeof(T));
  return result;
}

// Puts `value` at byte `offset` of `target`, and may clobber later bytes: fill a target in rising order.
template <class T, int Count>
WARPMEM_DEVICE void append(words<Count>& target, int offset, const T& value) {
  const auto own = to_words(value);
  const int first = offset / 4, kept = offset % 4;
  // A permute takes the `kept` low bytes of one word and then the first bytes of another.
  const unsigned joint = kept == 1 ? 0x6540 : kept == 2 ? 0x5410 : 0x4210;
  constexpr int count = sizeof(own) / 4;
#pragma unroll
  for (int i = 0; i <= count; ++i) {
    if ((first + i) * 4 >= offset + static_cast<int>(sizeof(T))) continue;
    const unsigned next = own.at[min(i, count - 1)];
    unsigned& word = target.at[min(first + i, Count - 1)];
    if (kept == 0) {
      word = next;
    } else {
      word = i == 0 ? __byte_perm(word, next, joint) : __funnelshift_l(own.at[max(i - 1, 0)], next, kept * 8);
    }
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
