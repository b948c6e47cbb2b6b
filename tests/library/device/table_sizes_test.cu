// Tables that leave a call little shared memory, or none.
#include "device/staged_calls.cuh"

namespace test {

// A table of `Bytes`, whose last 256 are used, so that any overlap with a tile shows.
template <size_t Bytes>
struct sized_table {
  struct storage {
    byte unused[Bytes - 256], used[256];
  };

  struct lookup {
    const byte* used;
    __device__ byte operator()(unsigned key) const { return used[key % 256]; }
  };

  struct expected {
    __host__ __device__ byte operator()(unsigned key) const { return static_cast<byte>(key % 256 * 2654435761u >> 24); }
  };

  __device__ three_calls<lookup> stage(const cooperative_groups::thread_block& block, storage& shared) const {
    for (unsigned i = block.thread_rank(); i < 256; i += block.size()) shared.used[i] = expected{}(i);
    return {{shared.used}};
  }
};

template <size_t Bytes, int Kinds>
void check_table_size() {
  for (const size_t length : {37, 3001}) {
    check_calls<Kinds>(sized_table<Bytes>{}, three_calls<typename sized_table<Bytes>::expected>{}, length);
  }
}

// plan_test.cu sweeps the sizes. These run at the edges: where a block first needs to ask for more shared memory, and
// where the table takes all that there is.
TEST_F(staged_tables, of_any_size_that_the_gpu_holds) {
  constexpr size_t all = (WARPMEM_TEST_ARCH == 90 ? 227 : (WARPMEM_TEST_ARCH == 80 ? 99 : 64)) * size_t{1024};
  check_table_size<12000, ragged_rows>();
  check_table_size<46720, 0>();
  check_table_size<all - 3000, 0>();
  check_table_size<all, equal_rows | interleaved_rows>();
}

}  // namespace test
