// How rows are cut into the tiles that blocks take.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Rows with their type forgotten. A span is one row.
struct raw_rows {
  char* data;
  size_t pitch;
};

struct tile {
  size_t row, column;  // of its first item
  unsigned rows, width;
};

// A tile is either several whole rows or a part of one.
struct tiling {
  size_t length, count;  // items in a row, and rows
  size_t tiles;
  unsigned rows, width;  // of a full tile
  unsigned tiles_per_row;

  // Tiles of at most `width` items by `rows` rows.
  static WARPMEM_HOST_DEVICE tiling cut(size_t length, size_t count, unsigned width, unsigned rows) {
    const size_t per_row = ceil_div(length, width);
    return {length, count, per_row * ceil_div(count, rows), rows, width, static_cast<unsigned>(per_row)};
  }

  WARPMEM_DEVICE tile at(unsigned index) const {
    const unsigned band = tiles_per_row == 1 ? index : (count == 1 ? 0 : index / tiles_per_row);
    const size_t row = size_t{band} * rows, column = size_t{index - band * tiles_per_row} * width;
    return {row, column, static_cast<unsigned>(min<size_t>(rows, count - row)),
            static_cast<unsigned>(min<size_t>(width, length - column))};
  }
};

// Division by multiplication, exact while dividend * divisor is below 2^31.
class small_divisor {
 public:
  WARPMEM_HOST_DEVICE explicit small_divisor(unsigned divisor) : reciprocal_(0x7fffffffu / divisor + 1) {}
  WARPMEM_DEVICE unsigned divide(unsigned dividend) const { return __umulhi(dividend * 2, reciprocal_); }

 private:
  unsigned reciprocal_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
