// Graphs that are built node by node, and the launch of any graph.
#include "core/graphs.hpp"
#include "core/libraries.hpp"
#include "driver/launch.hpp"
#include "driver/transfers.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

CUresult with_request(const CUDA_KERNEL_NODE_PARAMS* launch,
                      const std::function<cudaError_t(const core::launch_request&)>& body) {
  if (launch == nullptr) return CUDA_ERROR_INVALID_VALUE;
  return without_context([&] {
    const void* handle = launch->func != nullptr ? static_cast<const void*>(launch->func) : launch->kern;
    return with_arguments({core::find_kernel(handle),
                           {launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                           {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
                           launch->sharedMemBytes,
                           launch->kernelParams},
                          launch->extra, body);
  });
}

}  // namespace

CUresult cuGraphCreate(CUgraph* made, unsigned flags) { return without_context(core::create_graph, made, flags); }

CUresult cuGraphDestroy(CUgraph graph) { return without_context(core::destroy_graph, graph); }

CUresult cuGraphClone(CUgraph* made, CUgraph graph) { return without_context(core::clone_graph, made, graph); }

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, std::size_t* count) {
  return without_context(core::get_nodes, graph, nodes, count);
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return without_context(core::get_node_type, node, reinterpret_cast<cudaGraphNodeType*>(type));
}

CUresult cuGraphAddEmptyNode(CUgraphNode* made, CUgraph graph, const CUgraphNode* after, std::size_t count) {
  return without_context(core::add_empty_node, core::node_request{made, graph, after, count});
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* made, CUgraph graph, const CUgraphNode* after, std::size_t count,
                                 const CUDA_KERNEL_NODE_PARAMS* launch) {
  return with_request(launch,
                      [&](const auto& request) { return core::add_kernel_node({made, graph, after, count}, request); });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* made, CUgraph graph, const CUgraphNode* after, std::size_t count,
                              const CUDA_MEMCPY3D* copy, CUcontext) {
  if (copy == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaMemcpy3DParms same = as_copy(*copy);
  return without_context(core::add_copy_node, core::node_request{made, graph, after, count}, &same);
}

CUresult cuGraphAddMemsetNode(CUgraphNode* made, CUgraph graph, const CUgraphNode* after, std::size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* fill, CUcontext) {
  if (fill == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const auto same = twin<cudaMemsetParams>(*fill);
  return without_context(core::add_fill_node, core::node_request{made, graph, after, count}, &same);
}

CUresult cuGraphAddHostNode(CUgraphNode* made, CUgraph graph, const CUgraphNode* after, std::size_t count,
                            const CUDA_HOST_NODE_PARAMS* call) {
  if (call == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const cudaHostNodeParams same{call->fn, call->userData};
  return without_context(core::add_host_node, core::node_request{made, graph, after, count}, &same);
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* made, CUgraph graph, const CUgraphNode* after, std::size_t count,
                                  CUgraph child) {
  return without_context(core::add_child_node, core::node_request{made, graph, after, count}, child);
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return with_request(launch, [&](const auto& request) { return core::set_kernel_node(node, request); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* made, CUgraph graph, unsigned long long flags) {
  return in_context(core::instantiate_graph, made, graph, flags);
}

// An upload only affects speed.
CUresult cuGraphInstantiateWithParams(CUgraphExec* made, CUgraph graph, CUDA_GRAPH_INSTANTIATE_PARAMS* options) {
  if (options == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUresult status =
      cuGraphInstantiateWithFlags(made, graph, options->flags & ~CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD);
  options->hErrNode_out = nullptr;
  options->result_out = status == CUDA_SUCCESS ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
  return status;
}

CUresult cuGraphExecDestroy(CUgraphExec executable) { return without_context(core::destroy_executable, executable); }

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* launch) {
  return with_request(launch,
                      [&](const auto& request) { return core::set_executable_kernel_node(executable, node, request); });
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph from, CUgraphExecUpdateResultInfo* info) {
  return without_context(core::update_executable, executable, from,
                         reinterpret_cast<cudaGraphExecUpdateResultInfo*>(info));
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return in_stream(stream, [&](CUstream in) { return core::upload_executable(executable, in); });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return in_stream(stream, [&](CUstream in) { return core::launch_executable(executable, in); });
}

WARPMEM_PER_THREAD(cuGraphInstantiateWithParams, ptsz, 3)
WARPMEM_PER_THREAD(cuGraphUpload, ptsz, 2)
WARPMEM_PER_THREAD(cuGraphLaunch, ptsz, 2)
