#include "model/pipeline.hpp"

#include <algorithm>
#include <array>

namespace warpmem::model {
namespace {

// The scheduling fields are those that Jia and others describe in "Dissecting the NVIDIA Volta GPU Architecture".
struct schedule_fields {
  explicit schedule_fields(const sass::machine_instruction& of)
      : opcode(of.low & 0x1ff), stall(of.high >> 41 & 15), result(of.high >> 46 & 7), awaited(of.high >> 52 & 63) {}

  unsigned opcode;
  unsigned stall;    // cycles until the warp's next instruction
  unsigned result;   // the scoreboard that is busy until its result is there
  unsigned awaited;  // a bit for each scoreboard
};

constexpr unsigned scoreboards = 6;
constexpr unsigned on_chip_cycles = 24, barrier_cycles = 30;
constexpr unsigned barrier_opcode = 0x11d, no_opcode = 0x118;

bool is_among(unsigned opcode, std::initializer_list<unsigned> all) { return std::ranges::count(all, opcode) != 0; }
// LD, LDG, LDL, ATOM, ATOMG of integers, floats and compare-and-swap, and TLD.
bool goes_to_memory(unsigned opcode) {
  return is_among(opcode, {0x180, 0x181, 0x183, 0x18a, 0x1a8, 0x1a3, 0x1a9, 0x166, 0x167});
}
bool combines_lanes(unsigned opcode) { return is_among(opcode, {0x086, 0x1c4}); }     // VOTEU and REDUX
bool ends_block(unsigned opcode) { return is_among(opcode, {0x147, 0x14d, 0x150}); }  // BRA, EXIT and RET

struct issued_load {
  std::uint32_t ptx_line, block, trip;
};

// Goes through the code in its order, as if no branch were taken.
std::vector<issued_load> follow(std::span<const sass::machine_instruction> code, pipeline& result) {
  std::vector<issued_load> loads;
  std::array<std::uint64_t, scoreboards> ready_cycle{};
  std::array<std::uint32_t, scoreboards> ready_trip{};
  std::uint64_t cycle = 0;
  std::uint32_t block = 0, trip = 0;
  for (const sass::machine_instruction& each : code) {
    const schedule_fields fields(each);
    if (fields.opcode == no_opcode) continue;
    const std::uint64_t start = cycle;
    for (unsigned board = 0; board < scoreboards; ++board) {
      if ((fields.awaited >> board & 1) == 0) continue;
      cycle = std::max(cycle, ready_cycle[board]);
      trip = std::max(trip, ready_trip[board]);
    }
    if (fields.result < scoreboards && goes_to_memory(fields.opcode)) {
      ready_trip[fields.result] = trip + 1;
      loads.push_back({each.ptx_line, block, trip});
    } else if (fields.result < scoreboards) {
      ready_cycle[fields.result] = cycle + on_chip_cycles;
    }
    cycle += std::max(fields.stall, 1U) + (fields.opcode == barrier_opcode ? barrier_cycles : 0);
    block += ends_block(fields.opcode) ? 1 : 0;
    compiled_line& line = result.lines[each.ptx_line];
    ++line.instructions;
    line.cycles += cycle - start;
    line.branches |= ends_block(fields.opcode);
    line.combines_lanes |= combines_lanes(fields.opcode);
  }
  return loads;
}

}  // namespace

pipeline read_pipeline(std::span<const sass::machine_instruction> code) {
  pipeline result;
  const std::vector<issued_load> loads = follow(code, result);
  std::map<std::uint32_t, std::map<std::uint32_t, unsigned>> copies;  // by line, then by block
  for (const issued_load& each : loads) ++copies[each.ptx_line][each.block];

  std::map<std::uint32_t, round_trip> trips;
  for (const issued_load& each : loads) {
    const auto [block, count] =
        *std::ranges::max_element(copies[each.ptx_line], {}, [](const auto& entry) { return entry.second; });
    if (each.block != block) continue;
    std::vector<round_trip::member>& members = trips[each.trip].members;
    const auto found = std::ranges::find(members, each.ptx_line, &round_trip::member::ptx_line);
    ++(found != members.end() ? *found : members.emplace_back(round_trip::member{each.ptx_line, 0, count})).copies;
  }
  for (auto& [number, each] : trips) result.trips.push_back(std::move(each));
  return result;
}

}  // namespace warpmem::model
