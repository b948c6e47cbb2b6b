#include "core/graphs.hpp"

#include "core/copies.hpp"

namespace warpmem::core {
namespace {

struct executable_graph {
  std::vector<std::pair<cudaGraphNode_t, graph_node>> nodes;  // each with the node that it was copied from
};
using executable_table = handle_table<cudaGraphExec_t, std::shared_ptr<executable_graph>>;

cudaGraphNode_t handle_of(graph_node& node) { return reinterpret_cast<cudaGraphNode_t>(&node); }

template <class Body>
cudaError_t with_graph(cudaGraph_t handle, const Body& body) {
  graph* found = global<graph_table>().find(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidValue;
}

template <class Body>
cudaError_t with_executable(cudaGraphExec_t handle, const Body& body) {
  auto* found = global<executable_table>().find(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidValue;
}

// `prepare(task)` fills in the node's work, or gives an error.
template <class Prepare>
cudaError_t add_node(cudaGraphNode_t* made, cudaGraph_t handle, cudaGraphNodeType type, const Prepare& prepare) {
  return with_graph(handle, [&](graph& owner) {
    work task = [] {};
    const cudaError_t status = made != nullptr ? prepare(task) : cudaErrorInvalidValue;
    return status != cudaSuccess ? status : give(made, handle_of(owner.nodes.emplace_back(graph_node{type, task})));
  });
}

executable_graph instantiate(graph& source) {
  executable_graph result;
  for (graph_node& each : source.nodes) result.nodes.emplace_back(handle_of(each), each);
  return result;
}

void run_all(const executable_graph& instance) {
  for (const auto& [origin, node] : instance.nodes) node.run();
}

}  // namespace

cudaError_t create_graph(cudaGraph_t* made) { return give(made, global<graph_table>().add({})); }

cudaError_t destroy_graph(cudaGraph_t handle) {
  return with_graph(handle, [&](const graph&) { return global<graph_table>().remove(handle); });
}

cudaError_t clone_graph(cudaGraph_t* made, cudaGraph_t handle) {
  return with_graph(handle, [&](const graph& source) { return give(made, global<graph_table>().add(source)); });
}

cudaError_t get_nodes(cudaGraph_t handle, cudaGraphNode_t* nodes, std::size_t* count) {
  return with_graph(handle, [&](graph& source) {
    if (nodes == nullptr || count == nullptr) return give(count, source.nodes.size());
    for (std::size_t i = 0; i < *count; ++i) nodes[i] = i < source.nodes.size() ? handle_of(source.nodes[i]) : nullptr;
    return give(count, std::min(*count, source.nodes.size()));
  });
}

cudaError_t get_node_type(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return node != nullptr ? give(type, reinterpret_cast<graph_node*>(node)->type) : cudaErrorInvalidValue;
}

cudaError_t add_empty_node(cudaGraphNode_t* made, cudaGraph_t handle) {
  return add_node(made, handle, cudaGraphNodeTypeEmpty, [](work&) { return cudaSuccess; });
}

cudaError_t add_kernel_node(cudaGraphNode_t* made, cudaGraph_t handle, const launch_request& launch) {
  return add_node(made, handle, cudaGraphNodeTypeKernel, [&](work& task) { return prepare_launch(launch, task); });
}

cudaError_t add_copy_node(cudaGraphNode_t* made, cudaGraph_t handle, const cudaMemcpy3DParms* copy) {
  return add_node(made, handle, cudaGraphNodeTypeMemcpy,
                  [&](work& task) { return copy != nullptr ? prepare_copy(*copy, task) : cudaErrorInvalidValue; });
}

cudaError_t add_fill_node(cudaGraphNode_t* made, cudaGraph_t handle, const cudaMemsetParams* fill) {
  return add_node(made, handle, cudaGraphNodeTypeMemset,
                  [&](work& task) { return fill != nullptr ? prepare_fill(*fill, task) : cudaErrorInvalidValue; });
}

cudaError_t add_host_node(cudaGraphNode_t* made, cudaGraph_t handle, const cudaHostNodeParams* call) {
  return add_node(made, handle, cudaGraphNodeTypeHost, [&](work& task) {
    return call != nullptr ? give(&task, [copy = *call] { copy.fn(copy.userData); }) : cudaErrorInvalidValue;
  });
}

cudaError_t add_child_node(cudaGraphNode_t* made, cudaGraph_t handle, cudaGraph_t child) {
  return add_node(made, handle, cudaGraphNodeTypeGraph, [&](work& task) {
    return with_graph(child,
                      [&](graph& source) { return give(&task, [copy = instantiate(source)] { run_all(copy); }); });
  });
}

cudaError_t set_kernel_node(cudaGraphNode_t node, const launch_request& launch) {
  return node != nullptr ? prepare_launch(launch, reinterpret_cast<graph_node*>(node)->run) : cudaErrorInvalidValue;
}

cudaError_t instantiate_graph(cudaGraphExec_t* made, cudaGraph_t handle) {
  return with_graph(handle, [&](graph& source) {
    return give(made, global<executable_table>().add(std::make_shared<executable_graph>(instantiate(source))));
  });
}

cudaError_t destroy_executable(cudaGraphExec_t handle) {
  return with_executable(handle, [&](const auto&) { return global<executable_table>().remove(handle); });
}

cudaError_t set_executable_kernel_node(cudaGraphExec_t handle, cudaGraphNode_t node, const launch_request& launch) {
  return with_executable(handle, [&](const auto& instance) {
    for (auto& [origin, copy] : instance->nodes) {
      if (origin == node) return prepare_launch(launch, copy.run);
    }
    return cudaErrorInvalidValue;
  });
}

cudaError_t update_executable(cudaGraphExec_t handle, cudaGraph_t from, cudaGraphExecUpdateResultInfo* info) {
  return with_executable(handle, [&](const auto& instance) {
    return with_graph(from, [&](const graph& source) {
      const bool matches = source.nodes.size() == instance->nodes.size();
      give(info, cudaGraphExecUpdateResultInfo{
                     matches ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged, nullptr, nullptr});
      for (std::size_t i = 0; matches && i < source.nodes.size(); ++i) instance->nodes[i].second = source.nodes[i];
      return matches ? cudaSuccess : cudaErrorGraphExecUpdateFailure;
    });
  });
}

cudaError_t upload_executable(cudaGraphExec_t handle) {
  return with_executable(handle, [](const auto&) { return cudaSuccess; });
}

cudaError_t launch_executable(cudaGraphExec_t handle, cudaStream_t in) {
  return with_executable(handle, [&](const auto& instance) {
    return submit(in, cudaGraphNodeTypeGraph, [instance] { run_all(*instance); });
  });
}

}  // namespace warpmem::core
