// The part of value_tracker that follows unwritten values through the instructions that work on whole matrices.
#include "hazards/value_frame.hpp"

namespace warpmem::hazards {
namespace {

using executor::matrix_layout, executor::matrix_operand;

// A place in an instruction's registers, taken as one array of each register's 32 lanes in turn.
struct register_bit {
  register_bit(std::uint32_t offset, unsigned register_bits)
      : index(offset / register_bits / warp_size),
        lane(offset / register_bits % warp_size),
        bit(offset % register_bits) {}
  unsigned index, lane, bit;
};

unsigned register_bits_of(unsigned element_bits) { return std::max(element_bits, 32U); }

bool is_zero(const matrix_operand& of, unsigned row, unsigned column) {
  const std::uint32_t offset = of.layout->offset(row, column);
  return (std::to_integer<unsigned>(of.bytes[offset / 8]) >> offset % 8 & low_bits(of.layout->bits)) == 0;
}

}  // namespace

void value_tracker::load_matrix(const executor::memory_event& event, place_id place) {
  const site_facts& how = kernel_[event.site];
  const std::vector<flow_operand>& results = how.flows.back().results;
  frame in(*this, event);
  for (const unsigned lane : lanes_of{event.active}) {
    const byte_address first{event.space, event.warp * warp_size + lane, event.addresses[lane]};
    for (const unsigned byte : lanes_of{marks_.missing(first, event.width)}) {
      const register_bit to(event.holders[lane * event.width + byte] * 8, register_bits_of(how.flows.back().bits));
      taint loaded = loaded_taint(first + byte, 1, place, how);
      loaded.bits = loaded.bits << to.bit | in.get(results[to.index], to.lane).bits;
      in.set(results[to.index], to.lane, loaded);
    }
  }
}

void value_tracker::store_matrix(const executor::memory_event& event) {
  const value_flow& flow = kernel_[event.site].flows.back();
  const frame in(*this, event);
  for (const unsigned lane : lanes_of{event.active}) {
    for (unsigned byte = 0; byte < event.width; ++byte) {
      const register_bit from(event.holders[lane * event.width + byte] * 8, register_bits_of(flow.bits));
      const taint value = in.get(flow.sources[from.index], from.lane);
      if ((value.bits >> from.bit & 0xff) == 0) continue;
      if (event.space == ptx::state_space::global && value.state == taint_state::computed) {
        reports_.report_use(block_, value.origin, in.thread(from.lane), "use in a result that is stored");
      } else {
        marks_.spoil({event.space, event.warp * warp_size + lane, event.addresses[lane] + byte}, value);
      }
    }
  }
}

void value_tracker::transpose(frame& in, const value_flow& flow, lane_mask lanes) {
  constexpr unsigned side = 8, half_bits = 16;
  if (flow.results.empty() || flow.sources.empty()) return;
  std::array<taint, warp_size> results{};
  for (unsigned to = 0; to < side * side; ++to) {
    const unsigned from = to % side * side + to / side;
    const taint value = in.get(flow.sources[0], from / 2);
    const std::uint64_t bits = value.bits >> from % 2 * half_bits & low_bits(half_bits);
    if (bits != 0) results[to / 2] = {results[to / 2].bits | bits << to % 2 * half_bits, value.origin, value.state};
  }
  for (const unsigned lane : lanes_of{lanes}) in.set(flow.results[0], lane, results[lane]);
}

// Gives the taint of each element, row by row, or nothing if all are clean.
std::vector<taint> value_tracker::taints_of(const frame& in, const matrix_operand& matrix,
                                            std::span<const flow_operand> registers, place_id place) {
  const matrix_layout& layout = *matrix.layout;
  const auto is_unwritten = [&](std::uint32_t chunk) {
    return marks_.shared_written.missing(chunk, matrix_operand::chunk_bytes) != 0;
  };
  const auto is_tainted = [&](const flow_operand& each) { return in.tainted(each) != 0; };
  const bool may_be_tainted = matrix.chunks.empty() ? in.warp.tainted != 0 && std::ranges::any_of(registers, is_tainted)
                                                    : std::ranges::any_of(matrix.chunks, is_unwritten);
  std::vector<taint> found(matrix.bytes != nullptr && may_be_tainted ? layout.offsets.size() : 0);
  for (unsigned i = 0; i < found.size(); ++i) {
    const std::uint32_t offset = layout.offset(i / layout.columns, i % layout.columns);
    if (matrix.chunks.empty()) {
      const register_bit from(offset, register_bits_of(layout.bits));
      found[i] = in.get(registers[from.index], from.lane);
      found[i].bits = found[i].bits >> from.bit & low_bits(layout.bits);
    } else {
      const std::uint32_t byte = offset / 8, chunk = matrix.chunks[byte / matrix_operand::chunk_bytes];
      const byte_address first{ptx::state_space::shared, in.at.warp * warp_size,
                               chunk + byte % matrix_operand::chunk_bytes};
      found[i] = loaded_taint(first, layout.bits / 8, place, kernel_[in.at.site]);
    }
  }
  return found;
}

// An element of D depends on one of C, a row of A and a column of B. An integer's product with zero is known, but a
// float's may be NaN.
void value_tracker::multiply(const executor::product_event& product, place_id place) {
  const value_flow& flow = kernel_[product.at.site].flows.back();
  frame in(*this, product.at);
  const std::span<const flow_operand> sources = flow.sources;
  const std::vector<taint> a = taints_of(in, product.a, sources.subspan(product.a.first_source), place);
  const std::vector<taint> b = taints_of(in, product.b, sources.subspan(product.b.first_source), place);
  const std::vector<taint> c =
      taints_of(in, product.c, product.serial != 0 ? flow.results : sources.subspan(product.c.first_source), place);
  const matrix_layout& d = *product.d;
  const auto is_tainted = [&](const flow_operand& each) { return in.tainted(each) != 0; };
  if (a.empty() && b.empty() && c.empty() && (in.warp.tainted == 0 || std::ranges::none_of(flow.results, is_tainted)))
    return;

  const unsigned length = product.a.layout->columns;
  const auto cause_of = [&](unsigned row, unsigned column) {
    const auto at = [](const std::vector<taint>& all, unsigned i) { return all.empty() ? taint{} : all[i]; };
    taint cause = at(c, row * d.columns + column);
    for (unsigned k = 0; k < length && cause.bits == 0 && !(a.empty() && b.empty()); ++k) {
      const taint left = at(a, row * length + k), right = at(b, k * d.columns + column);
      const bool cancels = flow.zero_cancels && ((left.bits == 0 && is_zero(product.a, row, k)) ||
                                                 (right.bits == 0 && is_zero(product.b, k, column)));
      if (!cancels) cause = left.bits != 0 ? left : right;
    }
    return cause;
  };
  for (unsigned i = 0; i < d.offsets.size(); ++i) {
    const taint cause = cause_of(i / d.columns, i % d.columns);
    const register_bit to(d.offset(i / d.columns, i % d.columns), register_bits_of(d.bits));
    const std::uint64_t own = low_bits(d.bits) << to.bit;
    taint result = in.get(flow.results[to.index], to.lane);
    result.bits &= ~own;
    if (cause.bits != 0) result = {result.bits | own, cause.origin, taint_state::computed};
    in.set(flow.results[to.index], to.lane, result);
  }
}

}  // namespace warpmem::hazards
