// The parameters of plans, as _call.py packs them. A plan is a kernel in name only: the host interprets it.
#pragma once

#include <warpmem/device/options.cuh>
#include <warpmem/device/rows.cuh>

#define WARPMEM_PLAN extern "C" __global__ void

namespace warpmem::python {

template <class T>
struct array {
  T* data;
  size_t size;

  span<T> all() const { return {data, size}; }
};

// Ragged rows, or equal ones where `Offset` is void.
template <class T, class Offset>
struct any_rows {
  array<T> values;
  const Offset* offsets;
  size_t count, length, pitch;

  auto all() const {
    if constexpr (cuda::std::is_void_v<Offset>) {
      return pitched(values.data, length, count, pitch);
    } else {
      return ragged(values.all(), span<const Offset>(offsets, count + 1));
    }
  }
};

struct queue {
  cudaStream_t stream;
  array<std::byte> scratch;

  // Makes one of the library's calls, or asks for the scratch memory that it lacks.
  template <class Call, class... Arguments>
  void issue(const Call& call, Arguments... arguments) const {
    const size_t needed = call.scratch_bytes(arguments...);
    const bool lacks = needed > scratch.size;
    ask(request::report, lacks ? cudaSuccess : call(arguments..., options{stream, scratch.all()}), lacks ? needed : 0);
  }

  // Launches one of the package's own small kernels.
  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, Arguments... arguments) const {
    void* addresses[] = {&arguments...};
    static_assert((cuda::std::is_same_v<Parameters, Arguments> && ...));
    ask(request::report, cudaLaunchKernel(kernel, grid, block, addresses, 0, stream), 0);
  }
};

}  // namespace warpmem::python

// For the plans, which are global.
using warpmem::python::any_rows, warpmem::python::array, warpmem::python::queue;
