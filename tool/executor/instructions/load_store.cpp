// ld and st, and the fences that go with them.
#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/lanes.hpp"

namespace warpmem::executor {
namespace {

using ptx::state_space;

// What op::mode holds for a load or a store, whose values are in arg[0] to arg[3].
enum mode_index : std::uint8_t { element_count, polls };

template <class T>
using in_register = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <class T>
in_register<T> read(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;  // NOLINT(bugprone-signed-char-misuse): a signed load extends its sign
}

// Moves each element between the registers and `pointer(lane)`.
template <class T, bool Stores, class Pointer>
[[gnu::always_inline]] inline void transfer(warp& w, const op& o, lane_mask lanes, Pointer pointer) {
  const unsigned count = o.mode[element_count];
  for (unsigned element = 0; element < count; ++element) {
    auto* values = w.values<in_register<T>>(o.arg[element]);
    const auto move = [&](unsigned lane) {
      std::byte* bytes = pointer(lane) + element * sizeof(T);
      if constexpr (Stores) {
        std::memcpy(bytes, &values[lane], sizeof(T));
      } else {
        values[lane] = read<T>(bytes);
      }
    };
    if (lanes == all_lanes) {
#pragma GCC unroll 8
      for (unsigned lane = 0; lane < warp_size; ++lane) move(lane);
    } else {
      for (const unsigned lane : lanes_of{lanes}) move(lane);
    }
  }
}

template <class T, bool Stores>
const op* in_memory(warp& w, const op& o, lane_mask lanes) {
  const std::uint32_t width = sizeof(T) * o.mode[element_count];
  lane_addresses addresses;
  lane_pointers pointers;
  read_addresses(w, address_of(o), addresses);
  locate(w, o, lanes, {Stores ? access_kind::store : access_kind::load, o.space, width, width}, addresses, pointers);
  transfer<T, Stores>(w, o, lanes, [&](unsigned lane) { return pointers[lane]; });
  if (!Stores && o.mode[polls] != 0) {
    std::uint64_t digest = lanes;
    for (const unsigned lane : lanes_of{lanes})
      digest = digest * 1000003 + addresses[lane] * 31 + read<T>(pointers[lane]);
    w.note_poll(o, digest);
  }
  return &o + 1;
}

// The inner loop of most tiled kernels: a whole warp within one shared variable, in 32-bit arithmetic.
template <class T, bool Stores>
const op* in_shared(warp& w, const op& o, lane_mask lanes) {
  const std::uint32_t* base = w.values<std::uint32_t>(o.arg.back());
  const std::vector<region>& regions = w.parent.shared_regions;
  const std::size_t index = (base[0] + static_cast<std::uint32_t>(o.value)) >> shared_variable::address_shift;
  if (lanes != all_lanes || index >= regions.size() || w.parent.copies.any_in_flight()) {
    return in_memory<T, Stores>(w, o, lanes);
  }
  const region& within = regions[index];
  const std::uint32_t width = sizeof(T) * o.mode[element_count];
  const auto bias = static_cast<std::uint32_t>(o.value - within.address);
  alignas(64) std::array<std::uint32_t, warp_size> offsets;
  std::uint32_t highest = 0, low_bits = 0;
  WARPMEM_EACH_LANE(i) {
    offsets[i] = base[i] + bias;
    highest = std::max(highest, offsets[i]);
    low_bits |= offsets[i];
  }
  if (std::uint64_t{highest} + width > within.size || ((low_bits | within.address) & (width - 1)) != 0) {
    return in_memory<T, Stores>(w, o, lanes);
  }
  if (w.runner.launch.observers.wants_accesses()) {
    lane_addresses reported;
    WARPMEM_EACH_LANE(i) reported[i] = within.reported_address + offsets[i];
    notify(w, o, lanes, {Stores ? access_kind::store : access_kind::load, state_space::shared, width}, reported);
  }
  transfer<T, Stores>(w, o, lanes, [&, host = within.host](unsigned lane) { return host + offsets[lane]; });
  return &o + 1;
}

// A parameter at a fixed offset, which was checked when it was lowered.
template <class T, bool Stores>
const op* in_frame(warp& w, const op& o, lane_mask lanes) {
  std::byte* first = w.current->memory_of(0) + o.value;
  const std::size_t stride = w.current->code->lane_bytes();
  transfer<T, Stores>(w, o, lanes, [=](unsigned lane) { return first + lane * stride; });
  return &o + 1;
}

template <class T>
const op* from_kernel_parameters(warp& w, const op& o, lane_mask lanes) {
  for (unsigned i = 0; i < o.mode[element_count]; ++i) {
    broadcast(w, o.arg[i], read<T>(w.runner.launch.parameters.data() + o.value + i * sizeof(T)), lanes);
  }
  return &o + 1;
}

struct handlers {
  handler memory, shared, frame, kernel_parameters;
};

template <class T, bool Stores>
constexpr handlers handlers_of{in_memory<T, Stores>, in_shared<T, Stores>, in_frame<T, Stores>,
                               Stores ? nullptr : from_kernel_parameters<T>};

template <bool Stores>
handlers handlers_for(data_type of) {
  if constexpr (!Stores) {
    if (of.is_signed() && of.bits == 8) return handlers_of<std::int8_t, false>;
    if (of.is_signed() && of.bits == 16) return handlers_of<std::int16_t, false>;
  }
  if (of.bits == 8) return handlers_of<std::uint8_t, Stores>;
  if (of.bits == 16) return handlers_of<std::uint16_t, Stores>;
  return of.bits == 32 ? handlers_of<std::uint32_t, Stores> : handlers_of<std::uint64_t, Stores>;
}

void lower_transfer(builder& b, bool stores) {
  const data_type of = b.type();
  const std::span<const ptx::operand> values = b.elements(stores ? 1 : 0);
  if (values.size() != (b.has("v4") ? 4U : b.has("v2") ? 2U : 1U) || (of.bits == 128 && values.size() > 1)) {
    builder::refuse();
  }
  std::array<slot, 4> slots{};
  for (std::size_t i = 0; i < values.size(); ++i) slots[i] = stores ? b.in_raw(values[i], of) : b.out(values[i], of);
  if (of.bits == 128) slots[1] = upper_half(slots[0]);

  const state_space space = b.space();
  const bool is_poll = !stores && b.which({"volatile", "relaxed", "acquire", "cv"}) >= 0;
  if (is_poll && (space == state_space::global || space == state_space::generic)) {
    b.whole.is_ordered = b.whole.may_wait_for_blocks = true;
  }
  const handlers choices = stores ? handlers_for<true>(of) : handlers_for<false>(of);
  const auto emit = [&](handler run, const auto& where) {
    op& made = b.emit(run, {slots[0], slots[1], slots[2], slots[3]}, where);
    made.mode[element_count] = of.bits == 128 ? 2 : values.size();
    made.mode[polls] = is_poll;
  };

  const ptx::operand& place = b.operand(stores ? 0 : 1);
  const auto named = space == state_space::parameter ? b.context.find_symbol(place.name) : std::nullopt;
  if (named && named->space == state_space::parameter) {
    const std::uint64_t start = named->is_in_frame ? local_address::parameters : address_map::parameter_window;
    const std::uint64_t offset = named->address - start + place.value;
    const std::uint64_t size = named->is_in_frame ? b.into.parameter_bytes : b.whole.parameter_bytes;
    if (offset < size && offset + values.size() * of.bits / 8 <= size) {
      return emit(named->is_in_frame ? choices.frame : choices.kernel_parameters, static_cast<std::int64_t>(offset));
    }
  }
  address_operand at = b.address(stores ? 0 : 1, space);
  if (space == state_space::parameter && !named && b.into.source->is_kernel) {
    at = {b.compute(each_lane<address_map::of_parameter>, u64, {address_in_register(b, at)}), true, space, 0};
  }
  emit(at.space == state_space::shared && !at.is_wide && !is_poll ? choices.shared : choices.memory, at);
}

const op* notify_fence(warp& w, const op& o, lane_mask lanes) {
  for (execution_listener* each : w.runner.launch.observers.listeners()) each->fence(w.event(o, lanes));
  return &o + 1;
}

}  // namespace

void lower_load(builder& b) { lower_transfer(b, false); }
void lower_store(builder& b) { lower_transfer(b, true); }

// Memory is always consistent here, provided that blocks which talk to each other share a host thread.
void lower_fence(builder& b) {
  if (b.which({"gl", "gpu", "sys"}) >= 0) b.whole.is_ordered = true;
  for (std::size_t i = 0; i < b.operand_count(); ++i) b.operand(i);
  b.emit(notify_fence, {});
}

}  // namespace warpmem::executor
