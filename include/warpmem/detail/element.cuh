// Which types can be elements, and their conversion to and from words in registers.
#pragma once

#include <warpmem/detail/base/config.cuh>

struct __half2;         // NOLINT(bugprone-reserved-identifier): the toolkit's type
struct __nv_bfloat162;  // NOLINT(bugprone-reserved-identifier): the toolkit's type

WARPMEM_NAMESPACE_BEGIN

// Whether a copy of a T's bytes is a copy of the T. Specialise it for a type of which that holds although the type is
// not trivially copyable.
template <class T>
struct is_bitwise_copyable : cuda::std::is_trivially_copyable<T> {};
template <>
struct is_bitwise_copyable<__half2> : cuda::std::true_type {};
template <>
struct is_bitwise_copyable<__nv_bfloat162> : cuda::std::true_type {};

namespace detail {

template <class T>
WARPMEM_HOST_DEVICE constexpr bool check_element() {
  static_assert(is_bitwise_copyable<cuda::std::remove_cv_t<T>>::value,
                "warpmem copies values as bytes: make the type trivially copyable, or specialise "
                "warpmem::is_bitwise_copyable for it");
  return true;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
