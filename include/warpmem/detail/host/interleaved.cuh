// Interleaved rows, as an argument.
#pragma once

#include <warpmem/detail/host/layout.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class T, int Word>
inline constexpr int word_elements = Word != 0 ? Word : (16 % sizeof(T) == 0 ? 16 / static_cast<int>(sizeof(T)) : 1);

template <class Values, int Word>
struct interleaved_rows {
  static constexpr int word = word_elements<value_of<Values>, Word>;
  Values values;
  size_t length, count;

  bool sized() const {
    const size_t size = unmarked(values).size(), words = length / word + (length % word != 0);
    return words == 0 || count == 0 ? size == 0
                                    : size % word == 0 && size / word % count == 0 && size / word / count == words;
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
