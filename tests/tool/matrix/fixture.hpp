// A kernel of a few lines of PTX, with shared memory, a tensor and its map.
#pragma once

#include "executor/kernel_fixture.hpp"

namespace warpmem::executor {

// After `start`, %r1 is the address of a tile of 2048 bytes, %r2 that of an mbarrier, and %rd1 that of `map`.
class matrix_fixture : public kernel_fixture {
 protected:
  matrix_fixture() {
    declarations = ".shared .align 1024 .b8 tile[2048]; .shared .b64 signal; .shared .align 128 .b8 other[1024];";
    // Ten rows of 20 words, 96 bytes apart, in boxes of three rows of eight.
    map.address = data.address + tensor_offset;
    map.last_dimension = 1;
    map.type = tensor_map::element::u32;
    map.strides = {96};
    map.last = {19, 9};
    map.box_last = {7, 2};
  }

  std::string start() {
    std::memcpy(data.host + map_offset, &map, sizeof map);
    return "mov.u32 %r1, tile; mov.u32 %r2, signal; add.u64 %rd1, data, " + std::to_string(map_offset) + ";";
  }
  static std::string load_box(const std::string& coordinates, const std::string& place = "%r1") {
    return "mbarrier.init.shared.b64 [%r2], 1;"
           "cp.async.bulk.tensor.2d.shared::cta.global.mbarrier::complete_tx::bytes [" +
           place + "], [%rd1, {" + coordinates + "}], [%r2];";
  }
  static std::string store_box(const std::string& coordinates) {
    return "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%rd1, {" + coordinates + "}], [%r1];";
  }

  static constexpr unsigned tensor_offset = 1024, map_offset = 3072;
  tensor_map map;
};

}  // namespace warpmem::executor
