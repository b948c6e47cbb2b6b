// tensormap.replace and tensormap.cp_fenceproxy. A map is checked when a copy uses it, since it changes a field at a
// time.
#include <cstddef>

#include "executor/instructions/instructions.hpp"
#include "executor/machine/gathering.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/tensor_map.hpp"

namespace warpmem::executor {
namespace {

struct map_field {
  std::string_view name;
  std::uint8_t offset, bytes;
  std::uint8_t count = 0;  // of an array, for which the instruction gives a position
  bool keeps_one_less = false;
};

constexpr map_field map_fields[] = {
    {"global_address", offsetof(tensor_map, address), 8},
    {"global_stride", offsetof(tensor_map, strides), 8, tensor_map::max_rank - 1},
    {"global_dim", offsetof(tensor_map, last), 4, tensor_map::max_rank, true},
    {"box_dim", offsetof(tensor_map, box_last), 4, tensor_map::max_rank, true},
    {"element_stride", offsetof(tensor_map, skipped), 4, tensor_map::max_rank, true},
    {"rank", offsetof(tensor_map, last_dimension), 1},
    {"elemtype", offsetof(tensor_map, type), 1},
    {"interleave_layout", offsetof(tensor_map, interleave), 1},
    {"swizzle_mode", offsetof(tensor_map, swizzle), 1},
    {"fill_mode", offsetof(tensor_map, fills_with_nan), 1},
};

std::byte* locate_map(warp& w, const op& o, unsigned lane, access_kind kind, ptx::state_space space,
                      std::uint64_t address) {
  return locate_one(w, o, lane, {kind, space, sizeof(tensor_map), tensor_map::alignment, false}, address);
}

// arg: the value. mode: the field's position in map_fields, and the position in its array.
const op* replace_field(warp& w, const op& o, lane_mask lanes) {
  const map_field& field = map_fields[o.mode[0]];
  const lane_addresses addresses = addresses_of(w, o);
  for (const unsigned lane : lanes_of{lanes}) {
    const std::uint64_t value = read_lane(w, o.arg[0], lane, field.bytes == 8) - (field.keeps_one_less ? 1 : 0);
    std::byte* map = locate_map(w, o, lane, access_kind::store, o.space, addresses[lane]);
    std::memcpy(map + field.offset + o.mode[1] * field.bytes, &value, field.bytes);
  }
  return &o + 1;
}

// arg: the addresses of the target and of the source.
const op* copy_map(warp& w, const op& o, lane_mask) {
  const std::byte* source =
      locate_map(w, o, 0, access_kind::load, ptx::state_space::shared, *w.values<std::uint64_t>(o.arg[1]));
  std::byte* target =
      locate_map(w, o, 0, access_kind::store, ptx::state_space::global, *w.values<std::uint64_t>(o.arg[0]));
  std::memmove(target, source, sizeof(tensor_map));
  return &o + 1;
}

}  // namespace

void lower_tensor_map_replace(builder& b) {
  const map_field* field = std::ranges::find_if(map_fields, [&](const map_field& each) { return b.has(each.name); });
  if (field == std::end(map_fields)) builder::refuse();
  const std::uint64_t position = field->count != 0 ? b.operand(1).value : 0;
  if (field->count != 0 && (b.operand(1).kind != ptx::operand::form::integer || position > field->count))
    builder::refuse();
  const slot value = b.in(field->count != 0 ? 2 : 1, field->bytes == 8 ? u64 : u32);
  // CUTLASS sets five strides, and a map has only four.
  if (field->count != 0 && position == field->count) return lower_ignored(b);
  b.emit(replace_field, {value}, b.address(0, b.space())).mode = {static_cast<std::uint8_t>(field - map_fields),
                                                                  static_cast<std::uint8_t>(position)};
}

void lower_tensor_map_copy(builder& b) {
  if (b.operand(2).value != sizeof(tensor_map)) builder::refuse();
  b.emit(gather_warp, {});
  const slot target = address_in_register(b, 0, ptx::state_space::global);
  b.emit(copy_map, {target, address_in_register(b, 1, ptx::state_space::shared)});
}

}  // namespace warpmem::executor
