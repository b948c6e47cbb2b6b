// The L2 eviction priority of the lines of a range.
#pragma once

#include <cuda/annotated_ptr>

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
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
      asm volatile("prefetch.global.L2::evict_last [%0];" ::"l"(max(line, begin)));
    } else {
      asm volatile("applypriority.global.L2::evict_normal [%0], 128;" ::"l"(line));
    }
  });
#endif
}

}  // namespace detail
WARPMEM_NAMESPACE_END
