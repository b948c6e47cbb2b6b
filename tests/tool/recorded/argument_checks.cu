// The runtime's checks of flags, pitches, bounds and kinds of memory.
#include "statuses.cuh"

__global__ void allocate(void** pointer) { *pointer = malloc(64); }
__device__ int symbol[4];

char *device = nullptr, *pinned = nullptr, *managed = nullptr;
alignas(4096) char host[4 * buffer_bytes];
void* pointer = nullptr;

void allocations() {
  size_t pitch = 1;
  cudaPitchedPtr box{};
  SHOW(cudaMallocManaged(&pointer, 0));
  SHOW(cudaMallocManaged(&pointer, 64, 0));
  SHOW(cudaMallocManaged(&pointer, 64, cudaMemAttachHost));
  SHOW(cudaMallocManaged(&pointer, 64, cudaMemAttachSingle));
  SHOW(cudaMallocManaged(&pointer, 64, cudaMemAttachGlobal | cudaMemAttachHost));
  SHOW(cudaHostAlloc(&pointer, 64, 7));
  SHOW(cudaHostAlloc(&pointer, 64, 8));
  SHOW(cudaMallocPitch(&pointer, &pitch, 0, 4));
  SHOW_NUMBER(pitch);
  SHOW(cudaMallocPitch(&pointer, &pitch, 4, 0));
  SHOW_NUMBER(pitch);
  SHOW(cudaMalloc3D(&box, {4, 4, 0}));
  SHOW_NUMBER(box.pitch);
  SHOW(cudaFreeAsync(device_buffer(), nullptr));
  SHOW(cudaFreeAsync(managed, nullptr));
  SHOW(cudaFreeAsync(pinned, nullptr));
  SHOW(cudaFreeAsync(device + 4, nullptr));
  SHOW(cudaFreeAsync(nullptr, nullptr));
  SHOW(cudaFreeHost(device));
  SHOW(cudaFreeHost(managed));
  SHOW(cudaFreeHost(pinned + 4));

  allocate<<<1, 1>>>(reinterpret_cast<void**>(pinned));
  check(cudaDeviceSynchronize());
  void* from_kernel = *reinterpret_cast<void**>(pinned);
  SHOW(cudaMemcpy(host, from_kernel, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemset(from_kernel, 0, 4));
  SHOW(cudaFree(from_kernel));
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
}

void registration() {
  SHOW(cudaHostRegister(host, 64, 0x10));
  SHOW(cudaHostRegister(pinned, 64, 0));
  SHOW(cudaHostRegister(device, 64, 0));
  SHOW(cudaHostRegister(managed, 64, 0));
  SHOW(cudaHostRegister(host + 64, 64, cudaHostRegisterPortable | cudaHostRegisterMapped));
  SHOW(cudaHostRegister(host + 128, 64, 0));
  SHOW(cudaHostRegister(host, 80, 0));
  SHOW(cudaMemcpy(device, host + 128, 128, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(device, host, 256, cudaMemcpyHostToDevice));
  SHOW(cudaHostGetDevicePointer(&pointer, host + 64, 1));
  SHOW(cudaHostGetDevicePointer(&pointer, managed, 0));
  SHOW(cudaHostGetDevicePointer(&pointer, pinned + 4, 0));
  SHOW(cudaHostUnregister(host + 72));
  SHOW(cudaHostUnregister(pinned));
  SHOW(cudaHostUnregister(host + 64));
  SHOW(cudaHostUnregister(host + 128));
}

void copies() {
  constexpr auto in = cudaMemcpyHostToDevice;
  const auto no_kind = static_cast<cudaMemcpyKind>(7);
  SHOW(cudaMemcpy(device, host, 0, no_kind));
  SHOW(cudaMemcpy(device, host, 4, no_kind));
  SHOW(cudaMemcpy(pinned, device, 4, in));
  SHOW(cudaMemcpy(managed, host, 4, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(pinned + 4, host, buffer_bytes, cudaMemcpyDefault));
  SHOW(cudaMemcpyToSymbol(symbol, host, 0, 64));
  SHOW(cudaMemcpyToSymbol(symbol, host, 4, 0, no_kind));
  SHOW(cudaMemcpyPeer(device, 0, device + 64, 99, 4));
  SHOW(cudaMemcpy2D(device, 8, host, 8, 16, 1, in));
  SHOW(cudaMemcpy2D(device, 16, host, 8, 16, 1, in));
  SHOW(cudaMemcpy2D(device, 0, host, 0, 16, 1, in));
  SHOW(cudaMemcpy2D(device, 0, host, 16, 16, 2, in));
  SHOW(cudaMemcpy2D(device, 8, host, 8, 16, 0, in));
  SHOW(cudaMemcpy2D(device, 2048, host, 16, 16, 3, in));
  SHOW(cudaMemset2D(device, 8, 0, 16, 1));
  SHOW(cudaMemset2D(device, 8, 0, 16, 2));
  SHOW(cudaMemset2D(device, 2048, 0, 16, 3));
  SHOW(cudaMemset(nullptr, 0, 0));
  SHOW(cudaMemset(pinned, 0, 4));
  SHOW(cudaMemset(host, 0, 4));

  const auto copy_3d = [](size_t pitch, size_t rows, cudaPos at, cudaExtent size) {
    cudaMemcpy3DParms copy{};
    copy.srcPtr = {host, 64, 64, 4};
    copy.dstPtr = {device, pitch, 64, rows};
    copy.dstPos = at;
    copy.extent = size;
    copy.kind = in;
    return cudaMemcpy3D(&copy);
  };
  SHOW(copy_3d(64, 4, {32, 0, 1}, {32, 4, 2}));
  SHOW(copy_3d(64, 0, {0, 0, 0}, {32, 4, 2}));
  SHOW(copy_3d(64, 2, {0, 0, 0}, {32, 4, 2}));
  SHOW(copy_3d(64, 0, {0, 0, 0}, {32, 4, 1}));
  SHOW(copy_3d(64, 2, {0, 0, 0}, {32, 4, 1}));
  SHOW(copy_3d(16, 4, {0, 0, 0}, {32, 4, 2}));
  SHOW(copy_3d(16, 4, {0, 0, 0}, {32, 1, 2}));
  SHOW(copy_3d(16, 4, {0, 0, 0}, {32, 1, 1}));
  SHOW(copy_3d(64, 4, {48, 0, 0}, {32, 4, 2}));
  SHOW(copy_3d(64, 4, {48, 0, 0}, {32, 1, 1}));
  SHOW(copy_3d(64, 4, {0, 2, 0}, {32, 4, 2}));
  SHOW(copy_3d(64, 4, {0, 2, 0}, {32, 4, 1}));
  SHOW(copy_3d(64, 4, {0, 0, 15}, {32, 4, 2}));
  SHOW(cudaMemset3D({device, 64, 64, 2}, 0, {32, 4, 2}));
  SHOW(cudaMemset3D({device, 64, 64, 2}, 0, {32, 4, 1}));
  SHOW(cudaMemset3D({device, 16, 64, 4}, 0, {32, 4, 2}));
  SHOW(cudaMemset3D({device, 64, 64, 4}, 0, {32, 4, 17}));
}

void managed_memory() {
  const cudaStream_t stream = new_stream();
  SHOW(prefetch(managed, 0, 0, stream));
  SHOW(prefetch(managed, 64, 99, stream));
  SHOW(prefetch(managed, 64, 0, stream, 1));
  SHOW(prefetch(device, 64, 0, stream));
  SHOW(prefetch(managed + 64, 64, 0, stream));
  SHOW(cudaStreamAttachMemAsync(stream, device, 0, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(cudaStreamLegacy, managed, 0, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(stream, managed, 64, cudaMemAttachSingle));
  SHOW(cudaStreamAttachMemAsync(stream, managed, 0, 3));
  SHOW(cudaStreamAttachMemAsync(stream, managed, buffer_bytes, cudaMemAttachGlobal));
}

void pools() {
  cudaMemPool_t standard = nullptr, own = nullptr;
  SHOW(cudaDeviceGetDefaultMemPool(&standard, 99));
  check(cudaDeviceGetDefaultMemPool(&standard, 0));
  int allowed = 7;
  SHOW(cudaMemPoolGetAttribute(standard, cudaMemPoolReuseAllowOpportunistic, &allowed));
  SHOW_NUMBER(allowed);
  cudaMemPoolProps properties{};
  properties.location = {cudaMemLocationTypeDevice, 0};
  SHOW(cudaMemPoolCreate(&own, &properties));
  properties.allocType = cudaMemAllocationTypePinned;
  properties.maxSize = 32 << 20;
  SHOW(cudaMemPoolCreate(&own, &properties));
  uint64_t threshold = 123;
  SHOW(cudaMemPoolSetAttribute(own, cudaMemPoolAttrReleaseThreshold, &threshold));
  SHOW(cudaMemPoolGetAttribute(standard, cudaMemPoolAttrReleaseThreshold, &threshold));
  SHOW_NUMBER(threshold);
  void* second = nullptr;
  SHOW(cudaMallocFromPoolAsync(&pointer, 20 << 20, own, nullptr));
  SHOW(cudaMallocFromPoolAsync(&second, 20 << 20, own, nullptr));
  SHOW(cudaFreeAsync(pointer, nullptr));
  SHOW(cudaMallocFromPoolAsync(&second, 20 << 20, own, nullptr));
  SHOW(cudaFree(second));
  SHOW(cudaMemPoolDestroy(own));
  SHOW(cudaMemPoolDestroy(standard));
}

void streams_and_events() {
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
  SHOW(cudaStreamCreateWithFlags(&stream, 2));
  check(cudaStreamCreateWithPriority(&stream, 0, -2));
  cudaStreamAttrValue value{};
  SHOW(cudaStreamGetAttribute(stream, cudaStreamAttributePriority, &value));
  SHOW_NUMBER(value.priority);
  value.priority = -100;
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributePriority, &value));
  check(cudaStreamGetPriority(stream, &value.priority));
  SHOW_NUMBER(value.priority);
  SHOW(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  SHOW_NUMBER(static_cast<int>(value.syncPolicy));
  SHOW(cudaStreamGetAttribute(stream, cudaLaunchAttributeCooperative, &value));
  SHOW(cudaStreamSetAttribute(stream, cudaLaunchAttributeCooperative, &value));
  SHOW(cudaStreamGetAttribute(stream, cudaLaunchAttributeMemSyncDomain, &value));
  SHOW(cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 1));
  SHOW(cudaStreamAddCallback(stream, nullptr, nullptr, 0));
  SHOW(cudaStreamDestroy(nullptr));
  SHOW(cudaStreamDestroy(cudaStreamPerThread));
  SHOW(cudaEventCreateWithFlags(&event, 8));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventBlockingSync));
  SHOW(cudaEventRecordWithFlags(event, stream, 2));
  SHOW(cudaStreamWaitEvent(stream, event, 2));
  SHOW(cudaStreamWaitEvent(stream, nullptr));
  SHOW(cudaEventDestroy(nullptr));
}

void textures() {
  const auto create = [](void* memory, size_t size, cudaChannelFormatDesc format, bool normalized = false) {
    cudaResourceDesc resource{};
    resource.resType = cudaResourceTypeLinear;
    resource.res.linear = {memory, format, size};
    cudaTextureDesc sampling{};
    sampling.readMode = normalized ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
    cudaTextureObject_t made = 0;
    return cudaCreateTextureObject(&made, &resource, &sampling, nullptr);
  };
  constexpr auto integer = cudaChannelFormatKindSigned, real = cudaChannelFormatKindFloat;
  SHOW(create(device, 64, {32, 0, 0, 0, integer}, true));
  SHOW(create(device, 64, {32, 0, 0, 0, real}, true));
  SHOW(create(device, 64, {16, 0, 0, 0, real}, true));
  SHOW(create(device, 64, {8, 0, 0, 0, real}));
  SHOW(create(device, 64, {8, 16, 0, 0, integer}));
  SHOW(create(device, 64, {8, 0, 8, 0, integer}));
  SHOW(create(device, 0, {32, 0, 0, 0, integer}));
  SHOW(create(device + 32, 64, {32, 0, 0, 0, integer}));
  SHOW(create(device, 2 * buffer_bytes, {32, 0, 0, 0, integer}));
}

void the_device() {
  int number = 0;
  size_t size = 0;
  SHOW(cudaDeviceGetAttribute(&number, static_cast<cudaDeviceAttr>(0), 0));
  SHOW(cudaDeviceGetAttribute(&number, static_cast<cudaDeviceAttr>(255), 0));
  SHOW(cudaSetDeviceFlags(0x1000));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
  SHOW(cudaDeviceGetLimit(&size, cudaLimitDevRuntimeSyncDepth));
  SHOW(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
  cudaStreamAttrValue value{};
  value.accessPolicyWindow = {device, 1024, 1, cudaAccessPropertyPersisting, cudaAccessPropertyNormal};
  SHOW(cudaStreamSetAttribute(nullptr, cudaStreamAttributeAccessPolicyWindow, &value));
  SHOW(cudaDeviceReset());
  SHOW(cudaStreamGetAttribute(nullptr, cudaStreamAttributeAccessPolicyWindow, &value));
  SHOW_NUMBER(value.accessPolicyWindow.num_bytes);
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
  for (const cudaError_t each :
       {cudaErrorGraphExecUpdateFailure, cudaErrorNoKernelImageForDevice, cudaErrorInsufficientDriver,
        cudaErrorStreamCaptureUnjoined, cudaErrorStreamCaptureIsolation, cudaErrorStreamCaptureWrongThread,
        cudaErrorCapturedEvent, cudaErrorInvalidNormSetting, cudaErrorNotPermitted, cudaErrorCudartUnloading,
        cudaErrorUnsupportedPtxVersion, cudaErrorInvalidPtx, cudaErrorIllegalInstruction, cudaErrorLaunchTimeout}) {
    std::printf("%s: %s\n", short_name(each), cudaGetErrorString(each));
  }
}

int main() {
  device = device_buffer();
  pinned = pinned_buffer();
  managed = managed_buffer();
  allocations();
  registration();
  copies();
  managed_memory();
  pools();
  streams_and_events();
  textures();
  the_device();
}
