// ldmatrix, stmatrix, movmatrix, wmma.load and wmma.store. Each makes the accesses that an H100's machine code makes.
#include "executor/instructions/fragments.hpp"
#include "executor/instructions/instructions.hpp"
#include "executor/machine/gathering.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

using ptx::state_space;

constexpr unsigned matrix_row_bytes = 16;  // of ldmatrix

struct matrix_access {
  lane_mask lanes = 0;
  unsigned width = 0;
  unsigned unit = 0;  // this many bytes at a time lie together in the registers too
  // Where each lane's bytes start: in which line of memory, and how far along it.
  std::array<std::uint16_t, warp_size> line{}, offset{};
  std::vector<std::uint16_t> holders;  // as in memory_event
};

// The same for all instructions of one name.
struct move_form {
  unsigned bits = 0, bytes = 0;  // of an element, and of the whole
  bool needs_shared = false;
  std::vector<matrix_access> accesses;
};

struct matrix_move {
  const move_form* form = nullptr;
  register_list registers;
};

// Works out the accesses that bring a fragment from memory whose lines are its rows, or its columns.
class move_planner {
 public:
  move_planner(const fragment& of, matrix_role role, bool is_column_major)
      : of_(of),
        layout_(of.layout(role)),
        is_column_major_(is_column_major),
        is_turned_(is_column_major != of.has_lines_as_columns),
        form_{of.bits, of.rows * of.columns * of.bits / 8, false, {}} {}

  // Whether each tile is eight rows of 16 bytes in memory.
  [[nodiscard]] bool has_matrix_rows() const { return of_.bits == 16 || (of_.bits < 16 && !is_turned_); }

  // Eight lanes give the addresses of one tile's rows.
  move_form by_rows(unsigned tiles_at_once) {
    for (std::size_t first = 0; first < of_.tiles.size(); first += tiles_at_once) {
      const unsigned lanes = tile_lines * std::min<std::size_t>(tiles_at_once, of_.tiles.size() - first);
      add(lanes, matrix_row_bytes, [&](unsigned lane) {
        const fragment::tile corner = in_memory(of_.tiles[first + lane / tile_lines]);
        return fragment::tile{corner.line + lane % tile_lines, corner.position};
      });
    }
    return form_;
  }

  // Each lane moves its own elements. A tile of halves that lies the other way is moved as it lies, and then turned.
  move_form by_lanes() {
    const bool is_split = is_turned_ && of_.bits != 16;
    for (const fragment::tile& each : of_.tiles) {
      for (unsigned i = 0; i < (is_split ? of_.per_lane : 1); ++i) {
        add(warp_size, (is_split ? 1 : of_.per_lane) * of_.bits / 8, [&](unsigned lane) {
          const fragment::tile corner = is_split ? each : in_memory(each);
          const fragment::tile own{corner.line + lane / lanes_in_line,
                                   corner.position + lane % lanes_in_line * of_.per_lane + i};
          return is_split ? in_memory(own) : own;
        });
      }
    }
    return form_;
  }

 private:
  [[nodiscard]] fragment::tile in_memory(fragment::tile place) const {
    return is_turned_ ? fragment::tile{place.position, place.line} : place;
  }

  void add(unsigned lanes, unsigned width, const std::function<fragment::tile(unsigned)>& start_of) {
    matrix_access made{all_lanes >> (warp_size - lanes), width, std::min(width, 4U), {}, {}, {}};
    for (unsigned lane = 0; lane < lanes; ++lane) {
      const auto [line, first] = start_of(lane);
      made.line[lane] = line;
      made.offset[lane] = first * of_.bits / 8;
      for (unsigned bit = 0; bit < 8 * width; bit += 8) {
        const unsigned position = first + bit / of_.bits;
        const unsigned element = is_column_major_ ? layout_.offset(position, line) : layout_.offset(line, position);
        made.holders.push_back((element + bit % of_.bits) / 8);
      }
    }
    if (is_turned_) made.unit = std::min(made.unit, of_.bits / 8);
    form_.accesses.push_back(std::move(made));
  }

  const fragment& of_;
  matrix_layout layout_;
  bool is_column_major_, is_turned_;
  move_form form_;
};

template <unsigned Unit, bool Stores>
void move_units(const matrix_access& each, const lane_pointers& memory, std::byte* registers) {
  for (const unsigned lane : lanes_of{each.lanes}) {
    for (unsigned i = 0; i < each.width; i += Unit) {
      std::byte* held = registers + each.holders[lane * each.width + i];
      std::memcpy(Stores ? memory[lane] + i : held, Stores ? held : memory[lane] + i, Unit);
    }
  }
}

void require_shared(warp& w, const op& o, lane_mask lanes, const lane_addresses& addresses) {
  for (const unsigned lane : lanes_of{lanes}) {
    if (address_map::in_window(addresses[lane], address_map::shared_window)) continue;
    raise_fault(w, o, lane, "a matrix's row is not in shared memory",
                "with no .shared, the instruction takes a generic pointer into shared memory");
  }
}

