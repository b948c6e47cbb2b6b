#include "executor/lowering/uses.hpp"

#include <algorithm>
#include <unordered_map>

#include "executor/lowering/registers.hpp"

namespace warpmem::executor {
namespace {

// Each is a list of instructions. They come in the order of the layout.
std::vector<std::vector<std::uint32_t>> find_runs(const ptx::function& source, const control_flow& flow) {
  std::vector<unsigned> ways_in(flow.blocks.size());
  ways_in[0] = 1;
  for (const auto& [block, is_loop_end] : flow.layout) {
    if (is_loop_end) continue;
    for (const std::uint32_t next : flow.blocks[block].successors) ++ways_in[next];
  }
  std::vector<std::vector<std::uint32_t>> runs;
  std::vector<std::optional<std::size_t>> continued_run(flow.blocks.size());
  for (const auto& [index, is_loop_end] : flow.layout) {
    if (is_loop_end) continue;
    const auto new_run = [&] { return runs.emplace_back(), runs.size() - 1; };
    const basic_block& block = flow.blocks[index];
    const std::optional<std::size_t> continued = continued_run[index];
    std::size_t run = continued ? *continued : new_run();
    for (std::uint32_t i = block.begin; i < block.end; ++i) {
      runs[run].push_back(i);
      const std::string& opcode = source.instructions[i].opcode;
      if (opcode == "call" || opcode == "ret" || opcode == "exit") run = new_run();
    }
    if (block.successors.size() == 1 && ways_in[block.successors[0]] == 1) continued_run[block.successors[0]] = run;
  }
  return runs;
}

// What a register does between runs.
struct register_history {
  unsigned writes = 0;
  std::vector<std::uint32_t> last_writers;  // of each run that writes it
  std::size_t last_writing_run = 0;
  std::vector<register_read> outside_reads;  // by runs that have not written it yet
  std::size_t first_reading_run = SIZE_MAX;
};

bool loads_constant(const ptx::function& source, const ptx::instruction& each) {
  if (each.guard || each.operands.size() != 2) return false;
  const ptx::operand& from = each.operands[1];
  if (each.opcode == "mov") return from.name.empty() && from.elements.empty();
  if (each.opcode != "ld") return false;
  if (each.has("const")) return !from.name.starts_with('%');
  return source.is_kernel && std::ranges::count(source.parameters, from.name, &ptx::variable::name) != 0;
}

}  // namespace

use_table find_uses(const ptx::function& source, const control_flow& flow) {
  use_table uses{std::vector<result_uses>(source.instructions.size()), {}};
  std::unordered_map<std::string_view, register_history> histories;
  const std::vector<std::vector<std::uint32_t>> runs = find_runs(source, flow);
  for (std::size_t run = 0; run < runs.size(); ++run) {
    std::unordered_map<std::string_view, std::uint32_t> writers;
    for (const std::uint32_t i : runs[run]) {
      const ptx::instruction& each = source.instructions[i];
      // A write under a guard may leave the old value, so it counts as a read too.
      for_each_name(each, [&](const std::string& name, std::size_t position, bool is_written) {
        if (is_written && !each.guard) return;
        if (const auto writer = writers.find(name); writer != writers.end()) {
          return uses.of_result[writer->second].reads.push_back({i, position});
        }
        register_history& history = histories[name];
        history.outside_reads.push_back({i, position});
        history.first_reading_run = std::min(history.first_reading_run, run);
      });
      for_each_name(each, [&](const std::string& name, std::size_t, bool is_written) {
        if (!is_written) return;
        writers[name] = i;
        ++histories[name].writes;
      });
    }
    for (const auto& [name, writer] : writers) {
      histories[name].last_writers.push_back(writer);
      histories[name].last_writing_run = run;
    }
  }

  for (const auto& [name, history] : histories) {
    for (const std::uint32_t writer : history.last_writers) {
      if (history.writes == 1 && loads_constant(source, source.instructions[writer]))
        uses.constant_registers.insert(name);
      if (history.outside_reads.empty()) continue;
      result_uses& result = uses.of_result[writer];
      result.leaves_run = true;
      result.is_complete &= history.writes == 1 && history.first_reading_run > history.last_writing_run;
      if (result.is_complete)
        result.reads.insert(result.reads.end(), history.outside_reads.begin(), history.outside_reads.end());
    }
  }
  return uses;
}

}  // namespace warpmem::executor
