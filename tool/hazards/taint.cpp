#include "hazards/taint.hpp"

namespace warpmem::hazards {
namespace {

using std::uint64_t;

// A move of a vector packs its sources into its results, lowest first.
uint64_t moved_bits(const value_flow& flow, const lane_sources& in, unsigned result) {
  const std::size_t sources = std::min(flow.sources.size(), max_flow_sources), results = flow.results.size();
  if (sources == results) return in.taints[result].bits;
  if (sources == 1) return in.taints[0].bits >> (flow.bits / results * result);
  if (results != 1) return UINT64_MAX;
  const unsigned width = flow.bits / sources;
  uint64_t packed = 0;
  for (unsigned i = 0; i < sources; ++i) packed |= (in.taints[i].bits & low_bits(width)) << (i * width);
  return packed;
}

uint64_t permuted_bits(uint64_t both, uint64_t selector) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i, selector >>= 4) {
    const uint64_t chosen = both >> (selector % 8 * 8) & 0xff;
    const bool copies_sign = (selector & 8) != 0;
    result |= (copies_sign ? (chosen >> 7) * 0xff : chosen) << (i * 8);
  }
  return result;
}

uint64_t shifted_right(const value_flow& flow, uint64_t bits, uint64_t amount) {
  if (!flow.is_signed) return amount < flow.bits ? bits >> amount : 0;
  return static_cast<std::int64_t>(extend_sign(bits, flow.bits)) >> std::min<uint64_t>(amount, 63);
}

// Nothing where all the result's bits are unknown, and computed.
std::optional<uint64_t> result_bits(const value_flow& flow, const lane_sources& in, unsigned result) {
  const uint64_t width = low_bits(flow.source_bits);
  const uint64_t a = in.taints[0].bits & width, b = in.taints[1].bits & width, c = in.taints[2].bits & width;
  const auto& values = in.values;
  const auto unless = [](bool is_unknown, uint64_t bits) { return is_unknown ? std::nullopt : std::optional(bits); };
  const uint64_t amount = static_cast<std::uint32_t>(values[1]);
  const uint64_t funnel = flow.wraps ? values[2] % 32 : std::min<uint64_t>(static_cast<std::uint32_t>(values[2]), 32);
  switch (flow.rule) {
    case flow_rule::carry:
      return (a | b | c) | -(a | b | c);
    case flow_rule::halves:
      return (((a | b | c) & 0xffff) != 0 ? 0xffff : 0) | ((a | b | c) >> 16 != 0 ? 0xffff0000 : 0);
    case flow_rule::move:
      return moved_bits(flow, in, result);
    case flow_rule::convert:
      return (flow.is_signed ? extend_sign(a, flow.source_bits) : a) & low_bits(flow.bits);
    case flow_rule::bit_and:
      return (a & b) | (a & values[1]) | (b & values[0]);
    case flow_rule::bit_or:
      return (a & b) | (a & ~values[1]) | (b & ~values[0]);
    case flow_rule::bit_mix:
      return a | b | c;
    case flow_rule::shift_left:
      return unless(b != 0, amount < flow.bits ? a << amount : 0);
    case flow_rule::shift_right:
      return unless(b != 0, shifted_right(flow, a, amount));
    case flow_rule::funnel_left:
      return unless(c != 0, (b << 32 | a) << funnel >> 32);
    case flow_rule::funnel_right:
      return unless(c != 0, (b << 32 | a) >> funnel);
    case flow_rule::permute:
      return unless(c != 0, permuted_bits(b << 32 | a, values[2]));
    case flow_rule::extract: {
      const unsigned first = values[1] & 0xff, count = values[2] & 0xff;
      const uint64_t field = first < flow.bits ? a >> first & low_bits(count) : 0;
      return unless((b | c) != 0, flow.is_signed && count != 0 ? extend_sign(field, std::min(count, 64U)) : field);
    }
    case flow_rule::insert: {
      const unsigned first = values[2] & 0xff;
      if (first >= flow.bits) return b;
      const uint64_t field = low_bits(values[3] & 0xff) << first;
      return unless((c | in.taints[3].bits) != 0, (b & ~field) | (a << first & field));
    }
    case flow_rule::equal:
      // Known bits that differ settle it.
      return unless((a | b) != 0 && ((values[0] ^ values[1]) & width & ~(a | b)) == 0, 0);
    case flow_rule::select:
      return unless(in.taints[2].bits != 0, values[2] != 0 ? a : b);
    default:
      return std::nullopt;
  }
}

taint_state next_state(const value_flow& flow, const taint& from) {
  using enum taint_state;
  if (from.state == computed) return computed;
  const bool is_whole = (~from.bits & low_bits(flow.source_bits)) == 0;
  switch (flow.rule) {
    case flow_rule::carry:
    case flow_rule::halves:
    case flow_rule::bit_mix:
      return computed;
    case flow_rule::move:
      return flow.sources.size() == flow.results.size() ? from.state : copied;
    case flow_rule::select:
      return from.state;
    case flow_rule::convert:
    case flow_rule::shift_left:
    case flow_rule::shift_right:
      return is_whole || from.state >= masked ? shifted : copied;
    case flow_rule::bit_and:
    case flow_rule::bit_or:
      return is_whole ? masked : copied;
    default:
      return copied;
  }
}

}  // namespace

taint apply_rule(const value_flow& flow, const lane_sources& sources, unsigned result) {
  const std::optional<uint64_t> bits = result_bits(flow, sources, result);
  const bool is_selected = flow.rule == flow_rule::select && bits;
  const taint from = is_selected ? sources.taints[sources.values[2] != 0 ? 0 : 1]
                                 : std::ranges::max(sources.taints, {}, [](const taint& each) {
                                     return each.bits != 0 ? static_cast<int>(each.state) : -1;
                                   });
  return {bits.value_or(UINT64_MAX) & low_bits(flow.results[result].bits), from.origin,
          bits ? next_state(flow, from) : taint_state::computed};
}

}  // namespace warpmem::hazards
