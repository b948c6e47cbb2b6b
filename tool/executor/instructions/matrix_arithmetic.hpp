// D = A * B + C, to the bit as an H100 computes it. docs/tensor-cores.md has the rules of rounding.
#pragma once

#include "executor/machine/data_type.hpp"
#include "executor/observer.hpp"

namespace warpmem::executor {

struct product_form {
  enum class method : std::uint8_t {
    fused,    // a tensor core adds `depth` products and the accumulator at once
    widened,  // 8-bit floats become f16, are fused from zero, and then C is added
    scalar,   // ordinary f32 arithmetic stands in for an instruction of older GPUs
    chained,  // f64: a fused multiply-add for each product
    integer,
    count_and,  // single bits, which are taken eight at a time
    count_xor,
  };

  method how = method::fused;
  data_type a_type, b_type, c_type, d_type;
  matrix_layout a, b, c, d;
  unsigned depth = 0;
  unsigned fraction_bits = 25;  // that a term keeps below the largest exponent among them
  bool negates = false;         // the products
  bool saturates = false;
  int rounding = 0;  // of f64, as <cfenv> numbers it
};

// The limits on one warp's product.
inline constexpr unsigned max_product_rows = 32, max_product_depth = 64, max_a_elements = 1024;

// A null `c` stands for zeros, and `d` may be `c`.
void multiply_matrices(const product_form& form, const std::byte* a, const std::byte* b, const std::byte* c,
                       std::byte* d);

}  // namespace warpmem::executor
