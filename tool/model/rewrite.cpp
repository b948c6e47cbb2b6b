#include "model/rewrite.hpp"

#include <algorithm>
#include <charconv>

namespace warpmem::model {
namespace {

constexpr std::uint32_t widest_known = 16;

bool is_load(const ptx::instruction& instruction) { return instruction.opcode == "ld" || instruction.opcode == "ldu"; }

bool names_space(const ptx::instruction& instruction, std::string_view space) {
  return std::ranges::any_of(instruction.modifiers, [&](const std::string& each) { return each.starts_with(space); });
}

// Parameters and constants become operands of arithmetic, so the machine code's loads say nothing about them.
bool is_plain_access(const ptx::instruction& instruction) {
  return (is_load(instruction) || instruction.opcode == "st") && !names_space(instruction, "param") &&
         !names_space(instruction, "const") && !instruction.has("async") && width_of(instruction) <= widest_known;
}

bool implements(const sass::machine_access& access, const ptx::instruction& instruction) {
  if (!is_plain_access(instruction) || access.is_store == is_load(instruction)) return false;
  return access.space != ptx::state_space::local ||
         !(names_space(instruction, "global") || names_space(instruction, "shared"));
}

void settle(rewrite& result, std::uint32_t width, const std::vector<sass::machine_access>& accesses) {
  if (accesses.empty()) {
    result.kind = rewrite::form::removed;
    return;
  }
  const auto [narrowest, widest] = std::ranges::minmax(accesses, {}, &sass::machine_access::width);
  result.copies = accesses.size();
  if (widest.width >= width) {
    result.is_uneven = narrowest.width != widest.width;
    if (widest.width == width) return;
    result.kind = rewrite::form::widened;
    result.pieces = {{0, widest.width}};
    return;
  }
  // The copies that unrolling makes of one piece lie whole vectors apart.
  result.kind = rewrite::form::narrowed;
  for (const sass::machine_access& each : accesses) {
    result.pieces.push_back({static_cast<std::uint32_t>(each.offset) % width / each.width * each.width, each.width});
  }
  std::ranges::sort(result.pieces);
  result.pieces.erase(std::ranges::unique(result.pieces).begin(), result.pieces.end());
  result.copies /= result.pieces.size();
}

const ptx::operand* address_of(const ptx::instruction& instruction) {
  const auto found = std::ranges::find(instruction.operands, ptx::operand::form::address, &ptx::operand::kind);
  return found != instruction.operands.end() ? &*found : nullptr;
}

// ptxas may merge nearby loads and then split the vector again, which leaves all the pieces on the first one's line.
// Each goes back to the later load that has none and lies at the same distance.
void return_strays(const std::vector<ptx::instruction>& instructions,
                   std::vector<std::vector<sass::machine_access>>& own) {
  for (std::size_t keeper = 0; keeper < instructions.size(); ++keeper) {
    const ptx::operand* kept = address_of(instructions[keeper]);
    if (own[keeper].size() < 2 || own[keeper][0].space == ptx::state_space::global || kept == nullptr) continue;
    const std::vector<sass::machine_access> pool = own[keeper];
    for (std::size_t other = keeper + 1; other < instructions.size() && instructions[other].opcode != "bra"; ++other) {
      const ptx::operand* address = address_of(instructions[other]);
      if (!own[other].empty() || address == nullptr || address->name != kept->name ||
          !implements(pool[0], instructions[other]))
        continue;
      const std::int64_t distance = address->value - kept->value;
      if (distance == 0 || std::abs(distance) >= widest_known) continue;
      const auto stays = [&](const sass::machine_access& each) {
        return std::ranges::none_of(pool, [&](const sass::machine_access& anchor) {
          return each.offset - anchor.offset == distance &&
                 (distance < 0 ? -distance >= each.width : distance >= anchor.width);
        });
      };
      const auto strays = std::ranges::partition(own[keeper], stays);
      own[other].assign(strays.begin(), strays.end());
      own[keeper].erase(strays.begin(), strays.end());
    }
  }
}

// Finds the loads that run only for the lanes of a guarded store.
void find_sunk_loads(const std::vector<ptx::instruction>& instructions,
                     const std::vector<std::vector<sass::machine_access>>& own, std::vector<rewrite>& rewrites) {
  for (std::size_t store = 0; store < instructions.size(); ++store) {
    if (is_load(instructions[store]) || !instructions[store].guard || own[store].size() != 1) continue;
    if (own[store][0].is_guarded) continue;
    for (std::size_t load = store; load-- > 0 && instructions[load].opcode != "bra";) {
      if (is_load(instructions[load]) && !instructions[load].guard && own[load].size() == 1 &&
          own[load][0].block == own[store][0].block)
        rewrites[load].sunk_by = store - load;
    }
  }
}

// Whether a spill saves a caller's register before the function's first line, or restores one saved `on_entry`.
bool saves_or_restores(const sass::machine_access& spill, const std::vector<sass::machine_access>& on_entry,
                       std::uint32_t first_line) {
  return spill.ptx_line < first_line || std::ranges::any_of(
                                            on_entry,
                                            [&](const sass::machine_access& each) {
                                              return each.ptx_line < first_line && each.offset == spill.offset;
                                            });
}

// Whether one comparison decides when a loop ends. If not, its copies are a complete unrolling with early exits.
bool is_counted(const ptx::function& function, const unrolled_loop& loop) {
  const auto body = std::span(function.instructions).subspan(loop.first, loop.last + 1 - loop.first);
  const ptx::operand* condition = nullptr;
  unsigned exits = 0;
  for (const ptx::instruction& each : body) {
    if (each.opcode != "bra" || !each.guard || each.operands.empty()) continue;
    const auto label = function.labels.find(each.operands[0].name);
    if (label != function.labels.end() && label->second > loop.first && label->second <= loop.last) continue;
    ++exits;
    condition = &*each.guard;
  }
  return exits == 1 && std::ranges::any_of(body, [&](const ptx::instruction& each) {
           return each.opcode == "setp" && !each.operands.empty() && each.operands[0].name == condition->name;
         });
}

std::vector<unrolled_loop> find_unrolled_loops(const ptx::function& function, const std::vector<rewrite>& rewrites) {
  // With an unsigned counter there is an eighth copy, for a loop that starts past its end.
  const auto is_unrolled = [](const rewrite& each) { return each.copies == 4 + 2 + 1 || each.copies == 8; };
  std::vector<unrolled_loop> loops;
  std::uint32_t free_from = 1;  // only innermost loops count, and one is entered from the instruction before it
  for (std::uint32_t last = 0; last < function.instructions.size(); ++last) {
    const ptx::instruction& branch = function.instructions[last];
    if (branch.opcode != "bra" || branch.operands.empty()) continue;
    const auto label = function.labels.find(branch.operands[0].name);
    if (label == function.labels.end() || label->second > last) continue;
    const std::uint32_t first = label->second;
    const auto body = std::span(rewrites).subspan(first, last - first);
    if (first >= free_from && std::ranges::any_of(body, is_unrolled) && is_counted(function, {first, last}))
      loops.push_back({first, last});
    free_from = last + 1;
  }
  return loops;
}

}  // namespace

std::uint32_t width_of(const ptx::instruction& instruction) {
  std::uint32_t elements = 1, bits = 0;
  for (const std::string& modifier : instruction.modifiers) {
    std::uint32_t number = 0;
    const char* end = modifier.data() + modifier.size();
    if (modifier.size() < 2 || std::from_chars(modifier.data() + 1, end, number).ptr != end) continue;
    (modifier[0] == 'v' ? elements : bits) = number;
  }
  return std::max(elements * bits / 8, 1U);
}

function_rewrite match(const ptx::function& function, std::uint32_t previous_end,
                       std::span<const sass::machine_access> code) {
  const std::vector<ptx::instruction>& instructions = function.instructions;
  function_rewrite result;
  result.instructions.resize(instructions.size());
  std::vector<std::vector<sass::machine_access>> own(instructions.size());
  // A function's opening brace has the code that saves registers. It goes to the first instruction.
  const auto first_from = [&](std::uint32_t line) {
    return line > previous_end ? std::ranges::lower_bound(instructions, line, {}, &ptx::instruction::ptx_line)
                               : instructions.end();
  };
  for (const sass::machine_access& access : code) {
    const auto at = first_from(access.ptx_line);
    if (at == instructions.end()) continue;
    // Inline assembly can put several instructions on a line. The access then goes to each that it fits.
    bool is_placed = false;
    for (auto each = at; each != instructions.end() && each->ptx_line == access.ptx_line; ++each) {
      const std::size_t index = each - instructions.begin();
      if (implements(access, *each)) {
        own[index].push_back(access);
        is_placed = true;
      } else if ((each->opcode == "atom" || each->opcode == "red") && access.space == ptx::state_space::shared) {
        result.instructions[index].kind = rewrite::form::retried;
      }
    }
    if (is_placed || access.space != ptx::state_space::local) continue;
    std::vector<sass::machine_access>& on_entry = result.instructions[0].spills;
    if (!function.is_kernel && saves_or_restores(access, on_entry, instructions[0].ptx_line)) {
      // That happens once for each call, however many ways out the function has.
      const auto is_twin = [&](const sass::machine_access& each) {
        return each.is_store == access.is_store && each.offset == access.offset;
      };
      if (std::ranges::none_of(on_entry, is_twin)) on_entry.push_back(access);
    } else {
      const auto trigger = first_from(access.block_line);
      result.instructions[(trigger != instructions.end() ? trigger : at) - instructions.begin()].spills.push_back(
          access);
    }
  }
  return_strays(instructions, own);
  for (std::size_t i = 0; i < instructions.size(); ++i) {
    if (is_plain_access(instructions[i])) settle(result.instructions[i], width_of(instructions[i]), own[i]);
  }
  find_sunk_loads(instructions, own, result.instructions);
  result.loops = find_unrolled_loops(function, result.instructions);
  return result;
}

}  // namespace warpmem::model
