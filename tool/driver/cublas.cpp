// Enough of cuBLAS to make and configure a handle. Each call that would use one stops the program by name. These stand
// in front of the real library, whose headers the build may not have.
#include <dlfcn.h>

#include "core/copies.hpp"
#include "core/handles.hpp"
#include "driver/api.hpp"

using namespace warpmem;

namespace {

enum blas_status : int { blas_success = 0, blas_not_initialised = 1, blas_invalid_value = 7, blas_mapping_error = 11 };

struct blas_settings {
  CUstream stream = nullptr;
  int pointer_mode = 0, atomics_mode = 0, math_mode = 0, multiprocessors = 0, emulation = 0;
};

// A handle is no address, so a call that is too new to be listed crashes on it, and cannot seem to work.
using blas_table = core::handle_table<void*, blas_settings>;

template <class Body>
blas_status with_handle(void* handle, const Body& body) {
  const cudaError_t status = core::enter([&] {
    blas_settings* found = core::global<blas_table>().find(handle);
    return found != nullptr ? body(*found) : cudaErrorInitializationError;
  });
  return status == cudaSuccess             ? blas_success
         : status == cudaErrorInvalidValue ? blas_invalid_value
                                           : blas_not_initialised;
}

// `columns` pieces of `rows` elements. The strides count elements. With no stream, it waits.
blas_status copy_columns(int rows, int columns, int size, const void* from, int from_stride, void* to, int to_stride,
                         std::optional<CUstream> in = {}) {
  if (rows < 0 || columns < 0 || size <= 0 || from_stride <= 0 || to_stride <= 0) return blas_invalid_value;
  const std::size_t bytes = size;
  const cudaMemcpy3DParms copy =
      core::flat_copy(to, to_stride * bytes, from, from_stride * bytes, rows * bytes, columns, cudaMemcpyDefault);
  const auto submit = [&] { return core::submit_copy(copy, in.value_or(nullptr)); };
  const cudaError_t status = core::enter([&] { return in ? submit() : core::copy_and_wait(nullptr, submit); });
  return status == cudaSuccess ? blas_success : blas_mapping_error;
}

}  // namespace

WARPMEM_EXPORT blas_status cublasCreate_v2(void** made) {
  const cudaError_t status = core::enter([&] {
    core::bind_primary_context();
    return core::give(made, core::global<blas_table>().add({}));
  });
  return status == cudaSuccess ? blas_success : blas_invalid_value;
}

WARPMEM_EXPORT blas_status cublasDestroy_v2(void* handle) {
  return with_handle(handle, [&](const blas_settings&) { return core::global<blas_table>().remove(handle); });
}

WARPMEM_EXPORT blas_status cublasLtCreate(void** made) { return cublasCreate_v2(made); }

WARPMEM_EXPORT blas_status cublasLtDestroy(void* handle) { return cublasDestroy_v2(handle); }

WARPMEM_EXPORT blas_status cublasSetWorkspace_v2(void* handle, void*, std::size_t) {
  return with_handle(handle, [](const blas_settings&) { return cudaSuccess; });
}

// From the real library, which can say that without a handle.
WARPMEM_EXPORT blas_status cublasGetVersion_v2(void*, int* version) {
  auto* real = reinterpret_cast<blas_status (*)(void*, int*)>(dlsym(RTLD_NEXT, "cublasGetVersion_v2"));
  return real != nullptr ? real(nullptr, version) : blas_not_initialised;
}

#define WARPMEM_BLAS_SETTING(name, member)                                                              \
  WARPMEM_EXPORT blas_status cublasSet##name(void* handle, decltype(blas_settings::member) value) {     \
    return with_handle(handle, [&](blas_settings& found) { return core::give(&found.member, value); }); \
  }                                                                                                     \
  WARPMEM_EXPORT blas_status cublasGet##name(void* handle, decltype(blas_settings::member)* value) {    \
    return with_handle(handle, [&](blas_settings& found) { return core::give(value, found.member); });  \
  }

WARPMEM_BLAS_SETTING(Stream_v2, stream)
WARPMEM_BLAS_SETTING(PointerMode_v2, pointer_mode)
WARPMEM_BLAS_SETTING(AtomicsMode, atomics_mode)
WARPMEM_BLAS_SETTING(MathMode, math_mode)
WARPMEM_BLAS_SETTING(SmCountTarget, multiprocessors)
WARPMEM_BLAS_SETTING(EmulationStrategy, emulation)

// These only copy.
#define WARPMEM_BLAS_COPIES(verb)                                                                                      \
  WARPMEM_EXPORT blas_status cublas##verb##Vector(int count, int size, const void* from, int from_step, void* to,      \
                                                  int to_step) {                                                       \
    return copy_columns(1, count, size, from, from_step, to, to_step);                                                 \
  }                                                                                                                    \
  WARPMEM_EXPORT blas_status cublas##verb##VectorAsync(int count, int size, const void* from, int from_step, void* to, \
                                                       int to_step, CUstream in) {                                     \
    return copy_columns(1, count, size, from, from_step, to, to_step, in);                                             \
  }                                                                                                                    \
  WARPMEM_EXPORT blas_status cublas##verb##Matrix(int rows, int columns, int size, const void* from, int from_stride,  \
                                                  void* to, int to_stride) {                                           \
    return copy_columns(rows, columns, size, from, from_stride, to, to_stride);                                        \
  }                                                                                                                    \
  WARPMEM_EXPORT blas_status cublas##verb##MatrixAsync(int rows, int columns, int size, const void* from,              \
                                                       int from_stride, void* to, int to_stride, CUstream in) {        \
    return copy_columns(rows, columns, size, from, from_stride, to, to_stride, in);                                    \
  }

WARPMEM_BLAS_COPIES(Set)
WARPMEM_BLAS_COPIES(Get)
