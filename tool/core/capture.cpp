#include "core/capture.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace warpmem::core {
namespace {

struct active_captures : std::set<capture*> {};

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;

bool is_mode(cudaStreamCaptureMode mode) { return static_cast<unsigned>(mode) <= cudaStreamCaptureModeRelaxed; }

cudaError_t invalidate_each(bool (*forbids)(const capture&), cudaError_t error) {
  cudaError_t status = cudaSuccess;
  for (capture* each : global<active_captures>()) {
    if (forbids(*each)) status = invalidate(*each, error);
  }
  return status;
}

bool forbids_unsafe_calls(const capture& active) {
  const cudaStreamCaptureMode laxer = std::max(active.mode, thread_mode);
  if (laxer == cudaStreamCaptureModeThreadLocal) return active.thread == std::this_thread::get_id();
  return laxer == cudaStreamCaptureModeGlobal;
}

bool has_blocking_member(const capture& active) { return std::ranges::any_of(active.members, &stream::is_blocking); }

// Whether the stream that began the capture follows all of its work.
bool is_joined(const capture& active, const graph& captured) {
  std::vector<bool> is_followed(captured.nodes.size());
  for (cudaGraphNode_t each : active.members.front()->captured.last_nodes) {
    is_followed[node_place::of(each).position] = true;
  }
  for (std::size_t i = captured.nodes.size(); i-- > 0;) {
    if (!is_followed[i]) continue;
    for (const std::size_t dependency : captured.nodes[i].dependencies) is_followed[dependency] = true;
  }
  return std::ranges::all_of(active.nodes,
                             [&](cudaGraphNode_t each) { return is_followed[node_place::of(each).position]; });
}

// The streams may hold the last references to the capture.
void close(const std::shared_ptr<capture> ended) {  // NOLINT(performance-unnecessary-value-param)
  for (stream* each : std::exchange(ended->members, {})) each->captured = {};
  global<active_captures>().erase(ended.get());
}

}  // namespace

cudaError_t invalidate(capture& spoiled, cudaError_t error) {
  spoiled.is_invalidated = true;
  return error;
}

cudaError_t check_unsafe_call() {
  if (is_in_host_function()) return cudaErrorNotPermitted;
  return invalidate_each(forbids_unsafe_calls, cudaErrorStreamCaptureUnsupported);
}

cudaError_t check_no_capture() {
  return invalidate_each([](const capture&) { return true; }, cudaErrorStreamCaptureUnsupported);
}

cudaError_t check_legacy_stream_use() { return invalidate_each(has_blocking_member, cudaErrorStreamCaptureImplicit); }

cudaError_t capture_work(stream& target, operation what) {
  capture& active = *target.captured.within;
  graph* into = global<graph_table>().find(active.into);
  if (into == nullptr) return invalidate(active, cudaErrorStreamCaptureInvalidated);
  graph_node made{std::move(what), {}};
  for (cudaGraphNode_t each : target.captured.last_nodes) made.dependencies.push_back(node_place::of(each).position);
  active.nodes.push_back(node_place{active.into, into->nodes.size()}.handle());
  target.captured.last_nodes.assign(1, active.nodes.back());
  into->nodes.push_back(std::move(made));
  return cudaSuccess;
}

cudaError_t follow_captured(stream& waiting, const capture_point& point) {
  capture& source = *point.within;
  if (source.has_ended()) return refuse_work(waiting.handle, cudaErrorInvalidValue);
  if (waiting.is_legacy) return invalidate(source, cudaErrorStreamCaptureImplicit);
  if (!waiting.is_capturing()) {
    source.members.push_back(&waiting);
    return give(&waiting.captured, point);
  }
  if (waiting.captured.within != point.within) {
    return invalidate(source, refuse_work(waiting.handle, cudaErrorStreamCaptureMerge));
  }
  std::vector<cudaGraphNode_t>& last = waiting.captured.last_nodes;
  for (cudaGraphNode_t each : point.last_nodes) {
    if (std::ranges::find(last, each) == last.end()) last.push_back(each);
  }
  return cudaSuccess;
}

void leave_capture(stream& leaving) {
  if (!leaving.is_capturing()) return;
  capture& active = *leaving.captured.within;
  if (active.members.front() == &leaving) {
    global<graph_table>().remove(active.into);
    close(leaving.captured.within);
  } else {
    std::erase(active.members, &leaving);
    leaving.captured = {};
  }
}

cudaError_t begin_capture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return with_stream(handle, [&](stream& found) {
    if (!is_mode(mode)) return cudaErrorInvalidValue;
    if (found.is_legacy) return cudaErrorStreamCaptureUnsupported;
    if (found.is_capturing()) return cudaErrorIllegalState;
    const capture begun{global<graph_table>().add({}), {&found}, mode, std::this_thread::get_id()};
    found.captured.within = std::make_shared<capture>(begun);
    global<active_captures>().insert(found.captured.within.get());
    return cudaSuccess;
  });
}

cudaError_t end_capture(cudaStream_t handle, cudaGraph_t* made) {
  return with_stream(handle, [&](stream& found) {
    give(made, nullptr);
    if (!found.is_capturing()) return cudaErrorIllegalState;
    capture& active = *found.captured.within;
    if (active.members.front() != &found) return invalidate(active, cudaErrorStreamCaptureUnmatched);
    const graph* captured = global<graph_table>().find(active.into);
    cudaError_t status = cudaSuccess;
    if (active.mode != cudaStreamCaptureModeRelaxed && active.thread != std::this_thread::get_id()) {
      status = cudaErrorStreamCaptureWrongThread;
    } else if (active.is_invalidated || captured == nullptr) {
      status = cudaErrorStreamCaptureInvalidated;
    } else if (!is_joined(active, *captured)) {
      status = cudaErrorStreamCaptureUnjoined;
    }
    if (status != cudaSuccess || give(made, active.into) != cudaSuccess) global<graph_table>().remove(active.into);
    close(found.captured.within);
    return status;
  });
}

cudaError_t exchange_capture_mode(cudaStreamCaptureMode* mode) {
  return mode != nullptr && is_mode(*mode) ? give(mode, std::exchange(thread_mode, *mode)) : cudaErrorInvalidValue;
}

cudaError_t get_capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* captured, const cudaGraphNode_t** last_nodes, std::size_t* count) {
  return with_stream(handle, [&](const stream& found) {
    // This is the one use of the legacy stream that fails and leaves the capture whole.
    const auto forbids = [](const capture* each) { return has_blocking_member(*each); };
    if (found.is_legacy && std::ranges::any_of(global<active_captures>(), forbids)) {
      return cudaErrorStreamCaptureImplicit;
    }
    if (!found.is_capturing()) return give(status, cudaStreamCaptureStatusNone);
    const capture& active = *found.captured.within;
    give(id, reinterpret_cast<std::uintptr_t>(active.into));
    give(captured, active.into);
    give(last_nodes, found.captured.last_nodes.data());
    give(count, found.captured.last_nodes.size());
    return give(status, active.is_invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive);
  });
}

}  // namespace warpmem::core
