// Graphs that are built node by node, and the launch of any graph.
#include "runtime/api.hpp"

using namespace warpmem::runtime;

namespace {

struct executable_graph {
  std::vector<std::pair<cudaGraphNode_t, graph_node>> nodes;  // each with the node that it was copied from
};
using executable_table = handle_table<cudaGraphExec_t, std::shared_ptr<executable_graph>>;

cudaGraphNode_t handle_of(graph_node& node) { return reinterpret_cast<cudaGraphNode_t>(&node); }

template <class Body>
cudaError_t with_graph(cudaGraph_t handle, const Body& body) {
  return api([&] {
    graph* found = global<graph_table>().find(handle);
    return found != nullptr ? body(*found) : cudaErrorInvalidValue;
  });
}

template <class Body>
cudaError_t with_executable(cudaGraphExec_t handle, const Body& body) {
  return api([&] {
    auto* found = global<executable_table>().find(handle);
    return found != nullptr ? body(*found) : cudaErrorInvalidValue;
  });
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

cudaError_t prepare_kernel_node(const cudaKernelNodeParams* launch, work& task) {
  if (launch == nullptr) return cudaErrorInvalidValue;
  if (launch->extra != nullptr) stop_unsupported_call("cudaGraphAddKernelNode with `extra` arguments");
  return prepare_launch(launch->func, launch->gridDim, launch->blockDim, launch->kernelParams, launch->sharedMemBytes,
                        false, task);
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

cudaError_t cudaGraphCreate(cudaGraph_t* made, unsigned) {
  return api([&] { return give(made, global<graph_table>().add({})); });
}
cudaError_t cudaGraphDestroy(cudaGraph_t handle) {
  return with_graph(handle, [&](const graph&) { return global<graph_table>().remove(handle); });
}
cudaError_t cudaGraphClone(cudaGraph_t* made, cudaGraph_t handle) {
  return with_graph(handle, [&](const graph& source) { return give(made, global<graph_table>().add(source)); });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t handle, cudaGraphNode_t* nodes, std::size_t* count) {
  return with_graph(handle, [&](graph& source) {
    if (nodes == nullptr || count == nullptr) return give(count, source.nodes.size());
    for (std::size_t i = 0; i < *count; ++i) nodes[i] = i < source.nodes.size() ? handle_of(source.nodes[i]) : nullptr;
    return give(count, std::min(*count, source.nodes.size()));
  });
}
cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api(
      [&] { return node != nullptr ? give(type, reinterpret_cast<graph_node*>(node)->type) : cudaErrorInvalidValue; });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t*, std::size_t) {
  return add_node(made, handle, cudaGraphNodeTypeEmpty, [](work&) { return cudaSuccess; });
}
cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t*, std::size_t,
                                   const cudaKernelNodeParams* launch) {
  return add_node(made, handle, cudaGraphNodeTypeKernel, [&](work& task) { return prepare_kernel_node(launch, task); });
}
cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t*, std::size_t,
                                   const cudaMemcpy3DParms* copy) {
  return add_node(made, handle, cudaGraphNodeTypeMemcpy,
                  [&](work& task) { return copy != nullptr ? prepare_copy(*copy, task) : cudaErrorInvalidValue; });
}
cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t* after,
                                     std::size_t count, void* to, const void* from, std::size_t size,
                                     cudaMemcpyKind kind) {
  const cudaMemcpy3DParms copy = flat_copy(to, size, from, size, size, 1, kind);
  return cudaGraphAddMemcpyNode(made, handle, after, count, &copy);
}
cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t*, std::size_t,
                                   const cudaMemsetParams* fill) {
  return add_node(made, handle, cudaGraphNodeTypeMemset,
                  [&](work& task) { return fill != nullptr ? prepare_fill(*fill, task) : cudaErrorInvalidValue; });
}
cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t*, std::size_t,
                                 const cudaHostNodeParams* call) {
  return add_node(made, handle, cudaGraphNodeTypeHost, [&](work& task) {
    return call != nullptr ? give(&task, [copy = *call] { copy.fn(copy.userData); }) : cudaErrorInvalidValue;
  });
}
cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t*, std::size_t,
                                       cudaGraph_t child) {
  return add_node(made, handle, cudaGraphNodeTypeGraph, [&](work& task) {
    return with_graph(child,
                      [&](graph& source) { return give(&task, [copy = instantiate(source)] { run_all(copy); }); });
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* launch) {
  return api([&] {
    return node != nullptr ? prepare_kernel_node(launch, reinterpret_cast<graph_node*>(node)->run)
                           : cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t handle, unsigned long long) {
  return with_graph(handle, [&](graph& source) {
    return give(made, global<executable_table>().add(std::make_shared<executable_graph>(instantiate(source))));
  });
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t handle, unsigned long long flags) {
  return cudaGraphInstantiate(made, handle, flags);
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t handle) {
  return with_executable(handle, [&](const auto&) { return global<executable_table>().remove(handle); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  return with_executable(handle, [&](const auto& instance) {
    for (auto& [origin, copy] : instance->nodes) {
      if (origin == node) return prepare_kernel_node(launch, copy.run);
    }
    return cudaErrorInvalidValue;
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t from, cudaGraphExecUpdateResultInfo* info) {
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

cudaError_t cudaGraphUpload(cudaGraphExec_t handle, cudaStream_t) {
  return with_executable(handle, [](const auto&) { return cudaSuccess; });
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t in) {
  return with_executable(handle, [&](const auto& instance) {
    return submit(in, cudaGraphNodeTypeGraph, [instance] { run_all(*instance); });
  });
}
