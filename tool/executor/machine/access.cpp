#include "executor/machine/access.hpp"

#include <fmt/format.h>

#include "executor/machine/errors.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

using address_map::in_window;
using ptx::state_space;

bool writes(access_kind kind) {
  return kind == access_kind::store || kind == access_kind::atomic || kind == access_kind::async_write ||
         kind == access_kind::bulk_write;
}

access in_space(access what, state_space space) {
  what.space = space;
  return what;
}

region shared_region(const warp& w, std::uint64_t address) {
  const std::vector<region>& regions = w.parent.shared_regions;
  const std::uint64_t index = address >> shared_variable::address_shift;
  return regions[index < regions.size() ? index : 0];
}

region local_region(const warp& w, std::uint64_t address) {
  const std::uint64_t depth = address >> local_address::depth_shift;
  frame* owner = w.current;
  while (owner->depth > depth) owner = owner->caller;
  const routine& code = *owner->code;
  const std::uint64_t base = std::uint64_t{owner->depth} << local_address::depth_shift;
  if (address - base < local_address::parameters + local_address::max_bytes) {
    return {base + local_address::parameters,
            code.parameter_bytes,
            owner->memory_of(0),
            code.lane_bytes(),
            state_space::local,
            memory_event::first_parameter_address};
  }
  // Each variable answers for half the gap on either side of it.
  const std::vector<std::uint32_t>& starts = code.local_objects;
  const auto address_of_object = [&](std::size_t i) {
    return base + local_address::variables + starts[i] + i * local_address::gap;
  };
  std::size_t i = 0;
  while (i + 1 < starts.size() && address >= address_of_object(i + 1) - local_address::gap / 2) ++i;
  return {address_of_object(i),
          (i + 1 < starts.size() ? starts[i + 1] : code.local_bytes) - starts[i],
          owner->memory_of(0) + code.parameter_bytes + starts[i],
          code.lane_bytes(),
          state_space::local,
          owner->stack_offset + starts[i]};
}

region parameter_region(const warp& w) {
  std::vector<std::byte>& bytes = w.runner.launch.parameters;
  return {address_map::parameter_window, bytes.size(), bytes.data(), 0, state_space::parameter, 0};
}

region global_region(warp& w, const op& at, std::uint64_t address) {
  region& recent = w.runner.recent_regions[at.site % w.runner.recent_regions.size()];
  if (address - recent.address < recent.size) return recent;
  const allocation* found = w.runner.launch.machine.memory().find(address);
  if (found == nullptr) return {0, 0, nullptr, 0, state_space::global, 0};
  const state_space space = found->kind == memory_kind::constant ? state_space::constant : state_space::global;
  return recent = {found->address, found->size, found->host, 0, space, found->address};
}

// The region that an address is in, or is meant for.
region find_region(warp& w, const op& at, state_space space, std::uint64_t address) {
  const auto seen_through = [](std::uint64_t window, region inner) {
    inner.address += window;
    return inner;
  };
  switch (space) {
    case state_space::shared:
      return shared_region(w, address);
    case state_space::local:
      return local_region(w, address);
    case state_space::parameter:
      return in_window(address, address_map::parameter_window) ? parameter_region(w) : local_region(w, address);
    case state_space::generic:
      if (in_window(address, address_map::shared_window)) {
        return seen_through(address_map::shared_window, shared_region(w, address - address_map::shared_window));
      }
      if (in_window(address, address_map::local_window)) {
        return seen_through(address_map::local_window, local_region(w, address - address_map::local_window));
      }
      [[fallthrough]];
    default:
      return in_window(address, address_map::parameter_window) ? parameter_region(w) : global_region(w, at, address);
  }
}

bool permits(const region& within, const access& what) {
  return within.size >= what.width &&
         !(writes(what.kind) && (within.space == state_space::constant || within.space == state_space::parameter));
}

