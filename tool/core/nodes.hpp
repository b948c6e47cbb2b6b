// What streams run and graphs hold.
#pragma once

#include "core/handles.hpp"
#include "core/schedule.hpp"

namespace warpmem::core {

struct operation {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  std::vector<step> steps{};           // in order; a child graph has many
  std::vector<std::uint64_t> shape{};  // what an update of an executable graph may not change

  static operation of(cudaGraphNodeType type, work run) {
    return {type, {{std::move(run), type == cudaGraphNodeTypeHost}}};
  }
};

struct graph_node {
  operation what;
  std::vector<std::size_t> dependencies;  // positions in the graph
};

// A node is added after those that it depends on, so running them in order is always right.
struct graph {
  std::vector<graph_node> nodes;
};

using graph_table = handle_table<cudaGraph_t, graph>;

// A node's handle is its graph's with its position, so it is found out when the graph has gone.
struct node_place {
  static constexpr unsigned position_bits = 28;

  cudaGraph_t owner = nullptr;
  std::size_t position = 0;

  static node_place of(cudaGraphNode_t handle) {
    const auto bits = reinterpret_cast<std::uintptr_t>(handle);
    return {reinterpret_cast<cudaGraph_t>(bits >> position_bits), bits % (1 << position_bits)};
  }
  [[nodiscard]] cudaGraphNode_t handle() const {
    return reinterpret_cast<cudaGraphNode_t>(reinterpret_cast<std::uintptr_t>(owner) << position_bits | position);
  }
};

}  // namespace warpmem::core
