#include "hazards/value_tracker.hpp"

#include "hazards/value_frame.hpp"

namespace warpmem::hazards {
namespace {

using ptx::state_space;

// In order: the lane, the call's depth, the parameter's position, and the byte in it.
std::uint64_t parameter_key(unsigned lane, std::uint32_t depth, std::uint8_t parameter, std::uint32_t offset) {
  return std::uint64_t{lane} << 56 | std::uint64_t{depth} << 40 | std::uint64_t{parameter} << 32 | offset;
}

bool is_byte_unknown(const taint& value, unsigned byte) { return (value.bits >> (8 * byte) & 0xff) == 0xff; }

// Whether storing the value in global memory uses it, or may only be copying padding.
bool is_used_by_store(const taint& value, unsigned bytes, std::uint64_t address) {
  const std::uint64_t stored = low_bits(8 * bytes), unknown = value.bits & stored;
  switch (value.state) {
    case taint_state::copied:
      return false;
    case taint_state::lone:
      return unknown == stored && bytes >= sizeof(std::uint32_t);
    case taint_state::masked:
      return unknown != 0 && unknown != stored && address != value.origin.address;
    case taint_state::shifted:
      return unknown != 0 && unknown != stored;
    default:
      return unknown != 0;
  }
}

unsigned shuffle_source(shuffle_mode mode, int lane, std::uint64_t operand, std::uint64_t control) {
  const int amount = static_cast<int>(operand % warp_size), segment = static_cast<int>((control >> 8) % warp_size);
  const int bound = (lane & segment) | (static_cast<int>(control % warp_size) & ~segment);
  if (mode == shuffle_mode::up) return lane - amount >= bound ? lane - amount : lane;
  const int source = mode == shuffle_mode::down        ? lane + amount
                     : mode == shuffle_mode::butterfly ? lane ^ amount
                                                       : (lane & segment) | (amount & ~segment);
  return source <= bound ? source : lane;
}

}  // namespace

void value_tracker::start(serial block) {
  block_ = block;
  for (warp_taints& each : warps_) {
    each.parameters.clear();
    if (std::exchange(each.tainted, 0) == 0) continue;
    for (const std::unique_ptr<tainted_register>& kept : each.registers) {
      if (kept != nullptr) kept->lanes = 0;
    }
  }
}

taint value_tracker::loaded_taint(const byte_address& first, unsigned bytes, place_id place, const site_facts& how) {
  constexpr unsigned neighbourhood = 16;
  const std::uint32_t missing = marks_.missing(first, bytes);
  if (missing == 0) return {};
  const byte_address lowest = first + std::countr_zero(missing);
  taint made{0, {lowest.address, place, static_cast<std::uint16_t>(first.thread), first.space}};
  if (const taint* stored = marks_.stored_taint(lowest)) {
    made = {0, stored->origin, stored->state == taint_state::computed ? stored->state : taint_state::copied};
  } else if (how.loads_lone_value && first.space != state_space::global && missing == low_bits(bytes)) {
    // A struct that is copied word by word may have a whole word of padding, but that lies beside written ones.
    const byte_address around{first.space, first.thread, first.address / neighbourhood * neighbourhood};
    if (how.loads_float || marks_.missing(around, neighbourhood) == low_bits(neighbourhood))
      made.state = taint_state::lone;
  }
  for (const unsigned byte : lanes_of{missing}) made.bits |= std::uint64_t{0xff} << (8 * byte);
  return made;
}

void value_tracker::load(const executor::memory_event& event, place_id place) {
  if (event.holders != nullptr) return load_matrix(event, place);
  const site_facts& how = kernel_[event.site];
  const value_flow& flow = how.flows.back();
  frame in(*this, event);
  const bool is_texture = event.kind == executor::access_kind::texture;
  const unsigned bytes = std::min<unsigned>(is_texture ? event.width : how.element_bytes, sizeof(std::uint64_t));
  for (const unsigned lane : lanes_of{event.active}) {
    const byte_address first{event.space, event.warp * warp_size + lane, event.addresses[lane]};
    // A swap may stand in for an atomic on part of its word.
    if (how.traits.is_atomic && !how.exchanges && !how.clears &&
        marks_.missing(first, event.width) == low_bits(event.width)) {
      use_memory(first, place, in.thread(lane), "use in an atomic");
      continue;
    }
    for (unsigned i = 0; i < flow.results.size(); ++i) {
      taint loaded = loaded_taint(first + (is_texture ? 0 : i * bytes), bytes, place, how);
      if (is_texture) loaded.bits = loaded.bits == low_bits(8 * bytes) ? UINT64_MAX : 0;
      if (flow.is_signed) loaded.bits = extend_sign(loaded.bits, 8 * bytes);
      if (loaded.bits != 0) in.set(flow.results[i], lane, loaded);
    }
  }
}

void value_tracker::store(const executor::memory_event& event) {
  if (event.holders != nullptr) return store_matrix(event);
  const value_flow& flow = kernel_[event.site].flows.back();
  const unsigned bytes = kernel_[event.site].element_bytes;
  const frame in(*this, event);
  for (unsigned i = 0; i < flow.sources.size(); ++i) {
    for (const unsigned lane : lanes_of{event.active & in.tainted(flow.sources[i])}) {
      const taint value = in.get(flow.sources[i], lane);
      const byte_address first{event.space, event.warp * warp_size + lane, event.addresses[lane] + i * bytes};
      if (event.space == state_space::global && is_used_by_store(value, bytes, first.address)) {
        reports_.report_use(block_, value.origin, in.thread(lane), "use in a result that is stored");
        continue;
      }
      for (unsigned byte = 0; byte < bytes; ++byte) {
        if (is_byte_unknown(value, byte)) marks_.spoil(first + byte, value);
      }
    }
  }
}

void value_tracker::use_memory(const byte_address& at, place_id place, const thread_at& user, const char* action) {
  const taint* stored = marks_.stored_taint(at);
  const unwritten_read read{at.address, place, static_cast<std::uint16_t>(at.thread), at.space};
  reports_.report_use(block_, stored != nullptr ? stored->origin : read, user, action);
}

void value_tracker::use(frame& in, const flow_operand& operand, lane_mask lanes, const char* action) {
  const lane_mask users = lanes & in.tainted(operand);
  if (users == 0) return;
  const unsigned lane = std::countr_zero(users);
  reports_.report_use(block_, in.get(operand, lane).origin, in.thread(lane), action);
  in.clean(operand, users);
}

void value_tracker::compute(frame& in, const value_flow& flow, lane_mask lanes) {
  const std::size_t count = std::min(flow.sources.size(), max_flow_sources);
  lane_mask tainted = 0;
  for (std::size_t i = 0; i < count; ++i) tainted |= lanes & in.tainted(flow.sources[i]);
  for (const unsigned lane : lanes_of{tainted}) {
    lane_sources sources;
    for (std::size_t i = 0; i < count; ++i) {
      sources.taints[i] = in.get(flow.sources[i], lane);
      sources.values[i] = in.value(flow.sources[i], lane);
    }
    for (unsigned i = 0; i < flow.results.size(); ++i) in.set(flow.results[i], lane, apply_rule(flow, sources, i));
  }
  in.clean_results(flow, lanes & ~tainted);
}

void value_tracker::exchange(frame& in, const value_flow& flow, lane_mask lanes) {
  const lane_mask tainted = flow.sources.size() > 1 && !flow.results.empty() ? in.tainted(flow.sources[0]) : 0;
  if (tainted == 0) return in.clean_results(flow, lanes);
  std::array<taint, warp_size> results{};
  for (const unsigned lane : lanes_of{lanes}) {
    if (flow.rule == flow_rule::shuffle) {
      const unsigned source = shuffle_source(flow.mode, static_cast<int>(lane), in.value(flow.sources[1], lane),
                                             in.value(flow.sources[2], lane));
      results[lane] = in.get(flow.sources[0], source);
    } else if (const lane_mask from = tainted & lanes & in.value(flow.sources[1], lane); from != 0) {
      results[lane] = {flow.rule == flow_rule::ballot ? from : UINT64_MAX,
                       in.get(flow.sources[0], std::countr_zero(from)).origin, taint_state::computed};
    }
  }
  in.clean_results(flow, lanes);
  for (const unsigned lane : lanes_of{lanes}) in.set(flow.results[0], lane, results[lane]);
}

void value_tracker::pass_parameter(frame& in, const value_flow& flow, lane_mask lanes) {
  const bool stores = flow.rule == flow_rule::store_parameter;
  const std::vector<flow_operand>& operands = stores ? flow.sources : flow.results;
  const unsigned bytes = flow.bits / 8;
  std::map<std::uint64_t, taint>& kept = in.warp.parameters;
  in.clean_results(flow, lanes);
  for (unsigned i = 0; i < operands.size(); ++i) {
    for (const unsigned lane : lanes_of{kept.empty() ? lanes & in.tainted(operands[i]) : lanes}) {
      const std::uint64_t key =
          parameter_key(lane, in.at.call_depth + (flow.is_callees ? 1 : 0), flow.parameter, flow.offset + i * bytes);
      const auto first = kept.lower_bound(key), end = kept.lower_bound(key + bytes);
      taint value = in.get(operands[i], lane);
      if (stores) {
        kept.erase(first, end);
        for (unsigned byte = 0; byte < bytes; ++byte) {
          if (is_byte_unknown(value, byte)) kept[key + byte] = value;
        }
      } else if (first != end) {
        value = {0, first->second.origin, first->second.state};
        for (auto each = first; each != end; ++each) value.bits |= std::uint64_t{0xff} << (8 * (each->first - key));
        in.set(operands[i], lane, value);
      }
    }
  }
}

void value_tracker::run(frame& in, const value_flow& flow) {
  lane_mask lanes = in.at.active;
  if (flow.guard) {
    if (flow.rule >= flow_rule::load) use(in, *flow.guard, lanes, "use in a branch");
    const lane_mask unsure = lanes & in.tainted(*flow.guard);
    lanes &= in.predicate(*flow.guard) & ~unsure;
    for (const unsigned lane : lanes_of{unsure}) {
      const taint result{UINT64_MAX, in.get(*flow.guard, lane).origin, taint_state::computed};
      for (const flow_operand& each : flow.results) in.set(each, lane, result);
    }
  }
  if (flow.rule <= flow_rule::select) return compute(in, flow, lanes);
  if (flow.rule <= flow_rule::gather) return exchange(in, flow, lanes);
  if (flow.rule == flow_rule::transpose) return transpose(in, flow, lanes);
  if (flow.rule == flow_rule::multiply) return;  // the executor gives its matrices next
  if (flow.rule == flow_rule::load_parameter || flow.rule == flow_rule::store_parameter) {
    return pass_parameter(in, flow, lanes);
  }

  for (const flow_operand& each : flow.addresses) use(in, each, lanes, "use in an address");
  for (const flow_operand& each : flow.sources) {
    if (flow.rule == flow_rule::call || flow.rule == flow_rule::act) use(in, each, lanes, "use as an operand");
    for (const unsigned lane : lanes_of{flow.rule == flow_rule::atomic ? lanes & in.tainted(each) : 0}) {
      const taint value = in.get(each, lane);
      if (value.state == taint_state::computed || value.bits == low_bits(each.bits))
        use(in, each, lane_bit(lane), "use in an atomic");
    }
  }
  in.clean_results(flow, lanes);
  if (flow.rule != flow_rule::leave) return;
  in.clean_all(lanes);
  // The result stays for the caller.
  std::map<std::uint64_t, taint>& kept = in.warp.parameters;
  for (const unsigned lane : lanes_of{kept.empty() ? 0 : lanes}) {
    const std::uint32_t depth = in.at.call_depth;
    kept.erase(kept.lower_bound(parameter_key(lane, depth, 0, 0)),
               kept.lower_bound(parameter_key(lane, depth, value_flow::result_parameter, 0)));
    kept.erase(kept.lower_bound(parameter_key(lane, depth + 1, 0, 0)),
               kept.lower_bound(parameter_key(lane + 1, 0, 0, 0)));
  }
}

void value_tracker::step(const executor::warp_event& at) {
  frame in(*this, at);
  for (const value_flow& each : kernel_[at.site].flows) run(in, each);
  at.registers->is_traced = in.warp.tainted != 0 || !in.warp.parameters.empty();
}

}  // namespace warpmem::hazards