[[noreturn]] void raise_bad_access(warp& w, const op& at, unsigned lane, const access& what, std::uint64_t address,
                                   const region& within) {
  const char* verb = what.kind == access_kind::atomic ? "atomic access" : writes(what.kind) ? "write" : "read";
  const std::string action = fmt::format("{} of {} byte{}", verb, what.width, what.width == 1 ? "" : "s");
  const auto raise = [&](const std::string& title, const std::string& where) {
    raise_fault(w, at, lane, title, fmt::format("address {:#x} {}", address, where));
  };

  state_space space = within.space;
  std::uint64_t base = within.address, size = within.size;
  std::string object;
  if (space == state_space::shared) {
    const std::size_t index = static_cast<std::uint32_t>(base) >> shared_variable::address_shift;
    object = fmt::format("the {}-byte {}", size, w.runner.launch.code.shared[index].name);
  } else if (space == state_space::local) {
    object = fmt::format("the {}-byte local variable", size);
  } else if (space == state_space::parameter) {
    object = fmt::format("the {} bytes of kernel parameters", size);
  } else {
    const allocation* near = w.runner.launch.machine.memory().nearest(address);
    constexpr std::uint64_t small = 1 << 20;
    if (near != nullptr) {
      base = near->address, size = near->size, object = describe(*near);
      if (near->kind == memory_kind::constant) space = state_space::constant;
      if (near->host == nullptr && near->contains(address, 1)) {
        raise("use after free: " + action, describe_position(address, 1, base, size) + " " + object);
      }
    }
    const std::string nearest = near != nullptr ? "\nthe nearest allocation is " + object : "";
    if (address < small) raise(action + " through a null pointer", "is in no allocation" + nearest);
    if (!is_device_address(address) && address >> 47 == 0 && (near == nullptr || !is_beside(address, *near))) {
      raise(action + " through a host pointer",
            "is not in device, managed or pinned memory, so a GPU cannot reach it" + nearest);
    }
    if (near == nullptr) raise("out-of-bounds " + action + " in global memory", "is in no allocation");
  }

  constexpr const char* names[] = {"", "global", "shared", "local", "constant", "parameter"};
  const std::string place = fmt::format(" in {} memory", names[static_cast<int>(space)]);
  const std::string where = describe_position(address, what.width, base, size) + " " + object;
  if (address - base >= size || what.width > size - (address - base)) raise("out-of-bounds " + action + place, where);
  if (address % what.alignment != 0) {
    raise("misaligned " + action + place,
          fmt::format("{}\nthe instruction needs a multiple of {}", where, what.alignment));
  }
  raise_fault(w, at, lane, action + place + ", which is read-only", fmt::format("address {:#x} {}", address, where));
}

// What a read out of bounds gives, if the device lets the kernel go on. Otherwise this raises the fault.
std::byte* forgive_or_raise(warp& w, const op& at, unsigned lane, const access& what, std::uint64_t address,
                            const region& within) {
  static std::array<std::byte, 32> zeros{};
  const auto& listener = w.runner.launch.machine.settings.on_bad_read;
  if (!listener || writes(what.kind) || what.width > zeros.size() || address % what.alignment != 0) {
    raise_bad_access(w, at, lane, what, address, within);
  }
  try {
    if (w.runner.bad_reads.insert(at.site).second) raise_bad_access(w, at, lane, what, address, within);
  } catch (const fault& found) {
    listener(short_location(w, at), found.what());
  }
  return zeros.data();
}

void check_not_in_flight(warp& w, const op& at, unsigned lane, const access& what, const std::byte* bytes) {
  const async_copies& copies = w.parent.copies;
  const bool is_copy_target = what.kind == access_kind::async_write || what.kind == access_kind::bulk_write;
  if (!is_copy_target && copies.is_being_written(bytes, what.width)) {
    raise_fault(w, at, lane,
                fmt::format("{} of shared memory that an asynchronous copy is still writing",
                            writes(what.kind) ? "write" : "read"),
                "wait for the copy's group or mbarrier first, and synchronise with the thread that waited");
  }
  if (writes(what.kind) && copies.is_being_read(bytes, what.width)) {
    raise_fault(w, at, lane, "write of shared memory that an asynchronous copy is still reading",
                "wait for the copy's bulk group first, and synchronise with the thread that waited");
  }
  if (writes(what.kind) && copies.is_being_multiplied(bytes, what.width)) {
    raise_fault(w, at, lane, "write of shared memory that a wgmma is still reading",
                "commit it and wait with wgmma.wait_group first, and synchronise with a warp that waited");
  }
}

// Lanes in different regions, or a wrong one among them.
void locate_each(warp& w, const op& at, lane_mask lanes, const access& what, const lane_addresses& addresses,
                 lane_pointers& into) {
  lane_addresses reported{};
  std::array<lane_mask, 6> lanes_in_space{};
  for (const unsigned lane : lanes_of{lanes}) {
    const std::uint64_t address = addresses[lane];
    const region within = find_region(w, at, what.space, address);
    const std::uint64_t offset = address - within.address;
    if (!permits(within, what) || offset > within.size - what.width || address % what.alignment != 0) {
      into[lane] = forgive_or_raise(w, at, lane, what, address, within);
    } else {
      into[lane] = within.host + offset + std::size_t{lane} * within.lane_stride;
      if (within.space == state_space::shared && w.parent.copies.any_in_flight()) {
        check_not_in_flight(w, at, lane, what, into[lane]);
      }
    }
    reported[lane] = within.reported_address + offset;
    lanes_in_space[static_cast<int>(within.space)] |= lane_mask{1} << lane;
  }
  if (!w.runner.launch.observers.wants_accesses()) return;
  for (const state_space space :
       {state_space::global, state_space::shared, state_space::local, state_space::constant}) {
    const lane_mask some = lanes_in_space[static_cast<int>(space)];
    if (some != 0) notify(w, at, some, in_space(what, space), reported);
  }
}

}  // namespace

