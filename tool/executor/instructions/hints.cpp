// Cache hints. They change no result, and a GPU ignores a bad address in one, so they only reach the observers.
#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

const op* nothing(warp&, const op& o, lane_mask) { return &o + 1; }

const op* notify_hint(warp& w, const op& o, lane_mask lanes) {
  const observer_list& observers = w.runner.launch.observers;
  if (!observers.wants_accesses()) return &o + 1;
  const lane_addresses addresses = addresses_of(w, o);
  for (const unsigned lane : lanes_of{lanes}) {
    const allocation* found = w.runner.launch.machine.memory().find(addresses[lane]);
    if (found == nullptr) continue;
    const std::uint64_t rest = found->address + found->size - addresses[lane];
    const auto bytes =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(w.values<std::uint32_t>(o.arg[0])[lane], rest));
    observers.hint({w.event(o, lane_bits[lane]), addresses[lane], bytes});
  }
  return &o + 1;
}

std::uint64_t with_fraction(std::uint64_t bits, float fraction) {
  auto policy = std::bit_cast<cache_policy>(bits);
  policy.extent = static_cast<std::uint32_t>((fraction > 0 ? std::min(fraction, 1.0F) : 0) * cache_policy::whole);
  return std::bit_cast<std::uint64_t>(policy);
}

std::uint64_t with_range(std::uint64_t bits, std::uint64_t address, std::uint32_t bytes) {
  auto policy = std::bit_cast<cache_policy>(bits);
  policy.is_range = 1;
  policy.first_page = static_cast<std::uint32_t>(address / cache_policy::page_bytes);
  policy.extent =
      (address % cache_policy::page_bytes + bytes + cache_policy::page_bytes - 1) / cache_policy::page_bytes;
  return std::bit_cast<std::uint64_t>(policy);
}

// The primary priority is the first that the instruction names, and the secondary the next.
cache_policy named_priorities(const ptx::instruction& source) {
  std::vector<cache_policy::priority> named;
  for (const std::string& each : source.modifiers) {
    if (!each.starts_with("L2::evict_")) continue;
    named.push_back(each.ends_with("first")  ? cache_policy::first
                    : each.ends_with("last") ? cache_policy::last
                                             : cache_policy::normal);
  }
  named.resize(2, cache_policy::normal);
  return {.primary = named[0], .secondary = named[1], .is_made = 1};
}

}  // namespace

void lower_ignored(builder& b) {
  for (std::size_t i = 0; i < b.operand_count(); ++i) b.operand(i);
  b.emit(nothing, {});
}

void lower_hint(builder& b) {
  const bool is_global = b.has("global") || b.space() == ptx::state_space::generic;
  if (!is_global || b.has("tensormap")) return lower_ignored(b);
  const slot bytes = b.operand_count() > 1 ? b.in(1, u32) : b.constant(1, u32);
  b.emit(notify_hint, {bytes}, b.address(0, ptx::state_space::global));
}

void lower_createpolicy(builder& b) {
  if (b.has("cvt")) return b.copy(b.out(0, u64), b.in(1, u64), u64);
  const slot bits = b.constant(std::bit_cast<std::uint64_t>(named_priorities(b.source)), u64);
  if (b.has("range")) {
    b.operand(3);  // what lies past the whole range has no defined priority
    const slot start = address_in_register(b, 1, ptx::state_space::global), bytes = b.in(2, u32);
    b.emit(each_lane<with_range>, {b.out(0, u64), bits, start, bytes});
  } else {
    const slot fraction = b.operand_count() > 1 ? b.in(1, f32) : b.constant(std::bit_cast<std::uint32_t>(1.0F), f32);
    b.emit(each_lane<with_fraction>, {b.out(0, u64), bits, fraction});
  }
}

}  // namespace warpmem::executor
