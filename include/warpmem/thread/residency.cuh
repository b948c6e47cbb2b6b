// Sets the L2 eviction priority of every line of a range.
#pragma once

#include <cuda/annotated_ptr>

#include <warpmem/detail/config.cuh>

namespace warpmem {
namespace detail {

inline constexpr size_t l2_line = 128;

// Visits lines rank, rank + size and so on, of those that hold a byte of the range.
template <class Visit>
WARPMEM_HOST_DEVICE void for_lines(size_t begin, size_t bytes, size_t rank, size_t size, Visit visit) {
  if (bytes == 0) return;
  for (size_t line = (begin / l2_line + rank) * l2_line; line < begin + bytes; line += size * l2_line) visit(line);
}

template <class Property>
WARPMEM_HOST_DEVICE void apply_to_lines([[maybe_unused]] const volatile void* pointer, [[maybe_unused]] size_t bytes,
                                        [[maybe_unused]] size_t rank, [[maybe_unused]] size_t size) {
  constexpr bool persisting = cuda::std::is_same_v<Property, cuda::access_property::persisting>;
  static_assert(persisting || cuda::std::is_same_v<Property, cuda::access_property::normal>,
                "apply_access_property takes cuda::access_property::persisting{} or normal{}: to mark data as passing "
                "through, use warpmem::read_once");
#if WARPMEM_ARCH >= 800
  const void* first = const_cast<const void*>(pointer);
  if (!__isGlobal(first)) return;
  const size_t begin = __cvta_generic_to_global(first);
  for_lines(begin, bytes, rank, size, [=](size_t line) {
    if constexpr (persisting) {
      asm volatile("prefetch.global.L2::evict_last [%0];" ::"l"(most(line, begin)));
    } else {
      asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(line));
    }
  });
#endif
}

struct apply_access_property_function {
  template <class Shape, class Property>
  WARPMEM_HOST_DEVICE void operator()(const volatile void* pointer, Shape shape, Property) const {
    apply_to_lines<Property>(pointer, static_cast<size_t>(shape), 0, 1);
  }

  template <class Group, class Shape, class Property>
  WARPMEM_DEVICE void operator()(const Group& group, const volatile void* pointer, Shape shape, Property) const {
    apply_to_lines<Property>(pointer, static_cast<size_t>(shape), group.thread_rank(), group.size());
  }
};

}  // namespace detail

// apply_access_property(pointer, shape, property): one thread gives every line of the range the property, which is
// cuda::access_property::persisting{} or normal{}. `shape` is the size in bytes, as a size_t or cuda::aligned_size_t.
//
// apply_access_property(group, pointer, shape, property): every thread of any cooperative group calls it with the same
// range, and each line is touched once.
//
// Neither needs alignment or synchronises. They do nothing on the host, below sm_80, or outside global memory.
#ifdef __CUDA_ARCH__
__device__ constexpr detail::apply_access_property_function apply_access_property{};
#else
inline constexpr detail::apply_access_property_function apply_access_property{};
#endif

}  // namespace warpmem
