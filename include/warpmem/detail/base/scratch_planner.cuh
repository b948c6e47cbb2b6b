// Lays arrays out in scratch memory, which may start anywhere.
#pragma once

#include <warpmem/detail/base/config.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

class scratch_planner {
 public:
  static constexpr size_t alignment = 256;

  // Returns the array's offset from the aligned start.
  size_t reserve(size_t bytes) { return cuda::std::exchange(used_, used_ + round_up(bytes, alignment)); }
  size_t bytes() const { return used_ == 0 ? 0 : used_ + alignment; }

  static size_t bytes_for(size_t array_bytes) {
    scratch_planner one;
    one.reserve(array_bytes);
    return one.bytes();
  }

 private:
  size_t used_ = 0;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
