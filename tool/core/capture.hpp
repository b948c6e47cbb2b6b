// Stream capture, and the calls that it forbids. Most such calls fail and invalidate the capture.
#pragma once

#include <thread>

#include "core/streams.hpp"

namespace warpmem::core {

struct capture {
  cudaGraph_t into = nullptr;
  std::vector<stream*> members;  // the one that began it is first; none once it has ended
  cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
  std::thread::id thread;
  std::vector<cudaGraphNode_t> nodes{};  // that were captured, and not added to the graph by hand
  bool is_invalidated = false;

  [[nodiscard]] bool has_ended() const { return members.empty(); }
};

// Returns `error`.
cudaError_t invalidate(capture& spoiled, cudaError_t error);

// For a call that may wait for the device, such as cudaMalloc. The modes of the captures and of the thread decide.
cudaError_t check_unsafe_call();
// For a call that waits for every stream, which no mode allows.
cudaError_t check_no_capture();
// The legacy stream waits for every blocking stream, which a capture cannot express.
cudaError_t check_legacy_stream_use();

cudaError_t capture_work(stream& target, operation what);
// Makes a stream's next work follow a point of a capture, which the stream joins.
cudaError_t follow_captured(stream& waiting, const capture_point& point);
// For a stream that is going away. Ends the capture if the stream began it.
void leave_capture(stream& leaving);

cudaError_t begin_capture(cudaStream_t handle, cudaStreamCaptureMode mode);
cudaError_t end_capture(cudaStream_t handle, cudaGraph_t* made);
cudaError_t exchange_capture_mode(cudaStreamCaptureMode* mode);
// All results but the status may be null.
cudaError_t get_capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* captured, const cudaGraphNode_t** last_nodes, std::size_t* count);

}  // namespace warpmem::core
