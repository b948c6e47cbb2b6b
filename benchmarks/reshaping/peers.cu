#include "reshaping/peers.cuh"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_memcpy.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

namespace bench {
namespace {

// `call(memory, size)` is one of CUB's. Its memory is allocated outside the timing.
template <class Call>
std::function<void()> with_memory(Call call) {
  size_t size = 0;
  check(call(nullptr, size));
  return [call, memory = held_array<char>(size)] {
    size_t given = memory->size();
    check(call(memory->data(), given));
  };
}

struct taken_rows {
  const byte* values;
  const unsigned *offsets, *indices;
};

struct source_of_row : taken_rows {
  __host__ __device__ const byte* operator()(unsigned row) const { return values + offsets[indices[row]]; }
};

struct length_of_row : taken_rows {
  __host__ __device__ unsigned operator()(unsigned row) const {
    return offsets[indices[row] + 1] - offsets[indices[row]];
  }
};

struct target_of_row {
  byte* values;
  const unsigned* offsets;
  __host__ __device__ byte* operator()(unsigned row) const { return values + offsets[row]; }
};

struct length_of_target {
  const unsigned* offsets;
  __host__ __device__ unsigned operator()(unsigned row) const { return offsets[row + 1] - offsets[row]; }
};

template <class Function>
auto for_rows(Function function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0), function);
}

struct follows_newline {
  const byte* text;
  __device__ bool operator()(unsigned place) const { return text[place - 1] == '\n'; }
};

}  // namespace

std::function<void()> cub_offsets(span<unsigned> lengths) {
  return with_memory([=](void* memory, size_t& size) {
    return cub::DeviceScan::ExclusiveSum(memory, size, lengths.data(), lengths.data(), static_cast<int>(lengths.size()),
                                         stream());
  });
}

std::function<void()> cub_take(const column& rows, span<const unsigned> indices, span<byte> out,
                               span<unsigned> offsets) {
  const taken_rows taken{rows.values.data(), rows.offsets.data(), indices.data()};
  const auto count = static_cast<int>(indices.size());
  const auto scan = with_memory([=](void* memory, size_t& size) {
    return cub::DeviceScan::InclusiveSum(memory, size, for_rows(length_of_row{taken}), offsets.data() + 1, count,
                                         stream());
  });
  const auto copy = with_memory([=](void* memory, size_t& size) {
    return cub::DeviceMemcpy::Batched(memory, size, for_rows(source_of_row{taken}),
                                      for_rows(target_of_row{out.data(), offsets.data()}),
                                      for_rows(length_of_target{offsets.data()}), count, stream());
  });
  return [=] {
    check(cudaMemsetAsync(offsets.data(), 0, sizeof(unsigned), stream()));
    scan();
    copy();
  };
}

std::function<void()> cub_line_ends(span<const byte> text, span<unsigned> ends, span<size_t> count) {
  return with_memory([=](void* memory, size_t& size) {
    return cub::DeviceSelect::If(memory, size, thrust::counting_iterator<unsigned>(1), ends.data(), count.data(),
                                 static_cast<long long>(text.size()), follows_newline{text.data()}, stream());
  });
}

template <int Size>
std::function<void()> cub_filter(span<const keyed_record<Size>> in, span<keyed_record<Size>> out, span<size_t> count) {
  return with_memory([=](void* memory, size_t& size) {
    return cub::DeviceSelect::If(memory, size, in.data(), out.data(), count.data(), static_cast<long long>(in.size()),
                                 has_odd_key{}, stream());
  });
}

#define INSTANTIATE(size) \
  template std::function<void()> cub_filter(span<const keyed_record<(size)>>, span<keyed_record<(size)>>, span<size_t>);
BENCH_FILTERED_SIZES(INSTANTIATE)

}  // namespace bench
