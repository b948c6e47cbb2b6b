// The asynchronous copy instructions. Callers choose among them by architecture.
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

// Orders the caller's ordinary shared-memory accesses before later bulk copies.
WARPMEM_DEVICE void fence_for_bulk() {
  if constexpr (has_bulk_copy) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// An mbarrier that counts the bytes of bulk loads, and expects one arrival a phase. Below sm_90 it does nothing.
class bulk_barrier {
 public:
  WARPMEM_DEVICE explicit bulk_barrier(unsigned long long* shared) : address_(shared_address(shared)) {}

  // One thread calls this. Others may use the barrier once they have synchronised with it.
  WARPMEM_DEVICE void create() const {
    if constexpr (has_bulk_copy) asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(address_) : "memory");
    fence_for_bulk();
  }

  // Starts a copy from global to shared memory. Addresses and size are multiples of 16.
  template <cache_mark Mark>
  WARPMEM_DEVICE void load(char* to, const char* from, unsigned bytes) const {
    asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(address_), "r"(bytes) : "memory");
    if constexpr (hinted<Mark>) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint [%0], [%1], %2, [%3], "
          "%4;" ::"r"(shared_address(to)),
          "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(address_), "l"(cache_policy<Mark>())
          : "memory");
    } else {
      asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                       shared_address(to)),
                   "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(address_)
                   : "memory");
    }
  }

  // Every thread calls this once a phase, after synchronising with those that called `load`. One is the leader.
  WARPMEM_DEVICE void wait(bool leader) {
    if constexpr (has_bulk_copy) {
      if (leader) asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address_) : "memory");
      unsigned complete;
      // NOLINTNEXTLINE(bugprone-infinite-loop): the asm sets it
      do {
        asm volatile("{\n.reg .pred p;\nmbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\nselp.b32 %0, 1, 0, p;\n}"
                     : "=r"(complete)
                     : "r"(address_), "r"(phase_)
                     : "memory");
      } while (!complete);
      phase_ ^= 1;
    }
  }

 private:
  unsigned address_;
  unsigned phase_ = 0;
};

// Starts a copy from shared to global memory. Addresses and size are multiples of 16.
template <cache_mark Mark>
WARPMEM_DEVICE void bulk_store(char* to, const char* from, unsigned bytes) {
  if constexpr (hinted<Mark>) {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0], [%1], %2, %3;" ::"l"(
                     __cvta_generic_to_global(to)),
                 "r"(shared_address(from)), "r"(bytes), "l"(cache_policy<Mark>())
                 : "memory");
  } else {
    asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(__cvta_generic_to_global(to)),
                 "r"(shared_address(from)), "r"(bytes)
                 : "memory");
  }
}

// Asks L2 for the sector that holds `byte`. It is a hint, which reads nothing and below sm_90 does nothing. The plain
// prefetch instruction gains less.
WARPMEM_DEVICE void prefetch_sector(const char* byte) {
  if constexpr (has_bulk_copy) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], 16;" ::"l"(__cvta_generic_to_global(byte) / 16 * 16));
  }
}

// Waits until the caller's bulk stores have read their source, which may then be reused or given up.
WARPMEM_DEVICE void await_bulk_sources() {
  if constexpr (has_bulk_copy)
    asm volatile("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;" ::: "memory");
}

// Waits until the caller's bulk stores are visible to it.
WARPMEM_DEVICE void await_bulk_stores() {
  if constexpr (has_bulk_copy) asm volatile("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;" ::: "memory");
}

// Orders the caller's ordinary accesses to any memory before later bulk copies.
WARPMEM_DEVICE void fence_all_for_bulk() {
  if constexpr (has_bulk_copy) asm volatile("fence.proxy.async;" ::: "memory");
}

}  // namespace detail
WARPMEM_NAMESPACE_END
