// Asynchronous copies of single words, and prefetches.
#pragma once

#include <warpmem/detail/memory/access.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

inline constexpr bool has_async_copy = WARPMEM_ARCH >= 800;
inline constexpr bool has_bulk_copy = WARPMEM_ARCH >= 900;

// Starts to copy 16 aligned bytes from global to shared memory. `wait_for_words` completes the caller's own.
template <cache_mark Mark>
WARPMEM_DEVICE void copy_word_async(char* to, const char* from) {
  if constexpr (hinted<Mark>) {
    // If ptxas folds a uniform register into this address, it emits an illegal instruction for sm_90. It cannot see
    // through the minimum, which changes no address.
    asm volatile(
        "{\n.reg .u32 to;\nmin.u32 to, %0, 0x7ffffff0;\n"
        "cp.async.cg.shared.global.L2::cache_hint [to], [%1], 16, %2;\n}" ::"r"(shared_address(to)),
        "l"(__cvta_generic_to_global(from)), "l"(cache_policy<Mark>())
        : "memory");
  } else if constexpr (has_async_copy) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)),
                 "l"(__cvta_generic_to_global(from))
                 : "memory");
  } else {
    access<>{}.store<16>(to, access<>{}.load<16>(from));
  }
}

WARPMEM_DEVICE void wait_for_words() {
  if constexpr (has_async_copy) asm volatile("cp.async.wait_all;" ::: "memory");
}

// Asks L2 for the `bytes` bytes, a multiple of 16, from the word that holds `first`. It is a hint, which reads nothing
// and below sm_90 does nothing. The plain prefetch instruction gains less.
WARPMEM_DEVICE void prefetch(const char* first, unsigned bytes = 16) {
  if constexpr (has_bulk_copy) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(first) / 16 * 16),
                 "r"(bytes));
  }
}

}  // namespace detail
WARPMEM_NAMESPACE_END
