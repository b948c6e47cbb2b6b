// Sixteen bytes in registers, and byte shuffles. Any thread may call these; none touches memory.
#pragma once

#include <warpmem/detail/memory/partial_word.cuh>

WARPMEM_NAMESPACE_BEGIN

// An index may be a run-time value, and is taken modulo 16: the bytes stay in registers all the same.
struct alignas(16) bytes16 {
  unsigned words[4];  // little-endian: byte 0 is the low byte of words[0]

  bytes16() = default;
  WARPMEM_HOST_DEVICE constexpr bytes16(unsigned a, unsigned b, unsigned c, unsigned d) : words{a, b, c, d} {}
  WARPMEM_HOST_DEVICE constexpr bytes16(uint4 v) : words{v.x, v.y, v.z, v.w} {}
  WARPMEM_HOST_DEVICE constexpr operator uint4() const { return {words[0], words[1], words[2], words[3]}; }

  WARPMEM_HOST_DEVICE constexpr unsigned char operator[](unsigned index) const {
    using detail::select;
    const unsigned word =
        select(index & 8, select(index & 4, words[3], words[2]), select(index & 4, words[1], words[0]));
    return static_cast<unsigned char>(word >> (index % 4 * 8));
  }

  WARPMEM_HOST_DEVICE constexpr void set(unsigned index, unsigned char value) {
    const unsigned shift = index % 4 * 8;
    for (unsigned i = 0; i < 4; ++i) {
      const unsigned changed = (words[i] & ~(0xffu << shift)) | static_cast<unsigned>(value) << shift;
      words[i] = detail::select(i == index / 4 % 4, changed, words[i]);
    }
  }
};

namespace detail {

// Four bytes of `table`, chosen by the low four bits of each byte of `indices`.
WARPMEM_DEVICE unsigned permute_four(const bytes16& table, unsigned indices) {
  const unsigned nibbles = indices & 0x0f0f0f0f;
  const unsigned packed = __byte_perm(nibbles | nibbles >> 4, 0, 0x4420);
  // One permute reaches eight bytes, so look in both halves and let bit 3 of each index choose.
  const unsigned low = __byte_perm(table.words[0], table.words[1], packed & 0x7777);
  const unsigned high = __byte_perm(table.words[2], table.words[3], packed & 0x7777);
  return __byte_perm(low, high, 0x3210 | (packed >> 1 & 0x4444));
}

}  // namespace detail

// result[i] = source[indices[i] % 16]
WARPMEM_DEVICE bytes16 byte_permute(const bytes16& source, const bytes16& indices) {
  return {detail::permute_four(source, indices.words[0]), detail::permute_four(source, indices.words[1]),
          detail::permute_four(source, indices.words[2]), detail::permute_four(source, indices.words[3])};
}

// Reverses the bytes within each `Field`-byte field of `value`, and by default within the whole of it:
// `byte_swap<4>(sixteen)` converts four big-endian words.
template <size_t Field = 0, class T>
WARPMEM_DEVICE T byte_swap(const T& value) {
  static_assert(detail::check_element<T>());
  constexpr int size = sizeof(T), field = Field == 0 ? size : Field;
  static_assert(size % field == 0, "byte_swap<Field>: Field must divide the value's size");
  const auto from = detail::to_words(value);
  detail::words_for<size> to;
#pragma unroll
  for (int word = 0; word * 4 < size; ++word) {
    int source[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int at = detail::min(word * 4 + i, size - 1);
      source[i] = at / field * field + field - 1 - at % field;
    }
    const auto pair = [&](int i) {
      return __byte_perm(from.at[source[i] / 4], from.at[source[i + 1] / 4],
                         source[i] % 4 | (4 + source[i + 1] % 4) << 4);
    };
    if constexpr (field % 4 == 0 || field == 2) {
      to.at[word] = __byte_perm(from.at[source[0] / 4], 0, field == 2 ? 0x2301 : 0x0123);
    } else {
      to.at[word] = __byte_perm(pair(0), pair(2), 0x5410);
    }
  }
  return detail::extract<T>(to);
}

WARPMEM_NAMESPACE_END
