#include "sequences/columns.cuh"

#include <cub/device/device_scan.cuh>

namespace bench {
namespace {

// A row costs up to this much in results, which must fit a buffer.
constexpr size_t result_bytes = 8;

// Rows that would pass the limit are cut there.
struct bounded_sum {
  size_t limit;
  __device__ unsigned operator()(unsigned left, unsigned right) const { return min(size_t{left} + right, limit); }
};

span<const unsigned> offsets_from(size_t first, const support::shape& shape, size_t elements) {
  const size_t rows = shape.rows_for(elements, settings().bytes / result_bytes);
  const span<unsigned> offsets = generate(array<unsigned>(buffer::extra, rows + 1), [=] __device__(size_t i) {
    return static_cast<unsigned>(i == 0 ? first : shape.length(i - 1, rows));
  });
  const auto scan = [&](void* scratch, size_t& size) {
    check(cub::DeviceScan::InclusiveScan(scratch, size, offsets.data(), offsets.data(), bounded_sum{first + elements},
                                         static_cast<int>(offsets.size()), stream()));
  };
  size_t size = 0;
  scan(nullptr, size);
  scan(buffer_start(buffer::out), size);
  return offsets;
}

}  // namespace

span<const unsigned> drawn_offsets(const support::shape& shape, size_t elements) {
  return offsets_from(0, shape, elements);
}

column drawn_column(const support::shape& shape, size_t bytes, size_t first) {
  const span<const unsigned> offsets = offsets_from(first, shape, bytes);
  const size_t end = last_of(offsets);
  return {array<const byte>(buffer::in, end), offsets, end - first};
}

size_t last_of(span<const unsigned> offsets) {
  unsigned last = 0;
  check(cudaMemcpy(&last, offsets.last(1).data(), sizeof last, cudaMemcpyDeviceToHost));
  return last;
}

}  // namespace bench
