// Work is done when it is issued, which is one of the orders that streams allow. Under capture it is kept in a graph.
#pragma once

#include "runtime/state.hpp"

namespace warpmem::runtime {

using work = std::function<void()>;

struct graph_node {
  cudaGraphNodeType type = cudaGraphNodeTypeEmpty;
  work run;
};

// A node is added after those that it depends on, so running them in order is always right.
struct graph {
  std::deque<graph_node> nodes;
};

struct capture {
  graph* into = nullptr;
  cudaStream_t origin = nullptr;
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  unsigned long long id = 0;
  const void* thread = nullptr;
  bool is_invalidated = false;
  bool has_ended = false;
};

struct stream {
  unsigned flags = 0;
  int priority = 0;
  unsigned long long id = 0;
  std::map<int, cudaLaunchAttributeValue> attributes;
  std::shared_ptr<capture> captured_by;

  [[nodiscard]] bool is_capturing() const { return captured_by && !captured_by->has_ended; }
};

// Objects that the program holds by an opaque pointer. Numbers are not reused, so a stale handle is found out.
template <class Handle, class Object>
class handle_table {
 public:
  Handle add(Object made) {
    const auto handle = reinterpret_cast<Handle>(next_ += 16);
    objects.emplace(handle, std::move(made));
    return handle;
  }
  Object* find(Handle handle) {
    const auto found = objects.find(handle);
    return found != objects.end() ? &found->second : nullptr;
  }
  cudaError_t remove(Handle handle) {
    return objects.erase(handle) != 0 ? cudaSuccess : cudaErrorInvalidResourceHandle;
  }

  std::map<Handle, Object> objects;

 private:
  std::uintptr_t next_ = 0x1000;
};

using graph_table = handle_table<cudaGraph_t, graph>;

stream* find_stream(cudaStream_t handle);

cudaError_t submit(cudaStream_t handle, cudaGraphNodeType type, work task);

// For a call that a capture in progress forbids. It fails, and spoils that capture.
cudaError_t check_not_capturing();
// For a call that waits for the device.
cudaError_t synchronize();

cudaError_t get_capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* captured);

// The host's time between two events, which says nothing about a GPU's.
cudaError_t elapsed_time(float* milliseconds, cudaEvent_t start, cudaEvent_t end);

// These check their arguments and give the work, for a stream or for a graph's node.
cudaError_t prepare_launch(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                           bool is_cooperative, work& task);
cudaError_t prepare_copy(const cudaMemcpy3DParms& copy, work& task);
cudaError_t prepare_fill(const cudaMemsetParams& fill, work& task);

// A copy of `height` rows of `width` bytes.
cudaMemcpy3DParms flat_copy(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch, std::size_t width,
                            std::size_t height, cudaMemcpyKind kind);

}  // namespace warpmem::runtime
