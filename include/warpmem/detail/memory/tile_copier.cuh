// The one owner of bulk copies, their mbarrier and their proxy fences.
#pragma once

#include <warpmem/detail/memory/staging.cuh>

// For sm_120, a load to shared::cluster becomes a call into the driver. PTX has had the other form since CUDA 12.8.
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define WARPMEM_BULK_LOAD "cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes"
#else
#define WARPMEM_BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#endif

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The whole block, as the `Team` of a tile_copier.
struct whole_block {
  WARPMEM_DEVICE bool is_leader() const { return this_block().rank == 0; }
  WARPMEM_DEVICE void sync() const { __syncthreads(); }
};

// Copies ranges between global memory and their buffers in shared memory, for a team of threads that can synchronise.
// It uses bulk copies if `bulk` is set and the GPU has them, and else cp.async or 16-byte loads. For each tile:
//
//   load...  wait_for_loads  (use the buffers)  release  store...  wait_for_buffers
//
// The whole team calls `wait_for_loads` and `release`. Any group of its threads may `load` or `store` a range: one
// thread is enough for a bulk copy. The team synchronises between `wait_for_buffers` and a load into those buffers.
class tile_copier {
 public:
  // `barrier` is the address of 8 aligned bytes of shared memory. A copier that loads nothing in bulk needs none.
  WARPMEM_DEVICE explicit tile_copier(bool bulk, unsigned barrier = 0) : barrier_(barrier), bulk_(bulk) {}

  // One thread calls this, once. Others may load once they have synchronised with it.
  WARPMEM_DEVICE void create_barrier() const {
    if constexpr (has_bulk_copy) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;\nfence.proxy.async.shared::cta;" ::"r"(barrier_) : "memory");
    }
  }

  WARPMEM_DEVICE bool bulk() const { return has_bulk_copy && bulk_; }

  // Starts to copy a range to its buffer. It reads whole words, but nothing outside `readable`.
  template <cache_mark Mark>
  WARPMEM_DEVICE void load(thread_group group, char* buffer, const char* from, unsigned bytes,
                           byte_range readable) const {
    if (!bulk()) return load_range<Mark>(group, buffer, from, bytes, readable);
    if (group.rank >= 2) return;
    const word_range whole = load_edges(group, buffer, from, bytes, readable);
    if (group.rank == 0) load_words<Mark>(buffer, from, whole);
  }

  // The bulk part of `load`, for a caller that has copied the edges.
  template <cache_mark Mark>
  WARPMEM_DEVICE void load_words(char* buffer, const char* from, word_range whole) const {
    if constexpr (has_bulk_copy) {
      if (whole.first >= whole.last) return;
      const unsigned to = shared_address(buffer + whole.first), bytes = whole.last - whole.first;
      const size_t source = __cvta_generic_to_global(from + whole.first);
      asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(barrier_), "r"(bytes) : "memory");
      if constexpr (hinted<Mark>) {
        asm volatile(WARPMEM_BULK_LOAD ".L2::cache_hint [%0], [%1], %2, [%3], %4;" ::"r"(to), "l"(source), "r"(bytes),
                     "r"(barrier_), "l"(cache_policy<Mark>())
                     : "memory");
      } else {
        asm volatile(WARPMEM_BULK_LOAD " [%0], [%1], %2, [%3];" ::"r"(to), "l"(source), "r"(bytes), "r"(barrier_)
                     : "memory");
      }
    }
  }

  // Synchronises the team, and returns when all that it has loaded can be read.
  template <class Team>
  WARPMEM_DEVICE void wait_for_loads(const Team& team) {
    if (!bulk()) wait_for_words();
    team.sync();
    if constexpr (has_bulk_copy) {
      if (!bulk_) return;
      // The phase ends once this one arrival and all expected bytes have come.
      if (team.is_leader()) asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier_) : "memory");
      while (!phase_ended()) {
      }
      phase_ ^= 1;
    }
  }

  // Synchronises the team, and orders what it did to shared memory before later copies.
  template <class Team>
  WARPMEM_DEVICE void release(const Team& team) const {
    if constexpr (has_bulk_copy) asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    team.sync();
  }

  // The same for global memory too, for a caller that may have touched the ranges that it will store to.
  template <class Team>
  WARPMEM_DEVICE void release_all_memory(const Team& team) const {
    if constexpr (has_bulk_copy) asm volatile("fence.proxy.async;" ::: "memory");
    team.sync();
  }

  // Starts to copy a buffer to its range. The two have one offset from a 16-byte boundary.
  template <cache_mark Mark>
  WARPMEM_DEVICE void store(thread_group group, char* to, const char* buffer, unsigned bytes) const {
    if (!bulk()) return store_range<Mark>(group, to, buffer, bytes);
    if (group.rank == 0) store_words<Mark>(to, buffer, store_edges<Mark, true>(group, to, buffer, bytes));
  }

  // The bulk part of `store`, for a caller that has copied the edges.
  template <cache_mark Mark>
  WARPMEM_DEVICE void store_words(char* to, const char* buffer, word_range whole) const {
    if constexpr (has_bulk_copy) {
      if (whole.first >= whole.last) return;
      const unsigned from = shared_address(buffer + whole.first), bytes = whole.last - whole.first;
      const size_t target = __cvta_generic_to_global(to + whole.first);
      if constexpr (hinted<Mark>) {
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group.L2::cache_hint [%0], [%1], %2, %3;" ::"l"(target),
                     "r"(from), "r"(bytes), "l"(cache_policy<Mark>())
                     : "memory");
      } else {
        asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(target), "r"(from), "r"(bytes)
                     : "memory");
      }
    }
  }

  // Waits until the caller's stores have read their buffers, which may then be reused or given up.
  WARPMEM_DEVICE void wait_for_buffers() const {
    if constexpr (has_bulk_copy) {
      asm volatile("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group.read 0;" ::: "memory");
    }
  }

  // Waits until the caller can also read what it stored.
  WARPMEM_DEVICE void wait_for_stores() const {
    if constexpr (has_bulk_copy) asm volatile("cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;" ::: "memory");
  }

 private:
  WARPMEM_DEVICE bool phase_ended() const {
    unsigned ended;
    asm volatile("{\n.reg .pred p;\nmbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;\nselp.b32 %0, 1, 0, p;\n}"
                 : "=r"(ended)
                 : "r"(barrier_), "r"(phase_)
                 : "memory");
    return ended != 0;
  }

  unsigned barrier_;
  unsigned phase_ = 0;
  bool bulk_;
};

}  // namespace detail
WARPMEM_NAMESPACE_END

#undef WARPMEM_BULK_LOAD
