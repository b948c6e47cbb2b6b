// Work is done when it is issued, which is one of the orders that streams allow. Under capture it is kept in a graph.
#pragma once

#include <functional>

#include "core/device.hpp"

namespace warpmem::core {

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

cudaError_t create_stream(cudaStream_t* made, unsigned flags, int priority);
cudaError_t destroy_stream(cudaStream_t handle);
cudaError_t synchronize_stream(cudaStream_t handle);
cudaError_t query_stream(cudaStream_t handle);
cudaError_t get_stream_flags(cudaStream_t handle, unsigned* flags);
cudaError_t get_stream_priority(cudaStream_t handle, int* priority);
cudaError_t get_stream_id(cudaStream_t handle, unsigned long long* id);
cudaError_t get_stream_device(cudaStream_t handle, int* device);
cudaError_t set_stream_attribute(cudaStream_t handle, cudaStreamAttrID name, const cudaStreamAttrValue* value);
cudaError_t get_stream_attribute(cudaStream_t handle, cudaStreamAttrID name, cudaStreamAttrValue* value);
cudaError_t copy_stream_attributes(cudaStream_t to, cudaStream_t from);
cudaError_t attach_memory(cudaStream_t handle);
cudaError_t launch_host_function(cudaStream_t handle, cudaHostFn_t function, void* data);
cudaError_t add_callback(cudaStream_t handle, void (*function)(cudaStream_t, cudaError_t, void*), void* data);
cudaError_t begin_capture(cudaStream_t handle, cudaStreamCaptureMode mode);
cudaError_t end_capture(cudaStream_t handle, cudaGraph_t* made);
cudaError_t exchange_capture_mode(cudaStreamCaptureMode* mode);
cudaError_t create_event(cudaEvent_t* made, unsigned flags);
cudaError_t destroy_event(cudaEvent_t handle);
cudaError_t record_event(cudaEvent_t handle, cudaStream_t in, unsigned flags);
cudaError_t synchronize_event(cudaEvent_t handle);
cudaError_t wait_for_event(cudaStream_t handle, cudaEvent_t awaited);

}  // namespace warpmem::core
