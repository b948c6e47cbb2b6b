// Device arrays for results whose size only the GPU knows.
#pragma once

#include <cstdint>
#include <warpmem/device/rows.cuh>

#include "support/gpu.cuh"

namespace support {

// Calls take their scratch memory from a pool, which otherwise gives it back at each synchronisation.
inline void keep_freed_memory() {
  cudaMemPool_t pool = nullptr;
  std::uint64_t all = UINT64_MAX;
  check(cudaDeviceGetDefaultMemPool(&pool, 0));
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &all));
}

// A device array that grows to whatever is asked of it, and then forgets its values.
template <class T>
class growing_array {
 public:
  warpmem::span<T> first(size_t count) {
    if (!array_ || array_->size() < count) {
      array_.reset();
      array_ = std::make_unique<device_array<T>>(count + count / 4);
    }
    return array_->span().first(count);
  }

  warpmem::span<T> all() { return first(array_ ? array_->size() : 0); }

 private:
  std::unique_ptr<device_array<T>> array_;
};

template <class T>
std::vector<std::remove_const_t<T>> to_host(warpmem::span<T> values) {
  std::vector<std::remove_const_t<T>> copy(values.size());
  if (!copy.empty()) check(cudaMemcpy(copy.data(), values.data(), values.size_bytes(), cudaMemcpyDeviceToHost));
  return copy;
}

// Returns `found`, if it is what the CPU made.
template <class T>
std::vector<T> checked(const char* job, warpmem::span<T> found, const std::vector<T>& expected) {
  if (to_host(found) != expected) throw std::runtime_error(std::string(job) + " differs from the CPU");
  return expected;
}

// A `put` for a step that runs on the CPU.
struct appender {
  std::vector<unsigned char>* bytes;

  __host__ __device__ void operator()([[maybe_unused]] int byte) const {
#ifndef __CUDA_ARCH__
    bytes->push_back(static_cast<unsigned char>(byte));
#endif
  }
};

// Output rows whose offsets `measure(offsets)` gives.
class measured_rows {
 public:
  template <class Measure>
  auto make(size_t rows, Measure measure) {
    const warpmem::span<size_t> offsets = offsets_.first(rows + 1);
    check(measure(offsets));
    values = values_.first(to_host(offsets.last(1))[0]);
    return warpmem::ragged(values, offsets);
  }

  warpmem::span<unsigned char> values;

 private:
  growing_array<size_t> offsets_;
  growing_array<unsigned char> values_;
};

// Calls `select(out, count)`, which is a split or a filter, again if the array was too small, and returns the results.
// There are `extra` more of those than it counts.
template <class T>
class selection {
 public:
  template <class Select>
  warpmem::span<T> run(size_t extra, Select select) {
    for (;;) {
      const warpmem::span<T> room = results_.all();
      check(select(room, count_.span()));
      const size_t found = count_.to_host()[0] + extra;
      if (found <= room.size()) return room.first(found);
      results_.first(found);
    }
  }

 private:
  growing_array<T> results_;
  device_array<size_t> count_{1};
};

}  // namespace support
