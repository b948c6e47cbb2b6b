// wgmma: products by a warpgroup, from shared memory. The result is computed at once, since ptxas lets nothing see the
// accumulators sooner. But shared memory counts as being read until the wait, so that an early write is a fault.
#include <fmt/format.h>

#include "executor/instructions/fragments.hpp"
#include "executor/instructions/instructions.hpp"
#include "executor/instructions/matrix_arithmetic.hpp"
#include "executor/machine/gathering.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

using std::uint32_t, std::uint64_t;

constexpr unsigned rows_of_warp = 16, max_wgmma_columns = 256;
constexpr unsigned chunk_size = matrix_operand::chunk_bytes;
constexpr unsigned chunks_of_line = 2;  // a row of A or a column of B, whatever the type

struct matrix_descriptor {
  static constexpr uint32_t address_mask = (1 << shared_variable::address_shift) - 1;

  uint64_t start : 14;  // this and the two strides are in chunks
  uint64_t above_start : 2;
  uint64_t leading : 14, : 2;
  uint64_t stride : 14, : 3;
  uint64_t base_offset : 3, : 10;
  uint64_t swizzle : 2;

  // How many chunks the swizzle spans.
  [[nodiscard]] unsigned span() const { return swizzle == 0 ? 1 : 16U >> swizzle; }

  // The two layouts. Their chunks run along K, or else along M or N.
  [[nodiscard]] uint32_t along_k(unsigned line, unsigned chunk) const {
    return address_of(line / tile_lines * stride + line % tile_lines * span() + chunk * (swizzle == 0 ? leading : 1));
  }
  [[nodiscard]] uint32_t across_k(unsigned k, unsigned chunk) const {
    const unsigned next_span = swizzle == 0 ? stride : leading, next_tile = swizzle == 0 ? leading : stride;
    return address_of(chunk / span() * next_span + chunk % span() + k % tile_lines * span() +
                      k / tile_lines * next_tile);
  }

 private:
  [[nodiscard]] uint32_t address_of(uint32_t chunks) const {
    constexpr unsigned chunks_in_row = 8;
    chunks += start;
    return (chunks ^ ((chunks / chunks_in_row - base_offset) & (span() - 1))) * chunk_size & address_mask;
  }
};

struct group_product {
  const product_form* form = nullptr;
  register_list a, d;  // `a` is empty if A is in shared memory
  bool is_a_transposed = false, is_b_transposed = false;
};

// A matrix's bytes from shared memory, in the order that shared_layout() describes.
class shared_matrix {
 public:
  // `first` and `lines` are rows of A or columns of B.
  void read(warp& w, const op& o, slot from, bool is_transposed, unsigned first, unsigned lines) {
    const auto described = std::bit_cast<matrix_descriptor>(*w.values<uint64_t>(from));
    count_ = lines * chunks_of_line;
    const unsigned across = lines / tile_lines;
    for (unsigned i = 0; i < count_; ++i) {
      chunks_[i] = is_transposed ? described.across_k(i / across, first / tile_lines + i % across)
                                 : described.along_k(first + i / chunks_of_line, i % chunks_of_line);
    }
    const region& within = variable_at(w, o, described.start * chunk_size);
    // On a GPU no address reaches the next field. Ours may, if the program has not cut it.
    const bool has_spilled = described.above_start != 0 && within.address / chunk_size > UINT16_MAX;
    if (has_spilled && (is_transposed || described.swizzle == 0)) {
      raise_unsupported(w, o, 0, "unsupported matrix descriptor with a whole address: use (address & 0x3ffff) >> 4");
    }
    const uint32_t base = within.address & matrix_descriptor::address_mask;
    const async_copies& copies = w.parent.copies;
    for (unsigned i = 0; i < count_; ++i) {
      const uint32_t offset = chunks_[i] - base;
      const bool is_inside = uint64_t{offset} + chunk_size <= within.size;
      const std::byte* source = within.host + (is_inside ? offset : 0);
      if (!is_inside || copies.is_being_written(source, chunk_size)) {
        const access what{access_kind::load, ptx::state_space::shared, chunk_size, chunk_size, false};
        source = locate_one(w, o, 0, what, within.address - base + chunks_[i]);
      }
      std::memcpy(&bytes_[std::size_t{i} * chunk_size], source, chunk_size);
      chunks_[i] =
          is_inside ? within.reported_address + offset : within.reported_address + described.start * chunk_size - base;
    }
  }

