// The table placements that read memory. Each offers `storage`, `fill`, `entry` and `row`.
#pragma once

#include <warpmem/block/placement.cuh>
#include <warpmem/detail/memory/unaligned.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class T, size_t Rows, size_t Columns>
struct table_shape {
  using value = T;
  static constexpr int size = sizeof(T), align = min<int>(alignof(T), 16);
  static constexpr unsigned rows = Rows, columns = Columns, entries = Rows * Columns;
  // Our own copies pad an entry to a power of two, so that it is one load.
  static constexpr int entry_bytes = static_cast<int>(bit_ceil(sizeof(T)));
  static constexpr int row_bytes = entry_bytes * Columns, row_word = widest_word(row_bytes);
  static constexpr size_t bytes = size_t{entry_bytes} * Rows * Columns;
  // Among copies, a row of several loads takes whole 4-byte words, so that it needs fewer and one address serves all.
  static constexpr int copied_row_bytes = row_bytes > 2 ? round_up(row_bytes, 4) : row_bytes;
  using entry_words = words_for<entry_bytes>;

  static WARPMEM_DEVICE entry_words pad(const T& value) { return sub_words<ceil_div(entry_bytes, 4)>(to_words(value)); }

  // Splits a row that `load(offset)` returns in words of `Word` bytes, its entries `Stride` bytes apart.
  template <int Word, int Stride, class Load>
  static WARPMEM_DEVICE void split_row(T* out, Load load) {
    words_for<Stride * Columns> all{};
#pragma unroll
    for (int at = 0; at < Stride * static_cast<int>(Columns); at += Word) {
      append(all, at, extract<word_type<Word>>(load(at)));
    }
#pragma unroll
    for (unsigned c = 0; c < Columns; ++c)
      reinterpret_cast<uninitialized<T>*>(out + c)->set(extract<T>(all, c * Stride));
  }
};

struct no_storage {};

// Places that read a row entry by entry.
template <class Shape, class Place>
WARPMEM_DEVICE void row_by_entries(const Place& place, unsigned row, typename Shape::value* out) {
#pragma unroll
  for (unsigned c = 0; c < Shape::columns; ++c)
    reinterpret_cast<uninitialized<typename Shape::value>*>(out + c)->set(place.entry(row, c));
}

template <class Shape, placement Placement, size_t Budget>
struct table_place;

template <class Shape, size_t Budget>
struct table_place<Shape, placement::constant, Budget> {
  static_assert(Shape::entries * sizeof(typename Shape::value) <= 65536,
                "this table exceeds constant memory's 64 KiB: placement::global would do");
  using storage = no_storage;
  using value = typename Shape::value;
  const value* values;

  WARPMEM_DEVICE void fill(storage&, const value* source) { values = source; }
  WARPMEM_DEVICE value entry(unsigned row, unsigned column) const { return values[row * Shape::columns + column]; }
  WARPMEM_DEVICE void row(unsigned row, value* out) const { row_by_entries<Shape>(*this, row, out); }
};

template <class Shape, size_t Budget>
struct table_place<Shape, placement::global, Budget> {
  using storage = no_storage;
  using value = typename Shape::value;
  static constexpr int size = Shape::size, align = Shape::align;
  const char* bytes;

  WARPMEM_DEVICE void fill(storage&, const value* source) { bytes = reinterpret_cast<const char*>(source); }

  WARPMEM_DEVICE value entry(unsigned row, unsigned column) const {
    uninitialized<value> result;
    table_shape<value, 1, 1>::template split_row<align, size>(&result.value,
                                                              loader<align>(row * Shape::columns + column));
    return result.value;
  }

  WARPMEM_DEVICE void row(unsigned row, value* out) const {
    constexpr int wide = widest_word(size * Shape::columns);
    if (wide > align && misalignment(bytes, wide) == 0) {
      Shape::template split_row<wide, size>(out, loader<wide>(row * Shape::columns));
    } else {
      Shape::template split_row<align, size>(out, loader<align>(row * Shape::columns));
    }
  }

 private:
  template <int Word>
  WARPMEM_DEVICE auto loader(unsigned index) const {
    return [from = bytes + size_t{index} * size](int at) {
      return access<cache_mark::none, load_path::readonly>{}.load<Word>(from + at);
    };
  }
};

// The texture holds padded entries, in texels of `Shape::row_word` bytes.
template <class Shape, size_t Budget>
struct table_place<Shape, placement::texture, Budget> {
  using storage = no_storage;
  using value = typename Shape::value;
  static constexpr int texel = Shape::row_word;
  unsigned long long texture;

