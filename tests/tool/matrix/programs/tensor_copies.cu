// Tensor copies of random shapes, and each reduction on each type that it has.
#include "tensor_case.cuh"

tensor_case random_case(uint32_t seed) {
  uint32_t state = scramble(seed);
  const auto below = [&](uint32_t limit) { return (state = scramble(state + 1)) % limit; };
  tensor_case c;
  c.what = seed % 3 == 2 ? action::store : action::load;
  c.type = static_cast<CUtensorMapDataType>(seed % 13);
  c.rank = 1 + seed % 5;
  c.swizzle = static_cast<CUtensorMapSwizzle>(seed % 4);
  c.numbers = static_cast<flavour>(ordinary + below(flavours - ordinary));
  c.shared_offset = below(8) * 128;
  c.global_offset = below(4) * 16;
  const format of = tensor_formats[c.type];
  if (of.exponent_bits != 0) c.fill = static_cast<CUtensorMapFloatOOBfill>(below(2));
  // Rows begin and end at multiples of 16 bytes. Only a load may start before the tensor.
  const uint32_t chunk = 128 / of.bits, before = c.what == action::load ? 1 : 0;
  const uint32_t span = 1 << c.swizzle, chunks = span == 1 ? 1 + below(7) : below(4) == 0 ? 1 + below(span) : span;
  c.box[0] = chunks * chunk;
  c.sizes[0] = 1 + below(12 * chunk);
  c.steps[0] = seed % 7 == 0 ? 2 : 1;
  c.start[0] = (static_cast<int>(below(c.sizes[0] / chunk + 1 + before)) - static_cast<int>(before)) * int(chunk);
  uint64_t stride = (c.sizes[0] / chunk + 1 + below(3)) * 16;
  for (uint32_t i = 1; i < c.rank; ++i) {
    c.strides[i - 1] = stride;
    c.sizes[i] = i == 1 ? 5 + below(8) : 2 + below(2);
    c.box[i] = 1 + below(i == 1 ? 12 : 2);
    c.steps[i] = below(4) == 0 ? 2 + below(2) : 1;
    c.start[i] = static_cast<int>(below(c.sizes[i] - 1 + before)) - static_cast<int>(before & below(2));
    stride = stride * c.sizes[i] + below(2) * 16;
  }
  return c;
}

void record_reduction(action what, const char* name, std::initializer_list<int> types) {
  for (const int type : types) {
    std::printf("%s of type %d", name, type);
    for (const flavour kind : {ordinary, tiny, extreme, sparse, special}) {
      tensor_case c;
      c.what = what, c.type = static_cast<CUtensorMapDataType>(type), c.numbers = kind;
      c.sizes[0] = 60, c.sizes[1] = 11, c.strides[0] = 512, c.box[0] = 64, c.box[1] = 9;
      std::printf(" %08x", run_case(c, name + std::to_string(type) + "-" + std::to_string(kind)));
    }
    std::printf("\n");
  }
}

// clang-format off
#define FLAT_REDUCTIONS(X) \
  X("add.f32", f32) X("add.f64", f64) X("add.noftz.f16", f16) X("add.noftz.bf16", bf16) X("min.bf16", bf16) \
  X("max.s64", f64) X("inc.u32", f32) X("xor.b64", f64)
// clang-format on
constexpr int flat_bytes = 2064;

// The same with no tensor.
__global__ void reduce_flat(int form, const uint4* values, uint4* totals) {
  __shared__ uint4 tile[flat_bytes / 16];
  for (int i = 0; i < flat_bytes / 16; ++i) tile[i] = values[i];
  asm volatile("fence.proxy.async;" ::: "memory");
#define RUN_FLAT(name, format)                                                                              \
  if (form-- == 0)                                                                                          \
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." name " [%0],[%1],%2;" ::"l"(totals), \
                 "r"(shared_address(tile)), "n"(flat_bytes)                                                 \
                 : "memory");
  FLAT_REDUCTIONS(RUN_FLAT)
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

void record_flat(int form, const std::string& name, format of) {
  std::printf("flat %s", name.c_str());
  for (const flavour kind : {ordinary, tiny, special}) {
    const buffer values(flat_bytes, of, kind, false, 12), totals(flat_bytes, of, kind, false, 13);
    const std::string stem = "flat." + name + "-" + std::to_string(kind);
    totals.save_input(stem + ".a"), values.save_input(stem + ".b");
    reduce_flat<<<1, 1>>>(form, values, totals);
    std::printf(" %08x", totals.save(stem + ".out"));
  }
  std::printf("\n");
}

int main() {
  int form = 0;
#define RECORD_FLAT(name, format) record_flat(form++, name, format);
  FLAT_REDUCTIONS(RECORD_FLAT)
  for (int seed = 0; seed < trials(130); ++seed) {
    std::printf("case %d %08x\n", seed, run_case(random_case(seed), "case" + std::to_string(seed)));
  }
  for (const int type : {7, 8, 9, 10}) {
    std::printf("made on the device, of type %d", type);
    for (const action what : {action::load, action::store}) {
      tensor_case c;
      c.what = what, c.type = static_cast<CUtensorMapDataType>(type), c.rank = 3, c.is_made_on_device = true;
      c.sizes[0] = 16, c.box[0] = 512 / tensor_formats[type].bits, c.steps[1] = 2;
      c.swizzle = CU_TENSOR_MAP_SWIZZLE_64B, c.fill = CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA;
      std::printf(" %08x", run_case(c, "made" + std::to_string(type) + "-" + std::to_string(int(what))));
    }
    std::printf("\n");
  }
  record_reduction(action::add, "add", {2, 3, 4, 6, 7, 8, 9, 10, 11, 12});
  record_reduction(action::min, "min", {2, 3, 4, 5, 6, 9});
  record_reduction(action::max, "max", {2, 3, 4, 5, 6, 9});
  record_reduction(action::inc, "inc", {2});
  record_reduction(action::dec, "dec", {2});
  record_reduction(action::bit_and, "and", {2, 3, 4});
  record_reduction(action::bit_or, "or", {2, 4});
  record_reduction(action::bit_xor, "xor", {2, 4});
}
