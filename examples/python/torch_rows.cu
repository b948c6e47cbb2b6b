// The CUDA side of torch_rows.py. It takes plain pointers, which keeps PyTorch's headers out of nvcc.
#include <cstdint>

#include <warpmem/warpmem.cuh>

using warpmem::span;

cudaError_t gather_points(const float* points, size_t count, const int64_t* indices, size_t chosen, float* out,
                          cudaStream_t stream) {
  return warpmem::gather(warpmem::uniform(span(points, 3 * count), 3), span(indices, chosen), span(out, 3 * chosen),
                         stream);
}

// FNV-1a.
cudaError_t hash_rows(const uint8_t* values, size_t size, const int64_t* offsets, size_t rows, int64_t* out,
                      cudaStream_t stream) {
  return warpmem::fold(
      warpmem::ragged(span(values, size), span(offsets, rows + 1)), 2166136261u,
      [] __device__(uint32_t hash, uint8_t byte) { return (hash ^ byte) * 16777619u; },
      [] __device__(uint32_t hash, size_t) { return int64_t{hash}; }, span(out, rows), stream);
}
