// Streams, events and capture.
#include "core/streams.hpp"
#include "core/capture.hpp"
#include "core/events.hpp"
#include "cudart/api.hpp"

using namespace warpmem;
using namespace warpmem::cudart;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* made, unsigned flags, int priority) {
  return api(core::create_stream, made, flags, priority);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* made, unsigned flags) {
  return cudaStreamCreateWithPriority(made, flags, 0);
}

cudaError_t cudaStreamCreate(cudaStream_t* made) { return cudaStreamCreateWithPriority(made, 0, 0); }

cudaError_t cudaStreamDestroy(cudaStream_t handle) { return api(core::destroy_stream, handle); }

cudaError_t cudaStreamSynchronize(cudaStream_t handle) { return api(core::synchronize_stream, handle); }

cudaError_t cudaStreamQuery(cudaStream_t handle) { return api(core::query_stream, handle); }

cudaError_t cudaStreamGetFlags(cudaStream_t handle, unsigned* flags) {
  return api(core::get_stream_flags, handle, flags);
}

cudaError_t cudaStreamGetPriority(cudaStream_t handle, int* priority) {
  return api(core::get_stream_priority, handle, priority);
}

cudaError_t cudaStreamGetId(cudaStream_t handle, unsigned long long* id) {
  return api(core::get_stream_id, handle, id);
}

WARPMEM_EXPORT cudaError_t cudaStreamGetDevice(cudaStream_t handle, int* device) {
  return api(core::get_stream_device, handle, device);
}

cudaError_t cudaStreamSetAttribute(cudaStream_t handle, cudaStreamAttrID name, const cudaStreamAttrValue* value) {
  return api(core::set_stream_attribute, handle, name, value);
}

cudaError_t cudaStreamGetAttribute(cudaStream_t handle, cudaStreamAttrID name, cudaStreamAttrValue* value) {
  return api(core::get_stream_attribute, handle, name, value);
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return api(core::copy_stream_attributes, to, from);
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return api(core::launch_host_function, handle, function, data);
}

cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t function, void* data, unsigned flags) {
  return api(core::add_callback, handle, function, data, flags);
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return api(core::begin_capture, handle, mode);
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* made) {
  return api(core::end_capture, handle, made);
}

cudaError_t cudaStreamIsCapturing(cudaStream_t handle, cudaStreamCaptureStatus* status) {
  return api(core::get_capture_info, handle, status, nullptr, nullptr, nullptr, nullptr);
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return api(core::exchange_capture_mode, mode);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* made, unsigned flags) { return api(core::create_event, made, flags); }

cudaError_t cudaEventCreate(cudaEvent_t* made) { return cudaEventCreateWithFlags(made, 0); }

cudaError_t cudaEventDestroy(cudaEvent_t handle) { return api(core::destroy_event, handle); }

cudaError_t cudaEventRecordWithFlags(cudaEvent_t handle, cudaStream_t in, unsigned flags) {
  return api(core::record_event, handle, in, flags);
}

cudaError_t cudaEventRecord(cudaEvent_t handle, cudaStream_t in) { return cudaEventRecordWithFlags(handle, in, 0); }

cudaError_t cudaEventSynchronize(cudaEvent_t handle) { return api(core::synchronize_event, handle); }

cudaError_t cudaEventQuery(cudaEvent_t handle) { return api(core::query_event, handle); }

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t awaited, unsigned flags) {
  return api(core::wait_for_event, handle, awaited, flags);
}

WARPMEM_PER_THREAD(cudaStreamSynchronize, 1)
WARPMEM_PER_THREAD(cudaStreamQuery, 1)
WARPMEM_PER_THREAD(cudaStreamGetFlags, 2)
WARPMEM_PER_THREAD(cudaStreamGetPriority, 2)
WARPMEM_PER_THREAD(cudaStreamGetId, 2)
WARPMEM_PER_THREAD(cudaStreamGetDevice, 2)
WARPMEM_PER_THREAD(cudaStreamSetAttribute, 3)
WARPMEM_PER_THREAD(cudaStreamGetAttribute, 3)
WARPMEM_PER_THREAD(cudaStreamCopyAttributes, 2)
WARPMEM_PER_THREAD(cudaLaunchHostFunc, 3)
WARPMEM_PER_THREAD(cudaStreamAddCallback, 4)
WARPMEM_PER_THREAD(cudaStreamBeginCapture, 2)
WARPMEM_PER_THREAD(cudaStreamEndCapture, 2)
WARPMEM_PER_THREAD(cudaStreamIsCapturing, 2)
WARPMEM_PER_THREAD(cudaEventRecord, 2)
WARPMEM_PER_THREAD(cudaEventRecordWithFlags, 3)
WARPMEM_PER_THREAD(cudaStreamWaitEvent, 3)
