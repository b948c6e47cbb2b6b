// Sets the L2 eviction priority of every line of a range.
#pragma once

#include <cuda/annotated_ptr>

#include <warpmem/detail/memory/cache_lines.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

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

WARPMEM_NAMESPACE_END
