// Graphs that are built node by node, and the launch and update of any graph.
#pragma once

#include "core/launches.hpp"

namespace warpmem::core {

// Where a new node goes, and where its handle is stored.
struct node_request {
  cudaGraphNode_t* made = nullptr;
  cudaGraph_t owner = nullptr;
  const cudaGraphNode_t* dependencies = nullptr;
  std::size_t dependency_count = 0;
};

cudaError_t create_graph(cudaGraph_t* made, unsigned flags);
cudaError_t destroy_graph(cudaGraph_t handle);
cudaError_t clone_graph(cudaGraph_t* made, cudaGraph_t handle);
cudaError_t get_nodes(cudaGraph_t handle, cudaGraphNode_t* nodes, std::size_t* count);
cudaError_t get_node_type(cudaGraphNode_t node, cudaGraphNodeType* type);

cudaError_t add_empty_node(const node_request& where);
cudaError_t add_kernel_node(const node_request& where, const launch_request& launch);
cudaError_t add_copy_node(const node_request& where, const cudaMemcpy3DParms* copy);
cudaError_t add_fill_node(const node_request& where, const cudaMemsetParams* fill);
cudaError_t add_host_node(const node_request& where, const cudaHostNodeParams* call);
cudaError_t add_child_node(const node_request& where, cudaGraph_t child);
cudaError_t set_kernel_node(cudaGraphNode_t node, const launch_request& launch);

cudaError_t instantiate_graph(cudaGraphExec_t* made, cudaGraph_t handle, unsigned long long flags);
cudaError_t destroy_executable(cudaGraphExec_t handle);
cudaError_t set_executable_kernel_node(cudaGraphExec_t handle, cudaGraphNode_t node, const launch_request& launch);
cudaError_t update_executable(cudaGraphExec_t handle, cudaGraph_t from, cudaGraphExecUpdateResultInfo* info);
cudaError_t upload_executable(cudaGraphExec_t handle, cudaStream_t in);
cudaError_t launch_executable(cudaGraphExec_t handle, cudaStream_t in);

}  // namespace warpmem::core
