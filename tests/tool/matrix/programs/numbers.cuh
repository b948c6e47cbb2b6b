// Inputs for the recorded programs, and what they do with their results.
//
// MATRIX_TRIALS=N runs more inputs than the record holds. MATRIX_DUMP=FOLDER also writes the inputs and results there.
#pragma once
#include <algorithm>
#include <string>

#include "../../recorded/common.cuh"

struct format {
  int bits, exponent_bits;  // an integer has no exponent
};
constexpr format f16{16, 5}, bf16{16, 8}, f32{32, 8}, f64{64, 11}, e4m3{8, 4}, e5m2{8, 5}, s32{32, 0}, packed{8, 0};

// Each finds other mistakes: of layout, rounding, alignment, underflow, overflow, the sign of zero, and which NaN wins.
enum flavour { whole, ordinary, wide, tiny, extreme, sparse, special, flavours };

inline uint64_t random_integer(format of, flavour kind, uint64_t bits) {
  if (of.bits < 32 || kind < wide) return bits;
  return 0x80000000U + static_cast<int16_t>(bits) / (kind == wide ? 1 : 128);  // a sum may overflow either way
}

// `is_factor`: it will be multiplied by another of its kind, so that it needs half the range of an addend.
inline uint64_t random_number(format of, flavour kind, bool is_factor, uint32_t seed) {
  const uint64_t bits = uint64_t{scramble(seed)} << 32 | scramble(~seed);
  if (of.exponent_bits == 0) return random_integer(of, kind, bits);
  const int fraction_bits = of.bits - 1 - of.exponent_bits, top = (1 << of.exponent_bits) - 1, bias = top / 2;
  const uint32_t choice = scramble(seed + 0x9e3779b9U), rare = choice >> 16;
  uint64_t fraction = bits & ((uint64_t{1} << fraction_bits) - 1);
  const auto between = [&](int low, int high) { return std::clamp(low + int(choice % (high - low + 1)), 0, top - 1); };
  int exponent = between(bias - 3, bias + 1);
  if (kind == whole) exponent = between(bias, bias + 1), fraction &= uint64_t{1} << (fraction_bits - 1);
  if (kind == wide) exponent = between(bias - 12, bias + 5);
  if (kind == tiny) exponent = is_factor && of.exponent_bits >= 8 ? between(bias / 2 - 12, bias / 2) : between(-2, 4);
  if (kind == extreme) exponent = is_factor ? between(bias + bias / 2 - 6, bias + bias / 2) : between(top - 4, top);
  if (kind == sparse) exponent = between(-top / 8, top);
  if (kind == extreme ? rare % 64 == 0 : kind == special && rare % (is_factor ? 16 : 2) == 0) {
    exponent = top, fraction = rare & 64 ? 0 : fraction >> (rare >> 7 & 15);
  }
  if (kind == sparse ? rare % 4 != 0 : kind >= wide && rare % 8 == 1) exponent = 0, fraction = 0;
  return (bits >> 63) << (of.bits - 1) | uint64_t(exponent) << fraction_bits | fraction;
}

inline void dump(const std::string& name, const void* data, size_t size) {
  const char* folder = std::getenv("MATRIX_DUMP");
  if (folder == nullptr) return;
  std::FILE* file = std::fopen((folder + ("/" + name)).c_str(), "wb");
  if (file == nullptr || std::fwrite(data, 1, size, file) != size || std::fclose(file) != 0) std::exit(1);
}

inline int trials(int recorded) {
  const char* asked = std::getenv("MATRIX_TRIALS");
  return asked != nullptr ? std::stoi(asked) : recorded;
}

// Device memory that lasts for one case.
struct buffer {
  explicit buffer(size_t size) : size(size) {
    check(cudaMalloc(&data, size));
    check(cudaMemset(data, 0, size));
  }
  buffer(size_t size, format of, flavour kind, bool is_factor, uint32_t seed) : buffer(size) {
    std::vector<uint8_t> host(size);
    const size_t width = of.bits / 8;
    for (size_t i = 0; i < size / width; ++i) {
      const uint64_t number = random_number(of, kind, is_factor, scramble(seed * flavours + kind) + i);
      std::copy_n(reinterpret_cast<const uint8_t*>(&number), width, &host[i * width]);
    }
    check(cudaMemcpy(data, host.data(), size, cudaMemcpyHostToDevice));
  }
  buffer(const buffer&) = delete;
  ~buffer() { cudaFree(data); }

  template <class T>
  operator T*() const {
    return reinterpret_cast<T*>(data);
  }
  // Returns the digest.
  uint32_t save(const std::string& name) const {
    const std::vector<uint8_t> host = to_host(data, size);
    dump(name, host.data(), size);
    return digest(host.data(), size);
  }
  void save_input(const std::string& name) const {
    if (std::getenv("MATRIX_DUMP") != nullptr) save(name);
  }

  uint8_t* data = nullptr;
  size_t size;
};
