// Streams, events and capture.
#include "core/streams.hpp"
#include "core/capture.hpp"
#include "core/events.hpp"
#include "driver/api.hpp"

using namespace warpmem;
using namespace warpmem::driver;

CUresult cuStreamCreateWithPriority(CUstream* made, unsigned flags, int priority) {
  return in_context(core::create_stream, made, flags, priority);
}

CUresult cuStreamCreate(CUstream* made, unsigned flags) { return cuStreamCreateWithPriority(made, flags, 0); }

CUresult cuStreamDestroy_v2(CUstream stream) { return without_context(core::destroy_stream, stream); }

CUresult cuStreamSynchronize(CUstream stream) { return of_stream(core::synchronize_stream, stream); }

CUresult cuStreamQuery(CUstream stream) { return of_stream(core::query_stream, stream); }

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) { return of_stream(core::get_stream_flags, stream, flags); }

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return of_stream(core::get_stream_priority, stream, priority);
}

CUresult cuStreamGetId(CUstream stream, unsigned long long* id) { return of_stream(core::get_stream_id, stream, id); }

WARPMEM_EXPORT CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return of_stream(core::get_stream_device, stream, device);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return in_stream(stream, [&](CUstream in) {
    if (core::find_stream(in) == nullptr) return cudaErrorInvalidResourceHandle;
    return give(context, core::current_context() != nullptr ? core::current_context() : core::primary_context());
  });
}

WARPMEM_EXPORT CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext* context, CUgreenCtx* green) {
  give(green, nullptr);
  return cuStreamGetCtx(stream, context);
}

CUresult cuStreamSetAttribute(CUstream stream, CUstreamAttrID name, const CUstreamAttrValue* value) {
  return of_stream(core::set_stream_attribute, stream, twin<cudaStreamAttrID>(name),
                   reinterpret_cast<const cudaStreamAttrValue*>(value));
}

CUresult cuStreamGetAttribute(CUstream stream, CUstreamAttrID name, CUstreamAttrValue* value) {
  return of_stream(core::get_stream_attribute, stream, twin<cudaStreamAttrID>(name),
                   reinterpret_cast<cudaStreamAttrValue*>(value));
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return of_stream(core::copy_stream_attributes, to, from != nullptr ? from : default_stream);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return of_stream(core::launch_host_function, stream, function, data);
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback function, void* data, unsigned flags) {
  return of_stream(core::add_callback, stream, twin<void (*)(cudaStream_t, cudaError_t, void*)>(function), data, flags);
}

CUresult cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  return of_stream(core::begin_capture, stream, twin<cudaStreamCaptureMode>(mode));
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* made) { return of_stream(core::end_capture, stream, made); }

WARPMEM_EXPORT CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                                  CUgraph* graph, const CUgraphNode** nodes, std::size_t* count) {
  return of_stream(core::get_capture_info, stream, reinterpret_cast<cudaStreamCaptureStatus*>(status),
                   reinterpret_cast<unsigned long long*>(id), graph, nodes, count);
}

CUresult cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id, CUgraph* graph,
                                   const CUgraphNode** nodes, const CUgraphEdgeData** edges, std::size_t* count) {
  if (edges != nullptr) stop_unsupported_call("cuStreamGetCaptureInfo for the data of edges");
  return cuStreamGetCaptureInfo_v2(stream, status, id, graph, nodes, count);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  return cuStreamGetCaptureInfo_v2(stream, status, nullptr, nullptr, nullptr, nullptr);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  return without_context(core::exchange_capture_mode, reinterpret_cast<cudaStreamCaptureMode*>(mode));
}

CUresult cuEventCreate(CUevent* made, unsigned flags) { return in_context(core::create_event, made, flags); }

CUresult cuEventDestroy_v2(CUevent event) { return without_context(core::destroy_event, event); }

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return in_stream(stream, [&](CUstream in) { return core::record_event(event, in, flags); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) { return cuEventRecordWithFlags(event, stream, 0); }

CUresult cuEventSynchronize(CUevent event) { return without_context(core::synchronize_event, event); }

CUresult cuEventQuery(CUevent event) { return without_context(core::query_event, event); }

WARPMEM_EXPORT CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return without_context(core::elapsed_time, milliseconds, start, end);
}

WARPMEM_EXPORT CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return of_stream(core::wait_for_event, stream, event, flags);
}

WARPMEM_PER_THREAD(cuStreamSynchronize, ptsz, 1)
WARPMEM_PER_THREAD(cuStreamQuery, ptsz, 1)
WARPMEM_PER_THREAD(cuStreamGetFlags, ptsz, 2)
WARPMEM_PER_THREAD(cuStreamGetPriority, ptsz, 2)
WARPMEM_PER_THREAD(cuStreamGetId, ptsz, 2)
WARPMEM_PER_THREAD(cuStreamGetDevice, ptsz, 2)
WARPMEM_PER_THREAD(cuStreamGetCtx, ptsz, 2)
WARPMEM_PER_THREAD(cuStreamGetCtx_v2, ptsz, 3)
WARPMEM_PER_THREAD(cuStreamSetAttribute, ptsz, 3)
WARPMEM_PER_THREAD(cuStreamGetAttribute, ptsz, 3)
WARPMEM_PER_THREAD(cuStreamCopyAttributes, ptsz, 2)
WARPMEM_PER_THREAD(cuLaunchHostFunc, ptsz, 3)
WARPMEM_PER_THREAD(cuStreamAddCallback, ptsz, 4)
WARPMEM_PER_THREAD(cuStreamBeginCapture_v2, ptsz, 2)
WARPMEM_PER_THREAD(cuStreamEndCapture, ptsz, 2)
WARPMEM_PER_THREAD(cuStreamGetCaptureInfo_v2, ptsz, 6)
WARPMEM_PER_THREAD(cuStreamGetCaptureInfo_v3, ptsz, 7)
WARPMEM_PER_THREAD(cuStreamIsCapturing, ptsz, 2)
WARPMEM_PER_THREAD(cuEventRecordWithFlags, ptsz, 3)
WARPMEM_PER_THREAD(cuEventRecord, ptsz, 2)
WARPMEM_PER_THREAD(cuStreamWaitEvent, ptsz, 3)
