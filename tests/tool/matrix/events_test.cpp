// What an observer hears of the matrix instructions and of tensor copies.
#include "matrix/fixture.hpp"

namespace warpmem::executor {
namespace {

using ptx::state_space;
using testing::ElementsAre;

class matrix_events : public matrix_fixture, observer {
 protected:
  // The kind, the space, the width, the lanes, and the last lane's offset in `data` or in shared memory.
  using heard = std::tuple<access_kind, state_space, std::uint32_t, lane_mask, std::uint64_t>;

  std::vector<heard> events_of(unsigned threads, const std::string& body) {
    heard_.clear();
    run(start() + body, {}, {threads}, {this});
    return heard_;
  }

 private:
  launch_plan begin_launch(const launch_info&) override { return {}; }
  void end_launch(const launch_info&, const launch_outcome&) override {}
  void access(const memory_event& event) override {
    const std::uint64_t base = event.space == state_space::global ? data.address : 0;
    heard_.emplace_back(event.kind, event.space, event.width, event.active,
                        event.addresses[std::bit_width(event.active) - 1] - base);
  }

  std::vector<heard> heard_;
};

TEST_F(matrix_events, the_lanes_that_give_rows_are_the_active_ones) {
  EXPECT_THAT(events_of(32,
                        "mad.lo.u32 %r3, id, 48, %r1;"
                        "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r4}, [%r3+16];"
                        "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%r3], {id, id, id, id};"),
              ElementsAre(heard{access_kind::load, state_space::shared, 16, 0xff, 7 * 48 + 16},
                          heard{access_kind::store, state_space::shared, 16, 0xffffffff, 31 * 48}));
}

// nvdisasm shows one LDSM.16.MT88.2 for the first, and two LDG.E with two MOVM for the second.
TEST_F(matrix_events, wmma_loads_as_its_machine_code_does) {
  const std::string load = "wmma.load.b.sync.aligned.row.m32n8k16.";
  EXPECT_THAT(events_of(32, load + "shared.bf16 {%r4, %r5}, [%r1], 24;" + load + "bf16 {%r4, %r5}, [data], 24;"),
              ElementsAre(heard{access_kind::load, state_space::shared, 16, 0xffff, 15 * 48},
                          heard{access_kind::load, state_space::global, 4, 0xffffffff, 7 * 48 + 12},
                          heard{access_kind::load, state_space::global, 4, 0xffffffff, 15 * 48 + 12}));
}

TEST_F(matrix_events, a_box_is_a_copy_for_each_row_and_reads_only_its_tensor) {
  const auto read = [](unsigned row) {
    return heard{access_kind::bulk_read, state_space::global, 16, 1, tensor_offset + row * 96 + 64};
  };
  const auto write = [](unsigned row) { return heard{access_kind::bulk_write, state_space::shared, 32, 1, row * 32}; };
  EXPECT_THAT(events_of(1, load_box("16, 8")), ElementsAre(read(8), write(0), read(9), write(1), write(2)));
  map.swizzle = 1;
  const auto swizzled = [&](unsigned row) { return write(4 + row); };
  EXPECT_THAT(events_of(1, load_box("16, 8", "%r1+128")),
              ElementsAre(read(8), swizzled(0), read(9), swizzled(1), swizzled(2)));
}

}  // namespace
}  // namespace warpmem::executor
