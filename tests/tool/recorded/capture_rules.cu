// What each call returns while a stream is being captured, and whether the capture survives it.
#include <string>
#include <thread>

#include "statuses.cuh"

__global__ void nothing() {}
__device__ int symbol;

// What the calls work on. It is made anew for each, before the capture begins.
struct objects {
  explicit objects(unsigned flags) : own(new_stream(flags)) {
    check(cudaEventRecord(earlier, other));
    check(cudaMallocAsync(&pooled, 64, other));
    check(cudaHostRegister(registered, sizeof registered, 0));
    check(cudaGraphCreate(&graph, 0));
    check(cudaGraphInstantiate(&instance, graph, 0));
    check(cudaDeviceSynchronize());
  }
  ~objects() {
    cudaDeviceSynchronize();
    cudaHostUnregister(registered);
    cudaHostUnregister(plain);
    cudaGetLastError();
  }

  cudaStream_t own, other = new_stream();
  cudaEvent_t earlier = new_event(), inside = new_event(), unused = new_event();
  char *device = device_buffer(), *pinned = pinned_buffer();
  void *pooled = nullptr, *pointer = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t instance = nullptr;
  char registered[64] = {}, plain[64] = {};
  cudaStreamAttrValue value{};
  cudaStreamCaptureStatus status{};
  cudaFuncAttributes attributes{};
  unsigned long long id = 0;
  size_t size = 0;
  unsigned flags = 0;
  int number = 0;
  float time = 0;
};

struct situation {
  const char* name;
  cudaStreamCaptureMode mode;
  unsigned stream_flags;
  bool calls_from_other_thread;
  cudaStreamCaptureMode caller_mode;
};

constexpr auto global = cudaStreamCaptureModeGlobal;
constexpr auto local = cudaStreamCaptureModeThreadLocal;
constexpr auto relaxed = cudaStreamCaptureModeRelaxed;
constexpr situation situations[] = {
    {"global", global, cudaStreamNonBlocking, false, global},
    {"local", local, cudaStreamNonBlocking, false, global},
    {"relaxed", relaxed, cudaStreamNonBlocking, false, global},
    {"global, the caller relaxed", global, cudaStreamNonBlocking, false, relaxed},
    {"relaxed, of a blocking stream", relaxed, cudaStreamDefault, false, global},
    {"global, of a blocking stream", global, cudaStreamDefault, false, global},
    {"global, of another thread", global, cudaStreamNonBlocking, true, global},
    {"global, of another thread, the caller local", global, cudaStreamNonBlocking, true, local},
    {"local, of another thread", local, cudaStreamNonBlocking, true, global},
};

// The call's status, with a ! if it invalidated the capture.
std::string outcome(const situation& when, cudaError_t (*call)(objects&)) {
  objects made(when.stream_flags);
  check(cudaStreamBeginCapture(made.own, when.mode));
  check(cudaEventRecord(made.inside, made.own));
  cudaError_t status = cudaSuccess;
  const auto make_call = [&] {
    cudaStreamCaptureMode mode = when.caller_mode;
    check(cudaThreadExchangeStreamCaptureMode(&mode));
    status = call(made);
    check(cudaThreadExchangeStreamCaptureMode(&mode));
  };
  when.calls_from_other_thread ? std::thread(make_call).join() : make_call();
  cudaGraph_t captured = nullptr;
  const cudaError_t ending = cudaStreamEndCapture(made.own, &captured);
  std::string text = short_name(status);
  if (text.rfind("StreamCapture", 0) == 0) text.erase(0, std::strlen("StreamCapture"));
  if (ending == cudaErrorStreamCaptureInvalidated) return text + "!";
  return ending == cudaSuccess ? text : text + "/" + short_name(ending);
}

void print_row(const char* name, cudaError_t (*call)(objects&)) {
  std::printf("%s:", name);
  for (const situation& each : situations) std::printf(" %s", outcome(each, call).c_str());
  std::printf("\n");
}
#define ROW(...) print_row(#__VA_ARGS__, []([[maybe_unused]] objects& o) { return __VA_ARGS__; })

void host_function(void*) {}
void callback(cudaStream_t, cudaError_t, void*) {}
constexpr auto window = cudaStreamAttributeAccessPolicyWindow;