void read_addresses(const warp& w, const address_operand& from, lane_addresses& into) {
  const auto offset = static_cast<std::uint64_t>(from.offset);
  if (from.is_wide) {
    const std::uint64_t* base = w.values<std::uint64_t>(from.base);
    const std::uint64_t kept_bits = from.space == state_space::shared ? UINT32_MAX : UINT64_MAX;
    WARPMEM_EACH_LANE(i) into[i] = (base[i] + offset) & kept_bits;
  } else {
    const std::uint32_t* base = w.values<std::uint32_t>(from.base);
    WARPMEM_EACH_LANE(i) into[i] = static_cast<std::uint32_t>(base[i] + offset);
  }
  if (from.space == state_space::constant) {
    WARPMEM_EACH_LANE(i) into[i] = address_map::of_constant(into[i]);
  }
}

void notify(warp& w, const op& at, lane_mask lanes, const access& what, const lane_addresses& addresses) {
  if (!what.is_observed || what.space == state_space::parameter) return;
  const bool was_traced = w.registers.is_traced;
  w.runner.launch.observers.access({at.site, what.kind, what.space, what.width, lanes, addresses.data(), w.parent.id,
                                    w.index, w.runner.index, w.current->depth, w.call_sites(), &w.registers,
                                    at.arg.data(), what.holders, what.held});
  if ((w.registers.is_traced && !was_traced) || w.registers.gives_way) w.pause();
}

void notify_print(warp& w, const op& at, unsigned lane, std::uint64_t address, std::uint32_t size) {
  for (execution_listener* each : w.runner.launch.observers.listeners()) {
    const region within = find_region(w, at, state_space::generic, address);
    each->print(w.event(at, lane_bits[lane]), within.space, within.reported_address + address - within.address, size);
  }
}

void locate(warp& w, const op& at, lane_mask lanes, const access& what, lane_addresses& addresses,
            lane_pointers& into) {
  const std::uint64_t first = addresses[*lanes_of{lanes} % warp_size];  // GCC 14 cannot see that there is a lane
  if (lanes != all_lanes) {
    WARPMEM_EACH_LANE(i) addresses[i] = (lanes & lane_bits[i]) != 0 ? addresses[i] : first;
  }
  const region within = find_region(w, at, what.space, first);
  // An offset is in bounds if neither it nor its distance to the last valid offset is negative.
  const std::uint64_t last = within.size - what.width;
  const auto host = reinterpret_cast<std::uint64_t>(within.host);
  auto* pointers = reinterpret_cast<std::uint64_t*>(into.data());
  std::uint64_t signs = 0, low_bits = 0;
  WARPMEM_EACH_LANE(i) {
    const std::uint64_t offset = addresses[i] - within.address;
    signs |= offset | (last - offset);
    low_bits |= addresses[i];
    pointers[i] = host + offset;
  }
  if (signs >> 63 != 0 || (low_bits & (what.alignment - 1)) != 0 || !permits(within, what)) {
    return locate_each(w, at, lanes, what, addresses, into);
  }
  if (within.lane_stride != 0) {
    WARPMEM_EACH_LANE(i) pointers[i] += i * within.lane_stride;
  }
  if (within.space == state_space::shared && w.parent.copies.any_in_flight()) {
    for (const unsigned lane : lanes_of{lanes}) check_not_in_flight(w, at, lane, what, into[lane]);
  }
  if (w.runner.launch.observers.wants_accesses()) {
    lane_addresses reported;
    WARPMEM_EACH_LANE(i) reported[i] = addresses[i] - within.address + within.reported_address;
    notify(w, at, lanes, in_space(what, within.space), reported);
  }
}

std::byte* locate_one(warp& w, const op& at, unsigned lane, const access& what, std::uint64_t address) {
  lane_addresses addresses;
  lane_pointers pointers;
  addresses[lane] = address;
  locate_each(w, at, lane_mask{1} << lane, what, addresses, pointers);
  return pointers[lane];
}

}  // namespace warpmem::executor
