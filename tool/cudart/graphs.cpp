// Graphs that are built node by node, and the launch of any graph.
#include "core/graphs.hpp"
#include "core/copies.hpp"
#include "cudart/api.hpp"
#include "cudart/registry.hpp"

using namespace warpmem;
using namespace warpmem::cudart;

namespace {

template <class Body>
cudaError_t with_request(const cudaKernelNodeParams* launch, const Body& body) {
  return api([&] {
    if (launch == nullptr) return cudaErrorInvalidValue;
    if (launch->extra != nullptr) stop_unsupported_call("cudaGraphAddKernelNode with `extra` arguments");
    return body(core::launch_request{find_kernel(launch->func), launch->gridDim, launch->blockDim,
                                     launch->sharedMemBytes, launch->kernelParams});
  });
}

}  // namespace

cudaError_t cudaGraphCreate(cudaGraph_t* made, unsigned flags) { return api(core::create_graph, made, flags); }

cudaError_t cudaGraphDestroy(cudaGraph_t handle) { return api(core::destroy_graph, handle); }

cudaError_t cudaGraphClone(cudaGraph_t* made, cudaGraph_t handle) { return api(core::clone_graph, made, handle); }

cudaError_t cudaGraphGetNodes(cudaGraph_t handle, cudaGraphNode_t* nodes, std::size_t* count) {
  return api(core::get_nodes, handle, nodes, count);
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return api(core::get_node_type, node, type);
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t* after,
                                  std::size_t count) {
  return api(core::add_empty_node, core::node_request{made, handle, after, count});
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaKernelNodeParams* launch) {
  return with_request(launch, [&](const core::launch_request& request) {
    return core::add_kernel_node({made, handle, after, count}, request);
  });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemcpy3DParms* copy) {
  return api(core::add_copy_node, core::node_request{made, handle, after, count}, copy);
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t* after,
                                     std::size_t count, void* to, const void* from, std::size_t size,
                                     cudaMemcpyKind kind) {
  const cudaMemcpy3DParms copy = core::flat_copy(to, size, from, size, size, 1, kind);
  return cudaGraphAddMemcpyNode(made, handle, after, count, &copy);
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t* after,
                                   std::size_t count, const cudaMemsetParams* fill) {
  return api(core::add_fill_node, core::node_request{made, handle, after, count}, fill);
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t* after,
                                 std::size_t count, const cudaHostNodeParams* call) {
  return api(core::add_host_node, core::node_request{made, handle, after, count}, call);
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* made, cudaGraph_t handle, const cudaGraphNode_t* after,
                                       std::size_t count, cudaGraph_t child) {
  return api(core::add_child_node, core::node_request{made, handle, after, count}, child);
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* launch) {
  return with_request(launch,
                      [&](const core::launch_request& request) { return core::set_kernel_node(node, request); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* made, cudaGraph_t handle, unsigned long long flags) {
  return api(core::instantiate_graph, made, handle, flags);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* made, cudaGraph_t handle, unsigned long long flags) {
  return cudaGraphInstantiate(made, handle, flags);
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t handle) { return api(core::destroy_executable, handle); }

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t handle, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  return with_request(launch, [&](const core::launch_request& request) {
    return core::set_executable_kernel_node(handle, node, request);
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t handle, cudaGraph_t from, cudaGraphExecUpdateResultInfo* info) {
  return api(core::update_executable, handle, from, info);
}

cudaError_t cudaGraphUpload(cudaGraphExec_t handle, cudaStream_t in) {
  return api(core::upload_executable, handle, in);
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t in) {
  return api(core::launch_executable, handle, in);
}

WARPMEM_PER_THREAD(cudaGraphUpload, 2)
WARPMEM_PER_THREAD(cudaGraphLaunch, 2)
