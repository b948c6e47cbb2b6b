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
