// How the elements of a matrix are spread over a warp's registers.
//
// Every fragment is made of tiles of eight lines. Four adjacent lanes hold a line, each a few adjacent elements of it.
// A line is a row of A or of an accumulator, or a column of B.
#pragma once

#include "executor/lowering/builder.hpp"

namespace warpmem::executor {

inline constexpr unsigned tile_lines = 8, lanes_in_line = 4;

struct product_shape {
  unsigned m = 0, n = 0, k = 0;
};

enum class matrix_role : std::uint8_t { a, b, accumulator };

struct fragment {
  struct tile {
    unsigned line = 0, position = 0;  // of its first element
  };

  unsigned rows = 0, columns = 0, bits = 0;
  unsigned per_lane = 0;  // elements of one tile
  bool has_lines_as_columns = false;
  std::vector<tile> tiles;  // in the order of the registers

  [[nodiscard]] unsigned register_count() const { return tiles.size() * per_lane * bits / std::max(bits, 32U); }
  [[nodiscard]] matrix_layout layout(matrix_role role) const;
};

// That of mma, and of one warp's part of wgmma.
fragment mma_fragment(product_shape shape, matrix_role role, unsigned bits);
fragment wmma_fragment(product_shape shape, matrix_role role, unsigned bits);
// wmma gives A and B eight registers of f16 in every shape, and repeats the fragment to fill them.
unsigned wmma_register_count(const fragment& of, matrix_role role, data_type type);

// All its offsets are 0.
matrix_layout blank_layout(matrix_role role, unsigned rows, unsigned columns, unsigned bits);

// These refuse an instruction that has none.
product_shape shape_of(const builder& b);
std::vector<data_type> matrix_types(const builder& b);

// The registers of a vector operand, which are worked on as one array of bytes: each register's 32 lanes in turn.
class register_list {
 public:
  enum class use : std::uint8_t { read, write };

  register_list() = default;
  // Refuses unless the operand has `count` registers.
  register_list(builder& b, std::size_t position, use how, data_type element, unsigned count);

  void read(const warp& w, std::byte* into) const;
  // Registers beyond `size` bytes get those bytes again.
  void write(warp& w, const std::byte* from, std::size_t size) const;
  [[nodiscard]] std::size_t size() const { return slots_.size(); }

 private:
  std::vector<slot> slots_;
  bool is_wide_ = false;
};

// Only the accumulators of wgmma have more.
inline constexpr std::size_t max_fragment_registers = 8;
struct alignas(cache_line) fragment_bytes
    : std::array<std::byte, max_fragment_registers * warp_size * sizeof(std::uint64_t)> {};

}  // namespace warpmem::executor