// arg: the address, and the stride between lines in elements.
template <bool Stores>
const op* move_matrix(warp& w, const op& o, lane_mask) {
  const auto& [form, registers] = details_of<matrix_move>(o);
  const std::uint64_t* bases = w.values<std::uint64_t>(o.arg[0]);
  const std::int32_t* strides = w.values<std::int32_t>(o.arg[1]);
  fragment_bytes held;
  if (Stores) registers.read(w, held.data());
  for (const matrix_access& each : form->accesses) {
    lane_addresses addresses;
    lane_pointers pointers;
    WARPMEM_EACH_LANE(i) {
      addresses[i] = bases[i] + (std::int64_t{strides[i]} * each.line[i] * form->bits >> 3) + each.offset[i];
    }
    if (form->needs_shared && o.space == state_space::generic) require_shared(w, o, each.lanes, addresses);
    const access what{Stores ? access_kind::store : access_kind::load,
                      o.space,
                      each.width,
                      each.width,
                      true,
                      each.holders.data(),
                      Stores ? held.data() : nullptr};
    locate(w, o, each.lanes, what, addresses, pointers);
    const auto move = each.unit == 4   ? move_units<4, Stores>
                      : each.unit == 2 ? move_units<2, Stores>
                                       : move_units<1, Stores>;
    move(each, pointers, held.data());
  }
  if (!Stores) registers.write(w, held.data(), form->bytes);
  return meet_whole_warp(w, o);
}

const op* transpose_tile(warp& w, const op& o, lane_mask) {
  std::array<std::uint16_t, std::size_t{tile_lines} * tile_lines> from, to;
  std::memcpy(from.data(), w.values<std::byte>(o.arg[1]), sizeof from);
  for (unsigned i = 0; i < to.size(); ++i) to[i] = from[i % tile_lines * tile_lines + i / tile_lines];
  std::memcpy(w.values<std::byte>(o.arg[0]), to.data(), sizeof to);
  return &o + 1;
}

void emit_move(builder& b, bool stores, const move_form& form, data_type type, unsigned registers, slot stride) {
  const matrix_move made{
      &form, {b, stores ? 1U : 0U, stores ? register_list::use::read : register_list::use::write, type, registers}};
  const state_space space = b.address(stores ? 0 : 1, b.space()).space;
  const slot address = address_in_register(b, stores ? 0 : 1, b.space());
  b.emit(stores ? move_matrix<true> : move_matrix<false>, {address, stride}, b.keep(made)).space = space;
}

}  // namespace

void lower_matrix_rows(builder& b) {
  const int doublings = b.which({"x1", "x2", "x4"});
  if (doublings < 0) builder::refuse();
  const unsigned tiles = 1U << doublings;
  b.emit(gather_warp, {});
  const move_form& form = b.remember(b.source.mnemonic(), [&] {
    // The tiles lie one below another, with a stride of 0, so that each lane's address is that of its own row.
    fragment stack{tiles * tile_lines, tile_lines, 16, 2, b.has("trans"), {}};
    for (unsigned row = 0; row < stack.rows; row += tile_lines) {
      stack.tiles.push_back(b.has("trans") ? fragment::tile{0, row} : fragment::tile{row, 0});
    }
    move_form made = move_planner(stack, matrix_role::a, false).by_rows(tiles);
    made.needs_shared = true;
    return made;
  });
  emit_move(b, b.is("stmatrix"), form, u32, tiles, b.constant(0, u32));
}

void lower_movmatrix(builder& b) {
  b.emit(gather_warp, {});
  b.emit(transpose_tile, {b.out(0, u32), b.in(1, u32)});
}

void lower_wmma_move(builder& b) {
  if (b.has("row") == b.has("col")) builder::refuse();
  const matrix_role role = b.has("a") ? matrix_role::a : b.has("b") ? matrix_role::b : matrix_role::accumulator;
  const data_type type = matrix_types(b)[0];
  const fragment of = wmma_fragment(shape_of(b), role, type.bits);
  const bool is_too_narrow =
      role == matrix_role::accumulator ? type.bits < 16 : type.bits < 8 && b.has("col") != of.has_lines_as_columns;
  if (is_too_narrow || of.register_count() > max_fragment_registers) builder::refuse();
  b.emit(gather_warp, {});
  const move_form& form = b.remember(b.source.mnemonic(), [&] {
    move_planner planner(of, role, b.has("col"));
    const bool uses_rows =
        b.space() == state_space::shared && role != matrix_role::accumulator && planner.has_matrix_rows();
    return uses_rows ? planner.by_rows(type.bits == 16 ? 4 : 2) : planner.by_lanes();
  });
  const slot stride = b.operand_count() > 2 ? b.in(2, u32) : b.constant(b.has("col") ? of.rows : of.columns, u32);
  emit_move(b, b.has("store"), form, type, wmma_register_count(of, role, type), stride);
}

}  // namespace warpmem::executor
