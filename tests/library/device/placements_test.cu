// Every placement of a table, through every whole-array call.
#include <warpmem/block/table.cuh>
#include <warpmem/device/table_owner.cuh>

#include "device/staged_calls.cuh"

namespace test {
using warpmem::placement;

constexpr unsigned table_rows = 16;

__host__ __device__ constexpr byte entry_of(placement where, unsigned row) {
  return static_cast<byte>(row * row * 7 + static_cast<unsigned>(where) * 31 + 1);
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

}  // namespace test