  [[nodiscard]] matrix_operand operand(const matrix_layout& layout) const {
    return {&layout, bytes_.data(), 0, {chunks_.data(), count_}};
  }

 private:
  // A descriptor has only an address's low bits. They are enough to tell the variables apart.
  static const region& variable_at(warp& w, const op& o, uint32_t address) {
    for (const region& each : w.parent.shared_regions) {
      const uint32_t offset = address - (each.address & matrix_descriptor::address_mask);
      if (uint64_t{offset} + chunk_size <= each.size) return each;
    }
    raise_fault(w, o, 0, "a matrix descriptor's start is in no shared variable",
                fmt::format("it is {:#x}: bits 0 to 13 must be (address & 0x3ffff) >> 4", address));
  }

  static constexpr std::size_t max_chunks = std::size_t{max_wgmma_columns} * chunks_of_line;
  unsigned count_ = 0;
  std::array<uint32_t, max_chunks> chunks_;  // where each lies in the block's shared memory
  std::array<std::byte, max_chunks * chunk_size> bytes_;
};

matrix_layout shared_layout(matrix_role role, unsigned lines, unsigned length, unsigned bits, bool is_transposed) {
  const bool is_a = role == matrix_role::a;
  matrix_layout made = blank_layout(role, is_a ? lines : length, is_a ? length : lines, bits);
  for (unsigned line = 0; line < lines; ++line) {
    for (unsigned k = 0; k < length; ++k) {
      made.offsets[is_a ? made.index(line, k) : made.index(k, line)] =
          (is_transposed ? k * lines + line : line * length + k) * bits;
    }
  }
  return made;
}

void require_one_descriptor(warp& w, const op& o, slot from) {
  const uint64_t first = *warp_of_group(w, 0).values<uint64_t>(from);
  for (unsigned i = 0; i < warpgroup_warps; ++i) {
    warp& each = warp_of_group(w, i);
    const uint64_t* own = each.values<uint64_t>(from);
    const uint64_t* other = std::find_if(own, own + warp_size, [&](uint64_t value) { return value != first; });
    if (other == own + warp_size) continue;
    raise_fault(each, o, other - own, "the threads of a warpgroup give different matrix descriptors",
                fmt::format("this one gives {:#018x}, and the first {:#018x}", *other, first));
  }
}

// arg: the descriptors of A and B, and whether to add to the accumulators.
const op* multiply_in_group(warp& w, const op& o, lane_mask) {
  if (!gather_warpgroup(w, o)) return &o + 1;
  const auto& product = details_of<group_product>(o);
  const product_form& form = *product.form;
  const bool is_a_shared = product.a.size() == 0;
  if (is_a_shared) require_one_descriptor(w, o, o.arg[0]);
  require_one_descriptor(w, o, o.arg[1]);

  warpgroup& group = w.parent.warpgroups[w.index / warpgroup_warps];
  shared_matrix shared_a, shared_b;
  shared_b.read(warp_of_group(w, 0), o, o.arg[1], product.is_b_transposed, 0, form.b.columns);
  const matrix_operand b = shared_b.operand(form.b);
  std::vector<uint32_t> read(b.chunks.begin(), b.chunks.end());
  ++group.issued;
  for (unsigned i = 0; i < warpgroup_warps; ++i) {
    warp& each = warp_of_group(w, i);
    fragment_bytes held_a;
    alignas(cache_line) std::array<std::byte, std::size_t{rows_of_warp} * max_wgmma_columns * sizeof(float)> sums;
    matrix_operand a{&form.a, held_a.data(), 0};
    product.a.read(each, held_a.data());
    if (is_a_shared) {
      shared_a.read(each, o, o.arg[0], product.is_a_transposed, i * rows_of_warp, rows_of_warp);
      a = shared_a.operand(form.a);
      read.insert(read.end(), a.chunks.begin(), a.chunks.end());
    }
    product.d.read(each, sums.data());
    const std::byte* c = each.predicate(o.arg[2]) != 0 ? sums.data() : nullptr;
    notify_product(each, {each.event(o, all_lanes), a, b, {&form.c, c, 0}, &form.d, group.issued});
    multiply_matrices(form, a.bytes, b.bytes, c, sums.data());
    product.d.write(each, sums.data(), sums.size());
  }
  w.parent.copies.mark_multiplied(read, 1);
  group.reads.push_back(std::move(read));
  release_warpgroup(w);
  return &o + 1;
}

