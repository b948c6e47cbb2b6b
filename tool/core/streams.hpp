// Streams put work in order. Under capture they keep it in a graph.
#pragma once

#include "core/nodes.hpp"

namespace warpmem::core {

struct capture;

// How far a stream had come in a capture.
struct capture_point {
  std::shared_ptr<capture> within;
  std::vector<cudaGraphNode_t> last_nodes;
};

struct stream {
  cudaStream_t handle = nullptr;  // the same for each name of the stream, and its id
  bool is_legacy = false;
  unsigned flags = 0;
  std::map<int, cudaLaunchAttributeValue> attributes{};
  ticket last{};
  std::string name{};             // in reports
  hazards::stream_point point{};  // for the checks
  capture_point captured{};       // of no capture unless the stream is capturing

  [[nodiscard]] bool is_capturing() const { return captured.within != nullptr; }
  [[nodiscard]] bool is_blocking() const { return !is_legacy && (flags & cudaStreamNonBlocking) == 0; }
};

// A null handle is the legacy stream. A door gives cudaStreamPerThread where its caller means that.
stream* find_stream(cudaStream_t handle);

template <class Body>
cudaError_t with_stream(cudaStream_t handle, const Body& body) {
  stream* found = find_stream(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidResourceHandle;
}

// Whether the stream takes work now. If a capture forbids that, it is invalidated.
cudaError_t check_open(const stream& target);
// The same for a call that a capture of the stream forbids too.
cudaError_t check_uncaptured(const stream& target);
cudaError_t submit(cudaStream_t handle, operation what);
// The same for work that no graph can hold.
cudaError_t submit_uncapturable(cudaStream_t handle, operation what);
// For a launch or a wait that is wrong: invalidates the stream's capture, if it has one, and returns `error`.
cudaError_t refuse_work(cudaStream_t handle, cudaError_t error);
// What the next work in the stream would have to wait for.
std::vector<ticket> work_before(const stream& target);
// Adds a step to a stream that is not capturing. `branch` is where it stands in a graph, and becomes its own point.
ticket enqueue(stream& target, step what, hazards::stream_point* branch = nullptr);

cudaError_t create_stream(cudaStream_t* made, unsigned flags, int priority);
cudaError_t destroy_stream(cudaStream_t handle);
void reset_streams();

// Waits for all streams.
cudaError_t synchronize();
cudaError_t synchronize_stream(cudaStream_t handle);
// Waits as a blocking copy does, which is safe beside the capture of another stream.
// Unless a GPU would wait too, the checks do not count on it.
cudaError_t finish_stream(cudaStream_t handle, bool is_promised = true);
// Tells the checks that a GPU would have waited here, where all the work has run anyway.
void note_finished(cudaStream_t handle);
cudaError_t query_stream(cudaStream_t handle);

cudaError_t get_stream_flags(cudaStream_t handle, unsigned* flags);
cudaError_t get_stream_priority(cudaStream_t handle, int* priority);
cudaError_t get_stream_id(cudaStream_t handle, unsigned long long* id);
cudaError_t get_stream_device(cudaStream_t handle, int* device);
cudaError_t set_stream_attribute(cudaStream_t handle, cudaStreamAttrID name, const cudaStreamAttrValue* value);
cudaError_t get_stream_attribute(cudaStream_t handle, cudaStreamAttrID name, cudaStreamAttrValue* value);
cudaError_t copy_stream_attributes(cudaStream_t to, cudaStream_t from);

cudaError_t launch_host_function(cudaStream_t handle, cudaHostFn_t function, void* data);
cudaError_t add_callback(cudaStream_t handle, void (*function)(cudaStream_t, cudaError_t, void*), void* data,
                         unsigned flags);

inline constexpr int lowest_priority = 0, highest_priority = -5;

}  // namespace warpmem::core
