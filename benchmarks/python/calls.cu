// The C++ side of calls.py: the same jobs as a C++ program would write them, on memory that it has already.
#include <cstdint>
#include <warpmem/warpmem.cuh>

using warpmem::span;

// The arrays of a job, each as its address and its number of elements.
struct arrays {
  struct {
    void* data;
    size_t size;
  } all[6];

  template <class T>
  span<T> get(int index) const {
    return {static_cast<T*>(all[index].data), all[index].size};
  }
  template <class T>
  auto rows(int first) const {
    return warpmem::ragged(get<T>(first), get<int64_t>(first + 1));
  }
  warpmem::options scratch() const { return {nullptr, get<std::byte>(5)}; }
};

namespace {

struct hash {
  __device__ uint32_t operator()(uint32_t state, uint8_t value) const { return (state ^ value) * 16777619U; }
};
struct running_sum {
  __device__ float operator()(float& state, float value) const { return state += value; }
};
struct add {
  __device__ float operator()(float left, float right) const { return left + right; }
};
struct escape {
  template <class Put>
  __device__ void operator()(uint8_t& /*state*/, uint8_t value, Put put) const {
    if (value == '"') put('\\');
    put(value);
  }
};
struct is_newline {
  uint8_t separator = '\n';
  __device__ bool operator()(uint8_t value) const { return value == separator; }
};
struct advance {
  float dt = 0.5F;
  __device__ float3 operator()(float3 value) const { return {value.x + dt, value.y, value.z}; }
};
struct is_above {
  __device__ bool operator()(float3 value) const { return value.y > 0; }
};

// A caller cannot use these results until it has their size.
template <class T>
cudaError_t then_read(cudaError_t status, span<T> counts) {
  T last{};
  return status != cudaSuccess ? status : cudaMemcpy(&last, &counts.back(), sizeof last, cudaMemcpyDeviceToHost);
}

}  // namespace

extern "C" {

cudaError_t run_fold(const arrays& a) {
  return warpmem::fold(a.rows<uint8_t>(0), 2166136261U, hash{}, a.get<uint32_t>(2));
}

cudaError_t run_sums(const arrays& a) {
  return warpmem::fold(a.rows<float>(0), 0.0F, warpmem::combining(add{}, 0.0F, add{}), a.get<float>(2), a.scratch());
}

cudaError_t run_transduce(const arrays& a) {
  return warpmem::transduce(a.rows<float>(0), 0.0F, running_sum{}, a.get<float>(2));
}

cudaError_t run_transform(const arrays& a) { return warpmem::transform(a.get<float3>(0), a.get<float3>(1), advance{}); }

cudaError_t run_gather(const arrays& a) {
  return warpmem::gather(a.get<float3>(0), a.get<int64_t>(1), a.get<float3>(2));
}

cudaError_t run_gather_rows(const arrays& a) {
  constexpr size_t width = 64;
  return warpmem::gather(warpmem::uniform(a.get<float>(0), width), a.get<int64_t>(1), a.get<float>(2));
}

cudaError_t run_scatter(const arrays& a) {
  return warpmem::scatter(a.get<float3>(0), a.get<int64_t>(1), a.get<float3>(2), a.scratch());
}

cudaError_t run_split(const arrays& a) {
  const span<size_t> count = a.get<size_t>(2);
  return then_read(warpmem::split(a.get<uint8_t>(0), is_newline{}, a.get<int64_t>(1), count, a.scratch()), count);
}

cudaError_t run_filter(const arrays& a) {
  const span<size_t> count = a.get<size_t>(2);
  return then_read(warpmem::filter(a.get<float3>(0), is_above{}, a.get<float3>(1), count, a.scratch()), count);
}

cudaError_t run_expand(const arrays& a) {
  const span<int64_t> offsets = a.get<int64_t>(3);
  WARPMEM_TRY(then_read(warpmem::measure(a.rows<uint8_t>(0), uint8_t{}, escape{}, offsets, a.scratch()), offsets));
  return warpmem::expand(a.rows<uint8_t>(0), uint8_t{}, escape{}, a.rows<uint8_t>(2), a.scratch());
}

cudaError_t run_take(const arrays& a) {
  const auto picked = warpmem::pick(a.rows<uint8_t>(0), a.get<int64_t>(4));
  WARPMEM_TRY(then_read(warpmem::measure(picked, a.get<int64_t>(3), a.scratch()), a.get<int64_t>(3)));
  return warpmem::copy(picked, a.rows<uint8_t>(2));
}
}
