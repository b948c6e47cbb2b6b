// What cuTensorMapEncodeTiled and cuTensorMapReplaceAddress accept and refuse.
#include "tensor_case.cuh"

// Prints the status for each value of one field of a good case, after another change if one is given.
#define VARY(change, field, ...)                                        \
  {                                                                     \
    std::printf("%s %s:", #change, #field);                             \
    for (const long long value : std::vector<long long>{__VA_ARGS__}) { \
      tensor_case c;                                                    \
      change;                                                           \
      c.field = static_cast<std::decay_t<decltype(c.field)>>(value);    \
      std::printf(" %lld=%d", value, encode(maps, c, tensor));          \
    }                                                                   \
    std::printf("\n");                                                  \
  }
#define INTERLEAVED(bytes, pattern) \
  (c.rank = 3, c.interleave = CU_TENSOR_MAP_INTERLEAVE_##bytes, c.swizzle = CU_TENSOR_MAP_SWIZZLE_##pattern)

int main() {
  const buffer tensor(1 << 16);
  alignas(128) CUtensorMap maps[2];
  constexpr long long big = 1LL << 32, far = 1LL << 40;
  VARY(, type, -1, 0, 1, 5, 12, 13, 14, 15, 16)
  VARY(, rank, 0, 1, 2, 5, 6)
  VARY(, global_offset, 0, 1, 8, 16, 1 << 20)
  VARY(, sizes[0], 0, 1, 7, 81, big, big + 1)
  VARY(, sizes[1], 0, 1, big, big + 1)
  VARY(, sizes[2], 0)
  VARY(, strides[0], 0, 8, 16, 152, far - 16, far, -16)
  VARY(c.rank = 3, strides[1], 0, 16, 24, far - 16, far)
  VARY(c.rank = 1, strides[0], 3)
  VARY(, box[0], 0, 1, 4, 8, 12, 80, 256, 264)
  VARY(, box[1], 0, 1, 12, 256, 257)
  VARY((c.rank = 3, c.box[0] = 256, c.box[1] = 2), box[2], 128, 227, 228, 229, 256)
  VARY((c.rank = 3, c.box[0] = 256, c.box[1] = 4, c.steps[1] = 2), box[2], 114, 115, 228, 229)
  VARY((c.rank = 3, c.box[0] = 256, c.box[1] = 5, c.steps[1] = 2), box[2], 152, 153, 228, 229)
  VARY((c.rank = 3, c.box[0] = 256, c.box[1] = 2, c.steps[0] = 2), box[2], 228, 229)
  VARY((c.rank = 5, c.box[0] = c.box[1] = c.box[2] = 256), box[3], 1, 64, 128, 256)
  VARY(, steps[0], 0, 2, 3, 8, 9)
  VARY(, steps[1], 0, 2, 8, 9)
  VARY(, swizzle, -1, 1, 2, 3, 4, 5, 6, 7)
  VARY(c.swizzle = CU_TENSOR_MAP_SWIZZLE_32B, box[0], 8, 16, 24)
  VARY(c.swizzle = CU_TENSOR_MAP_SWIZZLE_64B, box[0], 8, 24, 32, 40)
  VARY(c.swizzle = CU_TENSOR_MAP_SWIZZLE_128B, box[0], 8, 64, 72)
  VARY((c.swizzle = CU_TENSOR_MAP_SWIZZLE_32B, c.steps[0] = 2), box[0], 16, 32)
  VARY(, promotion, -1, 1, 3, 4)
  VARY(c.type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16, fill, -1, 1, 2)
  VARY(c.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA, type, 0, 3, 5, 6, 7, 8, 9, 10, 11, 12)
  VARY(, interleave, 1, 2)
  VARY(c.rank = 3, interleave, -1, 1, 2, 3)
  VARY(INTERLEAVED(16B, NONE), box[0], 1, 8, 12, 256)
  VARY(INTERLEAVED(16B, 32B), box[0], 8, 64)
  VARY(INTERLEAVED(32B, 32B), swizzle, 0, 1, 2, 3)
  VARY(INTERLEAVED(32B, 32B), global_offset, 16, 32)
  VARY(INTERLEAVED(32B, 32B), strides[0], 176, 192)

  const tensor_case c;
  const auto shifted = [&](int bytes) { return reinterpret_cast<CUtensorMap*>(reinterpret_cast<char*>(maps) + bytes); };
  for (const int bytes : {8, 32, 64}) std::printf("map at %d: %d\n", bytes, encode(shifted(bytes), c, tensor));
  std::printf("no map: %d\n", encode(nullptr, c, tensor));
  for (const uint64_t address : {0ULL, 1ULL << 48, 1ULL << 56, 1ULL << 57, 1ULL << 63}) {
    auto* pointer = reinterpret_cast<uint8_t*>(address);
    const CUresult encoded = encode(maps, c, pointer - c.global_offset);
    encode(maps, c, tensor);
    std::printf("address %llx: %d %d\n", static_cast<unsigned long long>(address), encoded,
                cuTensorMapReplaceAddress(maps, pointer));
  }
  for (const int bytes : {8, 16}) {
    std::printf("replace with %d: %d\n", bytes, cuTensorMapReplaceAddress(maps, tensor.data + bytes));
  }
  encode(shifted(8), c, tensor);
  std::printf("replace in a map at 8: %d\n", cuTensorMapReplaceAddress(shifted(8), tensor.data));
  std::printf("rank 1 with no strides: %d\n",
              cuTensorMapEncodeTiled(maps, c.type, 1, tensor.data, c.sizes, nullptr, c.box, c.steps, c.interleave,
                                     c.swizzle, c.promotion, c.fill));
}
