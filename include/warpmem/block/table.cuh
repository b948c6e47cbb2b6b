// A small table that a kernel reads at random, with one interface over every place where it can live.
#pragma once

#include <cooperative_groups.h>

#include <cuda/std/array>

#include <warpmem/detail/table/memory_places.cuh>
#include <warpmem/detail/table/register_places.cuh>
#include <warpmem/detail/table/stage_block.cuh>
#include <warpmem/thread/span.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class Shape, placement Placement>
struct table_handle {
  const typename Shape::value* values;
};

template <class Shape>
struct table_handle<Shape, placement::texture> {
  unsigned long long texture;
};

// Kernel parameters live in constant memory, so this needs no global state and works in graphs.
template <class Shape>
struct table_handle<Shape, placement::constant> {
  alignas(16) char bytes[Shape::entries * Shape::size];
};

// Stages only the first `count` entries of a table in shared memory that nothing else uses. The block must synchronise
// before it looks one up.
struct partial_table {
  template <class Table, class T>
  static WARPMEM_DEVICE Table stage(typename Table::storage& shared, const T* source, unsigned count) {
    Table ready;
    ready.place_.fill_first(shared, source, count);
    return ready;
  }
};

}  // namespace detail

// `Rows` rows of `Columns` entries. `Budget` is the shared memory that placement::replicated may use.
template <class T, size_t Rows, size_t Columns = 1,
          placement Placement = detail::default_placement(sizeof(T), Rows, Columns),
          size_t Budget = detail::default_table_budget>
class table {
  static_assert(detail::check_element<T>());
  static_assert(sizeof(T) <= 16, "a table's entries are 1 to 16 bytes: split a larger one into columns");
  static_assert(Rows > 0 && Columns > 0 && Rows * Columns <= (1u << 27), "a table has 1 to 2^27 entries");
  using shape = detail::table_shape<T, Rows, Columns>;
  using place = detail::table_place<shape, Placement, Budget>;

 public:
  static constexpr placement where = Placement;

  // Declare one `__shared__`, whatever the placement.
  using storage = typename place::storage;

  // What a `table_owner` gives to a kernel. Take it as a `const __grid_constant__` parameter.
  using handle = detail::table_handle<shape, Placement>;

  // Makes the table ready, from its entries in row order. The whole block calls it together. The shared placements
  // synchronise the block, and `storage` must then outlast the look-ups; the others need `source` to.
  //
  // `source` is in global memory, or is a `__constant__` array for placement::constant. A wrong size is a device
  // assertion.
  template <class Span, cuda::std::enable_if_t<detail::span_traits<Span>::is_span, int> = 0>
  static WARPMEM_DEVICE table stage(const cooperative_groups::thread_block&, storage& shared, Span source) {
    static_assert(Placement != placement::texture,
                  "placement::texture needs a handle: make one with warpmem::table_owner");
    const span<const T> values = detail::unmarked(source);
    WARPMEM_REQUIRE(values.size() == Rows * Columns, "warpmem::table::stage",
                    "the source's size is not rows * columns");
    table ready;
    ready.place_.fill(shared, values.data());
    return ready;
  }

  static WARPMEM_DEVICE table stage(const cooperative_groups::thread_block&, [[maybe_unused]] storage& shared,
                                    const handle& source) {
    table ready;
    if constexpr (Placement == placement::texture) {
      ready.place_.texture = source.texture;
    } else if constexpr (Placement == placement::constant) {
      ready.place_.fill(shared, reinterpret_cast<const T*>(source.bytes));
    } else {
      ready.place_.fill(shared, static_cast<const T*>(__builtin_assume_aligned(source.values, 16)));
    }
    return ready;
  }

  // Look-ups need indices in range, as a span's do. Any thread may make them, except that under placement::shuffle all
  // lanes of a warp make each together.
  WARPMEM_DEVICE T operator()(unsigned row, unsigned column = 0) const { return place_.entry(row, column); }

  WARPMEM_DEVICE cuda::std::array<T, Columns> row(unsigned row) const {
    detail::uninitialized<cuda::std::array<T, Columns>> all;
    place_.row(row, all.value.data());
    return all.value;
  }

 private:
  friend struct detail::partial_table;

  place place_;
};

WARPMEM_NAMESPACE_END
