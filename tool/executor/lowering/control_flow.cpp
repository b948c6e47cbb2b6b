#include "executor/lowering/control_flow.hpp"

#include <algorithm>

namespace warpmem::executor {
namespace {

constexpr unsigned max_loop_depth = 256;
constexpr std::uint32_t unvisited = 0;
constexpr std::uint32_t excluded = UINT32_MAX;

bool is_branch(const ptx::instruction& each) { return each.opcode == "bra" || each.opcode == "brx"; }
bool ends_block(const ptx::instruction& each) {
  return is_branch(each) || each.opcode == "ret" || each.opcode == "exit" || each.opcode == "trap";
}

}  // namespace

control_flow::control_flow(const ptx::function& source) : source_(source) {
  const auto count = static_cast<std::uint32_t>(source.instructions.size());
  std::vector<bool> is_leader(count + 1);
  is_leader[0] = is_leader[count] = true;
  for (std::uint32_t i = 0; i < count; ++i) {
    if (ends_block(source.instructions[i])) is_leader[i + 1] = true;
  }
  for (const auto& [name, position] : source.labels) is_leader[position] = true;
  for (std::uint32_t i = 0; i <= count; ++i) {
    if (is_leader[i]) blocks.push_back({i, i, i < count, {}});
    blocks.back().end = std::min(i + 1, count);
    block_at_.push_back(blocks.size() - 1);
  }

  for (std::uint32_t i = 0; i + 1 < blocks.size(); ++i) {
    basic_block& each = blocks[i];
    const ptx::instruction& last = source.instructions[each.end - 1];
    each.falls_through = !ends_block(last) || last.guard;
    if (is_branch(last)) each.successors = targets(last);
    if (each.falls_through) each.successors.push_back(i + 1);
    // The successor that is searched last is laid out first, which keeps the order of the text where it can be kept.
    std::ranges::sort(each.successors, std::greater{});
  }

  order_.assign(blocks.size(), unvisited);
  low_.resize(blocks.size());
  lay_out({0}, 0);
}

std::vector<std::uint32_t> control_flow::targets(const ptx::instruction& branch) const {
  const std::string name = branch.operands.empty() ? "" : branch.operands.back().name;
  const auto block_of = [&](const std::string& label) {
    // A table inside braces lists labels without their scope's suffix.
    auto found = source_.labels.find(label + name.substr(std::min(name.find('@'), name.size())));
    if (found == source_.labels.end()) found = source_.labels.find(label);
    if (found == source_.labels.end()) throw ptx::syntax_error(branch.ptx_line, "there is no label '" + label + "'");
    return block_at_[found->second];
  };
  if (branch.opcode == "bra") return {block_of(name)};
  const auto table = source_.branch_targets.find(name);
  if (table == source_.branch_targets.end()) throw ptx::syntax_error(branch.ptx_line, "there is no table " + name);
  std::vector<std::uint32_t> result;
  for (const std::string& label : table->second) result.push_back(block_of(label));
  return result;
}

// Tarjan's search for strongly connected components, from each root, over the blocks that are marked unvisited. Each
// component that has a cycle is a loop: its first block is its header, and the rest is laid out in the same way.
void control_flow::lay_out(const std::vector<std::uint32_t>& roots, unsigned depth) {
  std::vector<std::vector<std::uint32_t>> components;
  std::vector<std::uint32_t> open;
  std::vector<std::pair<std::uint32_t, std::size_t>> search;  // a block, and its next successor
  std::uint32_t counter = 0;
  const auto visit = [&](std::uint32_t block) {
    order_[block] = low_[block] = ++counter;
    open.push_back(block);
    search.emplace_back(block, 0);
  };
  for (const std::uint32_t root : roots) {
    if (order_[root] == unvisited) visit(root);
    while (!search.empty()) {
      const auto [block, position] = search.back();
      if (position < blocks[block].successors.size()) {
        ++search.back().second;
        const std::uint32_t next = blocks[block].successors[position];
        order_[next] == unvisited ? visit(next) : void(low_[block] = std::min(low_[block], order_[next]));
        continue;
      }
      search.pop_back();
      if (!search.empty()) low_[search.back().first] = std::min(low_[search.back().first], low_[block]);
      if (low_[block] != order_[block]) continue;
      const auto first = std::find(open.rbegin(), open.rend(), block).base() - 1;
      for (const std::uint32_t member : components.emplace_back(first, open.end())) order_[member] = excluded;
      open.erase(first, open.end());
    }
  }

  for (auto each = components.rbegin(); each != components.rend(); ++each) {
    const std::uint32_t header = each->front();
    const std::vector<std::uint32_t>& successors = blocks[header].successors;
    layout.push_back({header, false});
    if (each->size() == 1 && std::ranges::find(successors, header) == successors.end()) continue;
    if (depth == max_loop_depth) {
      throw ptx::syntax_error(source_.instructions[blocks[header].begin].ptx_line, "loops nest deeper than 256");
    }
    for (std::size_t i = 1; i < each->size(); ++i) order_[(*each)[i]] = unvisited;
    lay_out(successors, depth + 1);
    layout.push_back({header, true});
  }
}

}  // namespace warpmem::executor
