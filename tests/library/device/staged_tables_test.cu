// Ops and steps that stage tables: every placement through every call, and tables that leave little or no room.
#include <warpmem/block/table.cuh>
#include <warpmem/device/table_owner.cuh>
#include <warpmem/device/transform.cuh>

#include "device/columns.cuh"

namespace test {
using warpmem::placement;
using staged_tables = on_device;

constexpr unsigned table_rows = 16;

__host__ __device__ constexpr byte entry_of(placement where, unsigned row) {
  return static_cast<byte>(row * row * 7 + static_cast<unsigned>(where) * 31 + 1);
}

// The same look-up as an op, a fold's step and a transduce's. A state is the last output.
template <class Lookup>
struct three_calls {
  Lookup lookup;

  __host__ __device__ byte operator()(byte value) const { return lookup(value); }
  __host__ __device__ unsigned operator()(const unsigned& state, byte value) const { return lookup(state + value); }
  __host__ __device__ byte operator()(byte& state, byte value) const { return state = lookup(state + value); }
};

// Runs `op`, which stages what `expected` computes, through transform, and through fold and transduce on `Kinds` of
// rows.
enum kinds { equal_rows = 1, ragged_rows = 2, interleaved_rows = 4 };

template <int Kinds, class Op, class Lookup>
void check_calls(const Op& op, three_calls<Lookup> expected, size_t length) {
  constexpr size_t count = 35;
  array<byte> in(length * count, 3), mapped(in.size(), 5, 9), out(in.size(), 1, 9);
  array<unsigned> results(count);
  ASSERT_CUDA(warpmem::transform(in.in(), mapped.all(), op));
  std::vector<unsigned> offsets{0};
  for (size_t r = 0; r < count; ++r) {
    byte state = 1;
    for (size_t i = r * length; i < (r + 1) * length; ++i) {
      mapped.set(i, expected(in.get(i)));
      out.set(i, expected(state, in.get(i)));
    }
    results.set(r, state);
    offsets.push_back((r + 1) * length);
  }
  EXPECT_TRUE(mapped.matches());

  const auto check_fold = [&](auto rows, const char* kind) {
    ASSERT_CUDA(cudaMemset(results.data(), 0, count * sizeof(unsigned)));
    ASSERT_CUDA(fold(rows, 1u, op, results.all()));
    EXPECT_TRUE(results.matches()) << kind << " rows of " << length;
  };
  const auto equal = warpmem::uniform(in.in(), length);
  if constexpr ((Kinds & equal_rows) != 0) {
    check_fold(equal, "equal");
    ASSERT_CUDA(transduce(equal, byte{1}, op, out.all()));
    EXPECT_TRUE(out.matches()) << length;
  }
  if constexpr ((Kinds & ragged_rows) != 0) check_fold(ragged(in.in(), array<unsigned>(offsets).in()), "ragged");
  if constexpr ((Kinds & interleaved_rows) != 0) {
    const array<byte> woven(warpmem::interleaved_size<byte>(length, count));
    const auto rows = warpmem::interleaved(woven.all(), length, count);
    ASSERT_CUDA(warpmem::interleave(equal, rows));
    check_fold(rows, "interleaved");
  }
}

// One table in each placement. Handles of constant tables lie inside the op, so what `stage` makes points into it.
template <placement... Where>
struct every_placement {
  template <placement Place>
  using table = warpmem::table<byte, table_rows, 1, Place>;
  template <placement Place>
  struct storage_for {
    typename table<Place>::storage own;
  };
  template <placement Place>
  struct table_for {
    table<Place> own;
  };
  template <placement Place>
  struct handle_for {
    typename table<Place>::handle own;
  };
  template <placement Place>
  struct owner_for {
    owner_for() {
      byte entries[table_rows];
      for (unsigned row = 0; row < table_rows; ++row) entries[row] = entry_of(Place, row);
      EXPECT_EQ(cudaSuccess, own.assign(entries));
    }
    warpmem::table_owner<table<Place>> own;
  };

  struct storage : storage_for<Where>... {};
  struct handles : handle_for<Where>... {};
  struct owners : owner_for<Where>... {
    handles all() const { return {{owner_for<Where>::own.handle()}...}; }
  };

  struct tables : table_for<Where>... {
    __device__ byte operator()(unsigned key) const {
      return static_cast<byte>((table_for<Where>::own((key + static_cast<unsigned>(Where)) % table_rows) + ...) ^ key);
    }
  };

  struct expected {
    __host__ __device__ byte operator()(unsigned key) const {
      return static_cast<byte>((entry_of(Where, (key + static_cast<unsigned>(Where)) % table_rows) + ...) ^ key);
    }
  };

  static __device__ tables stage_all(const cooperative_groups::thread_block& block, storage& shared,
                                     const handles& from) {
    return {{table<Where>::stage(block, static_cast<storage_for<Where>&>(shared).own,
                                 static_cast<const handle_for<Where>&>(from).own)}...};
  }
};

// placement::shuffle needs all lanes of a warp, which no whole-array call promises.
using placed = every_placement<placement::constant, placement::global, placement::texture, placement::shared,
                               placement::transposed, placement::replicated, placement::permute>;

struct returns_tables {
  using storage = placed::storage;
  placed::handles handles;

  __device__ three_calls<placed::tables> stage(const cooperative_groups::thread_block& block, storage& shared) const {
    return {placed::stage_all(block, shared, handles)};
  }
};

struct keeps_tables : three_calls<placed::tables> {
  using storage = placed::storage;
  placed::handles handles;

  __device__ void stage(const cooperative_groups::thread_block& block, storage& shared) {
    lookup = placed::stage_all(block, shared, handles);
  }
};

TEST_F(staged_tables, every_placement_works_in_every_call) {
  const placed::owners owners;
  for (const size_t length : {37, 3001}) {
    check_calls<equal_rows | ragged_rows | interleaved_rows>(returns_tables{owners.all()},
                                                             three_calls<placed::expected>{}, length);
    check_calls<equal_rows | interleaved_rows>(keeps_tables{{}, owners.all()}, three_calls<placed::expected>{}, length);
  }
}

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