  WARPMEM_DEVICE value entry(unsigned row, unsigned column) const {
    const unsigned at = row * Shape::row_bytes + column * Shape::entry_bytes;
    auto word = fetch(at / texel);
    shift_down<max(texel, 4), Shape::entry_bytes>(word, at % texel);
    return extract<value>(word);
  }

  WARPMEM_DEVICE void row(unsigned row, value* out) const {
    Shape::template split_row<texel, Shape::entry_bytes>(
        out, [&](int at) { return fetch(row * (Shape::row_bytes / texel) + at / texel); });
  }

 private:
  WARPMEM_DEVICE words_for<texel> fetch(unsigned index) const {
    return to_words(tex1Dfetch<word_type<texel>>(texture, static_cast<int>(index)));
  }
};

// The three shared placements differ only in where a byte of the table lies.
template <class Shape, unsigned Copies, bool Transposed>
struct shared_table {
  static_assert(Shape::bytes <= static_shared_limit,
                "this table exceeds 48 KiB of shared memory: placement::global would do");
  using value = typename Shape::value;
  // Copies of one word lie side by side. A word is as wide as a row allows, since wider loads serve fewer lanes at once
  // and so need fewer copies.
  static constexpr unsigned word = max(Shape::row_word, 4);
  static constexpr unsigned pitch = Copies > 1 ? Shape::copied_row_bytes : Shape::row_bytes;

  struct alignas(16) storage {
    char bytes[round_up(Shape::rows * pitch, 16) * Copies];
  };
  const char* own;  // this lane's copy

  WARPMEM_DEVICE void fill(storage& shared, const value* source) {
    __syncthreads();  // the storage may hold an earlier table that is still being read
    fill_first(shared, source, Shape::entries);
    __syncthreads();
  }

  WARPMEM_DEVICE void fill_first(storage& shared, const value* source, unsigned entries) {
    const thread_group block = this_block();
#pragma unroll 4
    for (unsigned item = block.rank; item < entries * Copies; item += block.size) {
      const unsigned index = item / Copies;
      access<>{}.store<Shape::entry_bytes>(
          shared.bytes + item % Copies * word +
              offset(index / Shape::columns, index % Shape::columns * Shape::entry_bytes),
          Shape::pad(value(source[index])));
    }
    own = shared.bytes + block.rank % Copies * word;
  }

  WARPMEM_DEVICE value entry(unsigned row, unsigned column) const {
    return extract<value>(access<>{}.load<Shape::entry_bytes>(own + offset(row, column * Shape::entry_bytes)));
  }

  WARPMEM_DEVICE void row(unsigned row, value* out) const {
    constexpr int width = Transposed ? Shape::entry_bytes : (pitch % word == 0 ? word : Shape::row_word);
    Shape::template split_row<width, Shape::entry_bytes>(
        out, [&](int at) { return access<>{}.load<width>(own + offset(row, at)); });
  }

 private:
  // Where byte `at` of a row lies in the first copy.
  static WARPMEM_DEVICE unsigned offset(unsigned row, unsigned at) {
    if constexpr (Transposed) {
      return at * Shape::rows + row * Shape::entry_bytes;
    } else if constexpr (pitch % word == 0) {
      return row * (pitch * Copies) + at / word * word * Copies + at % word;
    } else {
      at += row * pitch;
      return at / word * word * Copies + at % word;
    }
  }
};

template <class Shape, size_t Budget>
struct table_place<Shape, placement::shared, Budget> : shared_table<Shape, 1, false> {};

template <class Shape, size_t Budget>
struct table_place<Shape, placement::transposed, Budget> : shared_table<Shape, 1, true> {};

template <class Shape>
WARPMEM_HOST_DEVICE constexpr unsigned copies_within(size_t budget) {
  unsigned copies = 128 / max(Shape::row_word, 4);  // enough for no conflict at all
  while (copies > 1 && round_up(size_t{Shape::rows} * Shape::copied_row_bytes, 16) * copies > budget) copies /= 2;
  return copies;
}

template <class Shape, size_t Budget>
struct table_place<Shape, placement::replicated, Budget> : shared_table<Shape, copies_within<Shape>(Budget), false> {
  static_assert(Shape::bytes <= Budget,
                "one copy of this table exceeds the budget: raise it, or placement::global would do");
};

}  // namespace detail
WARPMEM_NAMESPACE_END
