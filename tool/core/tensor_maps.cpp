#include "core/tensor_maps.hpp"

#include <cstring>

namespace warpmem::core {
namespace {

using executor::tensor_map;

constexpr unsigned first_with_tensor_maps = 90;

// The driver rounds down here, though a copy rounds up.
bool fits_in_multiprocessor(const tensor_map& map) {
  std::uint64_t bytes = map.element_bytes();
  for (unsigned i = 0; i < map.rank(); ++i) bytes *= (map.box_last[i] + 1) / (map.skipped[i] + 1);
  return bytes <= state().gpu.shared_bytes_per_multiprocessor;
}

// The driver numbers the floats in another order than PTX.
tensor_map::element tensor_element(CUtensorMapDataType type) {
  if (type == CU_TENSOR_MAP_DATA_TYPE_FLOAT64) return tensor_map::element::f64;
  if (type == CU_TENSOR_MAP_DATA_TYPE_BFLOAT16) return tensor_map::element::bf16;
  if (type == CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ) return tensor_map::element::f32_ftz;
  return static_cast<tensor_map::element>(type);
}

}  // namespace

cudaError_t encode_tensor_map(CUtensorMap* made, CUtensorMapDataType type, cuuint32_t rank, void* address,
                              const cuuint64_t* sizes, const cuuint64_t* strides, const cuuint32_t* box,
                              const cuuint32_t* steps, CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                              CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  if (state().gpu.architecture < first_with_tensor_maps) return cudaErrorNotSupported;
  const auto is_past = [](unsigned value, unsigned last) { return value > last; };
  if (made == nullptr || sizes == nullptr || strides == nullptr || box == nullptr || steps == nullptr || rank == 0 ||
      rank > tensor_map::max_rank || is_past(type, CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ) ||
      is_past(interleave, CU_TENSOR_MAP_INTERLEAVE_32B) || is_past(swizzle, CU_TENSOR_MAP_SWIZZLE_128B) ||
      is_past(promotion, CU_TENSOR_MAP_L2_PROMOTION_L2_256B) ||
      is_past(fill, CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA)) {
    return cudaErrorInvalidValue;
  }
  tensor_map map;
  map.address = reinterpret_cast<std::uint64_t>(address);
  map.last_dimension = rank - 1;
  map.type = tensor_element(type);
  map.interleave = interleave;
  map.swizzle = swizzle;
  map.fills_with_nan = fill;
  for (unsigned i = 0; i < rank; ++i) {
    if (sizes[i] - 1 > UINT32_MAX) return cudaErrorInvalidValue;
    if (i > 0) map.strides[i - 1] = strides[i - 1];
    map.last[i] = sizes[i] - 1;
    map.box_last[i] = box[i] - 1;
    map.skipped[i] = steps[i] - 1;
  }
  if (map.problem() != nullptr || !fits_in_multiprocessor(map)) return cudaErrorInvalidValue;
  // Like the driver, this does not need the alignment that the type promises.
  std::memcpy(static_cast<void*>(made), &map, sizeof map);
  return cudaSuccess;
}

cudaError_t replace_tensor_address(CUtensorMap* map, void* address) {
  if (state().gpu.architecture < first_with_tensor_maps) return cudaErrorNotSupported;
  const auto number = reinterpret_cast<std::uint64_t>(address);
  if (map == nullptr || number == 0 || number % tensor_map::chunk_bytes != 0 ||
      number >> tensor_map::address_bits != 0) {
    return cudaErrorInvalidValue;
  }
  std::memcpy(reinterpret_cast<std::byte*>(map) + offsetof(tensor_map, address), &number, sizeof number);
  return cudaSuccess;
}

}  // namespace warpmem::core