// Each of these is tried on the capturing stream, on another, and on the default stream.
#define STREAM_ROWS(stream)                                                          \
  ROW(cudaLaunchKernel(reinterpret_cast<void*>(nothing), 1, 1, nullptr, 0, stream)); \
  ROW(cudaMemsetAsync(o.device, 0, 0, stream));                                      \
  ROW(cudaMemcpyAsync(o.plain, o.device, 4, cudaMemcpyDeviceToHost, stream));        \
  ROW(cudaMallocAsync(&o.pointer, 64, stream));                                      \
  ROW(cudaFreeAsync(o.pooled, stream));                                              \
  ROW(prefetch(managed, 64, 0, stream));                                             \
  ROW(cudaLaunchHostFunc(stream, host_function, nullptr));                           \
  ROW(cudaStreamAddCallback(stream, callback, nullptr, 0));                          \
  ROW(cudaStreamAttachMemAsync(stream, managed, 0, cudaMemAttachGlobal));            \
  ROW(cudaGraphLaunch(o.instance, stream));                                          \
  ROW(cudaGraphUpload(o.instance, stream));                                          \
  ROW(cudaEventRecord(o.unused, stream));                                            \
  ROW(cudaEventRecordWithFlags(o.unused, stream, cudaEventRecordExternal));          \
  ROW(cudaStreamWaitEvent(stream, o.earlier));                                       \
  ROW(cudaStreamWaitEvent(stream, o.earlier, cudaEventWaitExternal));                \
  ROW(cudaStreamWaitEvent(stream, o.unused));                                        \
  ROW(cudaStreamWaitEvent(stream, o.inside));                                        \
  ROW(cudaStreamSynchronize(stream));                                                \
  ROW(cudaStreamQuery(stream));                                                      \
  ROW(cudaStreamIsCapturing(stream, &o.status));                                     \
  ROW(cudaStreamGetId(stream, &o.id));                                               \
  ROW(cudaStreamGetFlags(stream, &o.flags));                                         \
  ROW(cudaStreamGetPriority(stream, &o.number));                                     \
  ROW(cudaStreamGetAttribute(stream, window, &o.value));                             \
  ROW(cudaStreamSetAttribute(stream, window, &o.value));                             \
  ROW(cudaStreamCopyAttributes(stream, o.other))

char* managed = nullptr;

void other_rows() {
  ROW(cudaDeviceSynchronize());
  ROW(cudaStreamSynchronize(cudaStreamLegacy));
  ROW(cudaStreamSynchronize(cudaStreamPerThread));
  ROW(cudaStreamDestroy(o.other));
  ROW(cudaEventSynchronize(o.earlier));
  ROW(cudaEventSynchronize(o.unused));
  ROW(cudaEventSynchronize(o.inside));
  ROW(cudaEventQuery(o.earlier));
  ROW(cudaEventQuery(o.inside));
  ROW(cudaEventElapsedTime(&o.time, o.earlier, o.earlier));
  ROW(cudaEventElapsedTime(&o.time, o.earlier, o.inside));
  ROW(cudaEventDestroy(o.inside));
  ROW(cudaMalloc(&o.pointer, 64));
  ROW(cudaMallocHost(&o.pointer, 64));
  ROW(cudaMallocManaged(&o.pointer, 64));
  ROW(cudaFree(o.device));
  ROW(cudaFree(nullptr));
  ROW(cudaFreeHost(o.pinned));
  ROW(cudaHostRegister(o.plain, 64, 0));
  ROW(cudaHostUnregister(o.registered));
  ROW(cudaMemGetInfo(&o.size, &o.size));
  ROW(cudaMemcpy(o.plain, o.device, 4, cudaMemcpyDeviceToHost));
  ROW(cudaMemcpyToSymbol(symbol, o.plain, 4));
  ROW(cudaMemset(o.device, 0, 4));
  ROW(cudaDeviceGetLimit(&o.size, cudaLimitPersistingL2CacheSize));
  ROW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
  ROW(cudaCtxResetPersistingL2Cache());
  ROW(cudaFuncGetAttributes(&o.attributes, nothing));
  ROW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 64));
  ROW(cudaGraphInstantiate(&o.instance, o.graph, 0));
  ROW(cudaGraphExecDestroy(o.instance));
  ROW(cudaStreamBeginCapture(o.own, relaxed));
  ROW(cudaStreamEndCapture(o.own, &o.graph));
  ROW(cudaMemcpyAsync(o.device, o.device, 2 * buffer_bytes, cudaMemcpyDefault, o.own));
}

int main() {
  managed = managed_buffer();
  // The first use of a module loads it, which is not what is tested.
  nothing<<<1, 1>>>();
  check(cudaMemcpyToSymbol(symbol, managed, sizeof symbol));
  for (const situation& each : situations) std::printf("column: %s\n", each.name);
  STREAM_ROWS(o.own);
  STREAM_ROWS(o.other);
  STREAM_ROWS(nullptr);
  other_rows();
}
