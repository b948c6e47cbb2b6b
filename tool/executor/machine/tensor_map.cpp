#include "executor/machine/tensor_map.hpp"

namespace warpmem::executor {

data_type tensor_map::element_type() const {
  constexpr data_type tf32{data_type::family::tf32, 32};
  constexpr data_type types[] = {
      u32.with_bits(8), u32.with_bits(16), u32, s32, u64, s64, f16, f32, f32, f64, bf16, tf32, tf32};
  return types[static_cast<int>(type)];
}

const char* tensor_map::problem() const {
  constexpr unsigned widest_swizzle = 3, widest_interleave = 2, least_interleaved_rank = 3;
  if (rank() > max_rank || type > element::tf32_ftz || interleave > widest_interleave || swizzle > widest_swizzle ||
      fills_with_nan > 1 || zeros != decltype(zeros){} || address >> address_bits != 0) {
    return "its bytes come from neither cuTensorMapEncodeTiled nor tensormap.replace";
  }
  const unsigned multiple = interleave == widest_interleave ? 2 * chunk_bytes : chunk_bytes;
  if (address % multiple != 0) return "the tensor's address is not a multiple of 16";
  for (unsigned i = 0; i < rank(); ++i) {
    if (i > 0 && strides[i - 1] % multiple != 0) return "a stride is not a multiple of 16 bytes";
    if (i > 0 && strides[i - 1] >> stride_bits != 0) return "a stride is negative, or 2^40 bytes or more";
    if (box_last[i] >= max_box) return "a side of its box is not from 1 to 256";
    if (skipped[i] >= max_step) return "a step between elements is not from 1 to 8";
  }
  if (fills_with_nan != 0 && !element_type().is_float()) return "it fills integers with NaN";
  const unsigned row_bytes = (box_last[0] + 1) * element_bytes();
  if (row_bytes % chunk_bytes != 0) return "a row of its box is not a multiple of 16 bytes";
  if (interleave != 0) return rank() < least_interleaved_rank ? "it is interleaved, with a rank below 3" : nullptr;
  return swizzle != 0 && row_bytes > chunk_bytes << swizzle ? "a row of its box is wider than its swizzle" : nullptr;
}

}  // namespace warpmem::executor
