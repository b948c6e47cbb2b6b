#include "core/graphs.hpp"

#include <algorithm>

#include "core/capture.hpp"
#include "core/copies.hpp"

namespace warpmem::core {
namespace {

struct executable_graph {
  cudaGraph_t origin = nullptr;  // whose nodes' handles name this one's
  graph copy;
};
using executable_table = handle_table<cudaGraphExec_t, executable_graph>;

template <class Body>
cudaError_t with_graph(cudaGraph_t handle, const Body& body) {
  graph* found = global<graph_table>().find(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidValue;
}

template <class Body>
cudaError_t with_node(cudaGraphNode_t handle, const Body& body) {
  const node_place place = node_place::of(handle);
  return with_graph(place.owner, [&](graph& owner) {
    return place.position < owner.nodes.size() ? body(owner.nodes[place.position]) : cudaErrorInvalidValue;
  });
}

template <class Body>
cudaError_t with_executable(cudaGraphExec_t handle, const Body& body) {
  executable_graph* found = global<executable_table>().find(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidValue;
}

cudaError_t add_node(const node_request& where, operation what) {
  return with_graph(where.owner, [&](graph& owner) {
    if (where.made == nullptr || (where.dependencies == nullptr && where.dependency_count != 0)) {
      return cudaErrorInvalidValue;
    }
    std::vector<std::size_t> positions;
    for (cudaGraphNode_t each : std::span(where.dependencies, where.dependency_count)) {
      const node_place place = node_place::of(each);
      const bool is_repeated = std::ranges::find(positions, place.position) != positions.end();
      if (place.owner != where.owner || place.position >= owner.nodes.size() || is_repeated) {
        return cudaErrorInvalidValue;
      }
      positions.push_back(place.position);
    }
    owner.nodes.push_back({std::move(what), std::move(positions)});
    return give(where.made, node_place{where.owner, owner.nodes.size() - 1}.handle());
  });
}

template <class Parameters>
cudaError_t add_prepared_node(const node_request& where, const Parameters* parameters,
                              cudaError_t (*prepare)(const Parameters&, operation&)) {
  operation what;
  const cudaError_t status = parameters != nullptr ? prepare(*parameters, what) : cudaErrorInvalidValue;
  return status != cudaSuccess ? status : add_node(where, std::move(what));
}

cudaError_t prepare_kernel_node(const launch_request& launch, operation& made) {
  work task;
  const cudaError_t status = prepare_launch(launch, task);
  return status != cudaSuccess ? status : give(&made, operation::of(cudaGraphNodeTypeKernel, std::move(task)));
}

cudaError_t replace_kernel(graph_node& node, const launch_request& launch) {
  return node.what.type == cudaGraphNodeTypeKernel ? prepare_kernel_node(launch, node.what) : cudaErrorInvalidValue;
}

// All of a graph's work as one operation.
operation flatten(const graph& source) {
  operation whole{cudaGraphNodeTypeGraph};
  std::vector<std::vector<std::size_t>> ends;  // by node: the steps after which it is over
  for (const graph_node& each : source.nodes) {
    std::vector<std::size_t> before, own;
    for (const std::size_t node : each.dependencies) before.insert(before.end(), ends[node].begin(), ends[node].end());
    std::ranges::sort(before);
    before.erase(std::ranges::unique(before).begin(), before.end());
    const std::size_t first = whole.steps.size();
    for (const step& inner : each.what.steps) {
      own.push_back(whole.steps.size());
      std::vector<std::size_t>& follows = whole.steps.emplace_back(inner).follows;
      for (std::size_t& position : follows) position += first;
      if (follows.empty()) follows = before;
    }
    ends.push_back(own.empty() ? std::move(before) : std::move(own));
  }
  return whole;
}

cudaGraphExecUpdateResultInfo compare_for_update(const graph& before, const graph& after, cudaGraph_t after_handle) {
  if (before.nodes.size() != after.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged, nullptr, nullptr};
  for (std::size_t i = 0; i < after.nodes.size(); ++i) {
    const graph_node& old_node = before.nodes[i];
    const graph_node& new_node = after.nodes[i];
    const auto failure = [&](cudaGraphExecUpdateResult reason) {
      return cudaGraphExecUpdateResultInfo{reason, node_place{after_handle, i}.handle(), nullptr};
    };
    if (old_node.dependencies != new_node.dependencies) return failure(cudaGraphExecUpdateErrorTopologyChanged);
    if (old_node.what.type != new_node.what.type) return failure(cudaGraphExecUpdateErrorNodeTypeChanged);
    if (old_node.what.shape != new_node.what.shape) return failure(cudaGraphExecUpdateErrorParametersChanged);
  }
  return {cudaGraphExecUpdateSuccess, nullptr, nullptr};
}

}  // namespace

cudaError_t create_graph(cudaGraph_t* made, unsigned flags) {
  return made != nullptr && flags == 0 ? give(made, global<graph_table>().add({})) : cudaErrorInvalidValue;
}

cudaError_t destroy_graph(cudaGraph_t handle) {
  return with_graph(handle, [&](const graph&) { return global<graph_table>().remove(handle); });
}

cudaError_t clone_graph(cudaGraph_t* made, cudaGraph_t handle) {
  return with_graph(handle, [&](const graph& source) { return give(made, global<graph_table>().add(source)); });
}

cudaError_t get_nodes(cudaGraph_t handle, cudaGraphNode_t* nodes, std::size_t* count) {
  return with_graph(handle, [&](const graph& source) {
    if (nodes == nullptr || count == nullptr) return give(count, source.nodes.size());
    for (std::size_t i = 0; i < *count; ++i) {
      nodes[i] = i < source.nodes.size() ? node_place{handle, i}.handle() : nullptr;
    }
    return give(count, std::min(*count, source.nodes.size()));
  });
}

cudaError_t get_node_type(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return with_node(node, [&](const graph_node& found) { return give(type, found.what.type); });
}

cudaError_t add_empty_node(const node_request& where) { return add_node(where, {}); }

cudaError_t add_kernel_node(const node_request& where, const launch_request& launch) {
  return add_prepared_node(where, &launch, prepare_kernel_node);
}

cudaError_t add_copy_node(const node_request& where, const cudaMemcpy3DParms* copy) {
  return add_prepared_node(where, copy, prepare_copy);
}

cudaError_t add_fill_node(const node_request& where, const cudaMemsetParams* fill) {
  return add_prepared_node(where, fill, prepare_fill);
}

cudaError_t add_host_node(const node_request& where, const cudaHostNodeParams* call) {
  if (call == nullptr || call->fn == nullptr) return cudaErrorInvalidValue;
  return add_node(where, operation::of(cudaGraphNodeTypeHost, [copy = *call] { copy.fn(copy.userData); }));
}

cudaError_t add_child_node(const node_request& where, cudaGraph_t child) {
  return with_graph(child, [&](const graph& source) { return add_node(where, flatten(source)); });
}

cudaError_t set_kernel_node(cudaGraphNode_t node, const launch_request& launch) {
  return with_node(node, [&](graph_node& found) { return replace_kernel(found, launch); });
}

cudaError_t instantiate_graph(cudaGraphExec_t* made, cudaGraph_t handle, unsigned long long flags) {
  constexpr unsigned long long known = cudaGraphInstantiateFlagAutoFreeOnLaunch | cudaGraphInstantiateFlagUpload |
                                       cudaGraphInstantiateFlagDeviceLaunch | cudaGraphInstantiateFlagUseNodePriority;
  if (made == nullptr || (flags & ~known) != 0) return cudaErrorInvalidValue;
  return with_graph(handle, [&](const graph& source) {
    const cudaError_t status = check_unsafe_call();
    return status != cudaSuccess ? status : give(made, global<executable_table>().add({handle, source}));
  });
}

cudaError_t destroy_executable(cudaGraphExec_t handle) {
  return with_executable(handle, [&](const executable_graph&) {
    const cudaError_t status = check_unsafe_call();
    return status != cudaSuccess ? status : global<executable_table>().remove(handle);
  });
}

cudaError_t set_executable_kernel_node(cudaGraphExec_t handle, cudaGraphNode_t node, const launch_request& launch) {
  return with_executable(handle, [&](executable_graph& instance) {
    const node_place place = node_place::of(node);
    if (place.owner != instance.origin || place.position >= instance.copy.nodes.size()) return cudaErrorInvalidValue;
    return replace_kernel(instance.copy.nodes[place.position], launch);
  });
}

cudaError_t update_executable(cudaGraphExec_t handle, cudaGraph_t from, cudaGraphExecUpdateResultInfo* info) {
  return with_executable(handle, [&](executable_graph& instance) {
    return with_graph(from, [&](const graph& source) {
      const cudaGraphExecUpdateResultInfo outcome = compare_for_update(instance.copy, source, from);
      give(info, outcome);
      if (outcome.result != cudaGraphExecUpdateSuccess) return cudaErrorGraphExecUpdateFailure;
      return give(&instance.copy, source);
    });
  });
}

cudaError_t upload_executable(cudaGraphExec_t handle, cudaStream_t in) {
  return with_executable(handle, [&](const executable_graph&) { return submit_uncapturable(in, {}); });
}

cudaError_t launch_executable(cudaGraphExec_t handle, cudaStream_t in) {
  return with_executable(
      handle, [&](const executable_graph& instance) { return submit_uncapturable(in, flatten(instance.copy)); });
}

}  // namespace warpmem::core
