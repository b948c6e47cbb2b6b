// NVIDIA does not document the instructions' encoding. The few fields read here were found by comparison with
// nvdisasm's output. Reading them spares users that program, which many toolkits lack.
#include "sass/cubin.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "sass/line_table.hpp"

namespace warpmem::sass {
namespace {

constexpr unsigned branch_opcode = 0x147, exit_opcode = 0x14d, return_opcode = 0x150;

unsigned opcode_of(const machine_instruction& instruction) { return instruction.low & 0x1ff; }
bool is_guarded(const machine_instruction& instruction) { return (instruction.low >> 12 & 0xf) != 7; }

std::optional<machine_access> decode(const machine_instruction& instruction) {
  using enum ptx::state_space;
  const std::uint64_t low = instruction.low, high = instruction.high;
  constexpr std::uint32_t widths[] = {1, 1, 2, 2, 4, 8, 16, 16};
  const auto access = [&](ptx::state_space space, bool is_store) {
    return machine_access{instruction.ptx_line,
                          instruction.ptx_line,
                          space,
                          is_store,
                          widths[high >> 9 & 7],
                          static_cast<std::int32_t>(low >> 32) >> 8};
  };
  switch (opcode_of(instruction)) {
    case 0x180:  // LD
      return access(generic, false);
    case 0x181:  // LDG
      return access(global, false);
    case 0x183:  // LDL
      return access(local, false);
    case 0x184:  // LDS
      return access(shared, false);
    case 0x185:  // ST
      return access(generic, true);
    case 0x186:  // STG
      return access(global, true);
    case 0x187:  // STL
      return access(local, true);
    case 0x188:  // STS
      return access(shared, true);
    default:
      return std::nullopt;
  }
}

// The positions at which basic blocks start.
std::set<std::uint64_t> block_starts(const std::vector<machine_instruction>& code, unsigned architecture) {
  std::set<std::uint64_t> starts;
  for (const machine_instruction& each : code) {
    const unsigned opcode = opcode_of(each);
    const std::uint64_t next = each.position + instruction_bytes;
    if (opcode == branch_opcode || opcode == exit_opcode || opcode == return_opcode) starts.insert(next);
    if (opcode != branch_opcode) continue;
    const auto field = static_cast<std::uint64_t>(static_cast<std::int64_t>(each.low) >> 34);
    starts.insert(next + 4 * (architecture >= 90 ? field << 8 | (each.low >> 16 & 0xff) : field));
  }
  return starts;
}

// The median line of a block's unconditional work, which is not misled by a few moved instructions. 0 if there is none.
std::uint32_t typical_line(std::span<const machine_instruction> block) {
  std::vector<std::uint32_t> lines;
  for (const machine_instruction& each : block) {
    const std::optional<machine_access> access = decode(each);
    if (!is_guarded(each) && !(access && access->space == ptx::state_space::local)) lines.push_back(each.ptx_line);
  }
  std::ranges::sort(lines);
  return lines.empty() ? 0 : lines[lines.size() / 2];
}

}  // namespace

std::vector<machine_access> read_cubin(std::string_view cubin, unsigned architecture) {
  const std::vector<machine_instruction> code = read_instructions(cubin);
  const std::set<std::uint64_t> starts = block_starts(code, architecture);
  std::vector<machine_access> accesses;
  for (auto first = code.begin(), end = first; first != code.end(); first = end) {
    end = std::find_if(first + 1, code.end(),
                       [&](const machine_instruction& each) { return starts.contains(each.position); });
    const std::uint32_t block_line = typical_line({first, end});
    for (const machine_instruction& each : std::span(first, end)) {
      std::optional<machine_access> access = decode(each);
      if (!access) continue;
      if (block_line != 0 && !is_guarded(each)) access->block_line = block_line;
      access->block = first->position;
      access->is_guarded = is_guarded(each);
      accesses.push_back(*access);
    }
  }
  return accesses;
}

}  // namespace warpmem::sass
