// tex1Dfetch: a texel of linear memory, by its index.
#include <algorithm>

#include "executor/instructions/instructions.hpp"
#include "executor/instructions/soft_float.hpp"
#include "executor/machine/lanes.hpp"
#include "executor/machine/report.hpp"

namespace warpmem::executor {
namespace {

std::uint32_t read_channel(const linear_texture& texture, const std::byte* bytes) {
  using format = linear_texture::format;
  std::uint32_t bits = 0;
  std::memcpy(&bits, bytes, texture.channel_bytes);
  if (texture.channel_bytes == 4) return bits;
  if (texture.kind == format::floating) return encode(decode(bits, f16), f32, rounding::nearest_even);
  const unsigned unused = 32 - 8 * texture.channel_bytes;
  const bool is_signed = texture.kind == format::signed_integer;
  const std::int32_t value =
      is_signed ? static_cast<std::int32_t>(bits << unused) >> unused : static_cast<std::int32_t>(bits);
  if (!texture.normalized) return value;
  const auto highest = static_cast<float>(UINT32_MAX >> (unused + (is_signed ? 1 : 0)));
  return std::bit_cast<std::uint32_t>(std::max(static_cast<float>(value) / highest, -1.0F));
}

const op* fetch(warp& w, const op& o, lane_mask lanes) {
  const std::uint64_t* handles = w.values<std::uint64_t>(o.arg[4]);
  while (lanes != 0) {
    const std::uint64_t handle = handles[*lanes_of{lanes}];
    const auto found = w.runner.launch.machine.textures.find(handle);
    if (found == w.runner.launch.machine.textures.end()) {
      raise_fault(w, o, *lanes_of{lanes}, "fetch from a texture object that does not exist",
                  "the handle " + std::to_string(handle) + " was never created, or has been destroyed");
    }
    const linear_texture& texture = found->second;
    const std::uint32_t width = texture.channels * texture.channel_bytes;
    lane_addresses addresses{};
    lane_pointers pointers;
    lane_mask same = 0, in_range = 0;
    for (const unsigned lane : lanes_of{lanes}) {
      if (handles[lane] != handle) continue;
      const std::uint64_t index = w.values<std::uint32_t>(o.arg[5])[lane];
      same |= lane_bits[lane];
      if (index < texture.size / width) in_range |= lane_bits[lane];
      addresses[lane] = texture.address + index * width;
    }
    if (in_range != 0)
      locate(w, o, in_range, {access_kind::texture, ptx::state_space::global, width, 1}, addresses, pointers);
    // A texel that is out of range reads as zero.
    for (const unsigned lane : lanes_of{same}) {
      for (unsigned i = 0; i < 4; ++i) {
        const bool exists = (in_range & lane_bits[lane]) != 0 && i < texture.channels;
        w.values<std::uint32_t>(o.arg[i])[lane] =
            exists ? read_channel(texture, pointers[lane] + i * texture.channel_bytes) : 0;
      }
    }
    lanes &= ~same;
  }
  return &o + 1;
}

}  // namespace

void lower_tex(builder& b) {
  const std::span<const ptx::operand> results = b.elements(0);
  const ptx::operand& place = b.operand(1);
  if (b.type(1) != s32 || results.size() != 4 || place.elements.size() != 1) builder::refuse();
  ptx::operand handle;
  handle.name = place.name;
  const ptx::operand& coordinates = place.elements[0];
  const slot index = b.in(coordinates.elements.empty() ? coordinates : coordinates.elements[0], s32);
  b.emit(fetch, {b.out(results[0], u32), b.out(results[1], u32), b.out(results[2], u32), b.out(results[3], u32),
                 b.in(handle, u64), index});
}

}  // namespace warpmem::executor