const op* commit_products(warp& w, const op& o, lane_mask) {
  warpgroup& group = w.parent.warpgroups[w.index / warpgroup_warps];
  group.groups[w.index % warpgroup_warps].push_back(group.issued);
  return &o + 1;
}

// The four warps issue together, so what has finished for one has finished for all. value: the groups that may be left.
const op* wait_for_products(warp& w, const op& o, lane_mask) {
  warpgroup& group = w.parent.warpgroups[w.index / warpgroup_warps];
  std::deque<uint32_t>& committed = group.groups[w.index % warpgroup_warps];
  uint32_t last = 0;
  for (; std::ssize(committed) > o.value; committed.pop_front()) last = committed.front();
  for (; group.finished < last; ++group.finished, group.reads.pop_front()) {
    w.parent.copies.mark_multiplied(group.reads.front(), -1);
  }
  if (last == 0) return &o + 1;
  for (execution_listener* each : w.runner.launch.observers.listeners())
    each->finish_products(w.event(o, all_lanes), last);
  return &o + 1;
}

}  // namespace

void lower_wgmma(builder& b) {
  const std::vector<data_type> types = matrix_types(b);
  product_shape shape = shape_of(b);
  if (types.size() != 3 || shape.m != warpgroup_warps * rows_of_warp || shape.n > max_wgmma_columns ||
      shape.k * types[1].bits != chunks_of_line * chunk_size * 8) {
    builder::refuse();
  }
  shape.m = rows_of_warp;
  product_form plain = form_of_product(b, shape, {types[0], types[1], types[2], types[0]});
  const unsigned bits = plain.a_type.bits;
  const fragment held_a = mma_fragment(shape, matrix_role::a, bits);
  const fragment sums = mma_fragment(shape, matrix_role::accumulator, plain.d_type.bits);

  b.emit(gather_warp, {});
  const bool is_a_shared = b.operand(1).kind != ptx::operand::form::vector;
  group_product made{nullptr, {}, {b, 0, register_list::use::write, plain.d_type, sums.register_count()}};
  if (!is_a_shared) made.a = {b, 1, register_list::use::read, u32, held_a.register_count()};
  const slot b_descriptor = b.in(2, u64), a_descriptor = is_a_shared ? b.in(1, u64) : b_descriptor,
             adds = b.in(3, pred);
  std::size_t position = 4;
  const auto next_is = [&](std::int64_t value) {
    const ptx::operand& given = b.operand(position++);
    if (given.kind != ptx::operand::form::integer) builder::refuse();
    return given.value == value;
  };
  if (plain.a_type.is_float()) {
    plain.negates = next_is(-1);
    plain.negates ^= next_is(-1);
  }
  if (bits == 16) {
    made.is_a_transposed = is_a_shared && next_is(1);
    made.is_b_transposed = next_is(1);
  }
  constexpr unsigned kept_of_8_bit_floats = 13;
  if (bits == 8) plain.fraction_bits = kept_of_8_bit_floats;

  const std::string name = fmt::format("{} {} {} {} {}", b.source.mnemonic(), is_a_shared, plain.negates,
                                       made.is_a_transposed, made.is_b_transposed);
  made.form = &b.remember(name, [&] {
    plain.a = is_a_shared ? shared_layout(matrix_role::a, shape.m, shape.k, bits, made.is_a_transposed)
                          : held_a.layout(matrix_role::a);
    plain.b = shared_layout(matrix_role::b, shape.n, shape.k, bits, made.is_b_transposed);
    plain.c = plain.d = sums.layout(matrix_role::accumulator);
    return plain;
  });
  b.emit(multiply_in_group, {a_descriptor, b_descriptor, adds}, b.keep(made));
}

void lower_wgmma_group(builder& b) {
  b.emit(gather_warp, {});
  if (b.has("commit_group")) {
    b.emit(commit_products, {});
  } else if (b.has("wait_group")) {
    if (b.operand(0).kind != ptx::operand::form::integer || b.operand(0).value < 0) builder::refuse();
    b.emit(wait_for_products, {}, b.operand(0).value);
  } else {
    lower_ignored(b);
  }
}

}  // namespace warpmem::executor
