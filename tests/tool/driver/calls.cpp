// Prints what the driver's calls return. calls.txt is its output on an H100: record.sh.
#include <cuda.h>
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <thread>

namespace {

constexpr const char* kernels = R"(
.version 8.0
.target sm_75
.address_size 64
.visible .global .align 4 .u32 bias = 7;
.visible .entry fill(.param .u32 step, .param .u64 out) {
  .reg .b32 %r<4>;
  .reg .b64 %rd<3>;
  ld.param.u32 %r0, [step];
  ld.param.u64 %rd0, [out];
  ld.global.u32 %r1, [bias];
  mov.u32 %r2, %tid.x;
  mad.lo.u32 %r3, %r2, %r0, %r1;
  mad.wide.u32 %rd1, %r2, 4, %rd0;
  st.u32 [%rd1], %r3;
  ret;
}
.visible .entry exact() .reqntid 64 {
  red.global.add.u32 [bias], 1;
  ret;
}
)";

constexpr std::size_t bytes = 4096;

CUcontext primary = nullptr, context = nullptr;
CUmodule module = nullptr;
CUfunction fill = nullptr, function = nullptr;
CUstream stream = nullptr;
CUdeviceptr memory = 0, address = 0;
void* pointer = nullptr;
std::size_t size = 0;
int number = 0;
unsigned flags = 0, step = 3;
unsigned host[bytes / sizeof(unsigned)];
void* arguments[] = {&step, &memory};

void show(const char* call, CUresult status) {
  const char* name = nullptr;
  cuGetErrorName(status, &name);
  std::printf("%s: %s\n", call, status == CUDA_SUCCESS ? "ok" : name + std::strlen("CUDA_ERROR_"));
}
#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)
#define SHOW_NUMBER(...) std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

unsigned word(std::size_t index) {
  unsigned value = 0;
  cuCtxSynchronize();
  cuMemcpyDtoH(&value, memory + index * sizeof value, sizeof value);
  return value;
}

CUresult create_context(CUcontext* made) {
#if CUDA_VERSION >= 13000
  return cuCtxCreate(made, nullptr, 0, 0);
#else
  return cuCtxCreate(made, 0, 0);
#endif
}

void start() {
  SHOW(cuDriverGetVersion(&number));
  SHOW(cuDeviceGetCount(&number));
  SHOW(cuCtxGetCurrent(&context));
  SHOW(cuMemAlloc(&memory, bytes));
  SHOW(cuInit(1));
  SHOW(cuInit(0));
  SHOW(cuDeviceGet(&number, 99));
  SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 99));
  SHOW(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 0));
  SHOW_NUMBER(number);
  SHOW(cuMemAlloc(&memory, bytes));
  SHOW(cuModuleLoadData(&module, kernels));
  SHOW(cuStreamCreate(&stream, 0));
  SHOW(cuStreamSynchronize(nullptr));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxGetDevice(&number));
  SHOW(cuCtxPopCurrent(&context));
  SHOW(cuCtxPushCurrent(nullptr));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuDevicePrimaryCtxGetState(0, &flags, &number));
  SHOW_NUMBER(number);
}

void contexts() {
  CUcontext own = nullptr;
  SHOW(cuDevicePrimaryCtxRetain(&primary, 0));
  SHOW(cuDevicePrimaryCtxGetState(0, &flags, &number));
  SHOW_NUMBER(number);
  SHOW(cuCtxGetCurrent(&context));
  SHOW_NUMBER(context == nullptr);
  SHOW(cuCtxSetCurrent(primary));
  SHOW(create_context(&own));
  SHOW(cuCtxGetCurrent(&context));
  SHOW_NUMBER(context == own);
  SHOW(cuCtxPushCurrent(primary));
  SHOW(cuCtxPopCurrent(&context));
  SHOW_NUMBER(context == primary);
  SHOW(cuCtxDestroy(own));
  SHOW(cuCtxGetCurrent(&context));
  SHOW_NUMBER(context == primary);
  SHOW(cuCtxDestroy(primary));
  SHOW(cuCtxSetCurrent(nullptr));
  SHOW(cuCtxSynchronize());
  SHOW(cuCtxSetCurrent(primary));
  SHOW(cuCtxGetLimit(&size, CU_LIMIT_STACK_SIZE));
  SHOW_NUMBER(size);
  SHOW(cuMemAlloc(&memory, bytes));
  SHOW(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  SHOW(cuStreamGetCtx(stream, &context));
  SHOW_NUMBER(context == primary);
  SHOW(cuModuleLoadData(&module, kernels));
  SHOW(cuModuleGetFunction(&fill, module, "fill"));
}

// A thread with no context can use what names one.
void other_thread() {
  CUevent event = nullptr;
  CUlibrary library = nullptr;
  SHOW(cuMemAlloc(&address, bytes));
  SHOW(cuEventCreate(&event, 0));
  SHOW(cuMemcpyHtoD(memory, host, 4));
  SHOW(cuMemcpyHtoDAsync(memory, host, 4, stream));
  SHOW(cuMemsetD8Async(memory, 0, 4, stream));
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
  SHOW(cuStreamSynchronize(stream));
  SHOW(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, fill));
  SHOW(cuPointerGetAttribute(&number, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, memory));
  SHOW(cuLibraryLoadData(&library, kernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cuMemGetInfo(&size, &size));
  SHOW(cuMemGetAddressRange(&address, &size, memory));
  SHOW(cuModuleGetGlobal(&address, &size, module, "bias"));
  CUtensorMap map{};
  const cuuint64_t length = 64;
  const cuuint32_t box = 16, stride = 1;
  const auto encode = [&] {
    return cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_UINT32, 1, reinterpret_cast<void*>(memory), &length,
                                  &length, &box, &stride, {}, {}, {}, {});
  };
  SHOW(encode());
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  SHOW(cuGraphCreate(&graph, 0));
  SHOW(cuGraphInstantiate(&executable, graph, 0));
  SHOW(cuMemAllocAsync(&address, 4, stream));
  SHOW(cuMemFree(address));
}

void allocations() {
  SHOW(cuMemAlloc(&address, 0));
  SHOW(cuMemAlloc(&address, std::size_t{1} << 50));
  SHOW(cuMemAllocManaged(&address, 0, CU_MEM_ATTACH_GLOBAL));
  SHOW(cuMemAllocHost(&pointer, 0));
  SHOW(cuMemAllocPitch(&address, &size, 100, 3, 3));
  SHOW(cuMemAllocPitch(&address, &size, 100, 3, 4));
  SHOW_NUMBER(size);
  SHOW(cuMemFree(address));
  SHOW(cuMemFree(address));
  SHOW(cuMemFree(0));
  SHOW(cuMemGetAddressRange(&address, &size, memory + 100));
  SHOW_NUMBER(address == memory && size == bytes);
  SHOW(cuMemGetAddressRange(&address, &size, reinterpret_cast<CUdeviceptr>(host)));
  SHOW(cuMemAllocAsync(&address, 0, stream));
  SHOW(cuMemAllocAsync(&address, bytes, stream));
  CUmemoryPool pool = nullptr;
  SHOW(cuDeviceGetDefaultMemPool(&pool, 0));
  SHOW(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &size));
  SHOW_NUMBER(size);
  SHOW(cuMemFreeAsync(address, stream));
  SHOW(cuStreamSynchronize(stream));
  SHOW(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_HIGH, &size));
  SHOW_NUMBER(size);
}

void describe(const char* kind, CUdeviceptr start) {
  std::printf("%s:", kind);
  for (const CUpointer_attribute name :
       {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER, CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE, CU_POINTER_ATTRIBUTE_MAPPED}) {
    std::uint64_t alone = 0, listed = 0;
    void* place = &listed;
    CUpointer_attribute asked = name;
    const auto text = [&](CUresult status, std::uint64_t value) -> std::string {
      if (status != CUDA_SUCCESS) return "error" + std::to_string(status);
      if (value == reinterpret_cast<std::uint64_t>(primary)) return "primary";
      return value - start < bytes ? "start+" + std::to_string(value - start) : std::to_string(value);
    };
    const CUresult first = cuPointerGetAttribute(&alone, name, start + 8);
    const CUresult second = cuPointerGetAttributes(1, &asked, &place, start + 8);
    std::printf(" %s/%s", text(first, alone).c_str(), text(second, listed).c_str());
  }
  std::puts("");
}

void pointers() {
  describe("device", memory);
  describe("pageable", reinterpret_cast<CUdeviceptr>(host));
  SHOW(cuMemAllocManaged(&address, bytes, CU_MEM_ATTACH_GLOBAL));
  describe("managed", address);
  SHOW(cuMemHostAlloc(&pointer, bytes, CU_MEMHOSTALLOC_DEVICEMAP));
  SHOW(cuMemHostGetDevicePointer(&address, pointer, 0));
  describe("pinned", address);
  SHOW(cuMemFreeHost(pointer));
}

void copies() {
  for (unsigned i = 0; i < std::size(host); ++i) host[i] = i;
  SHOW(cuMemcpyHtoD(memory, host, bytes));
  SHOW(cuMemcpyHtoD(memory + 4, host, bytes));
  SHOW(cuMemcpyHtoD(memory, host, 0));
  SHOW(cuMemcpyDtoH(host, reinterpret_cast<CUdeviceptr>(host + 8), 4));
  SHOW(cuMemcpyDtoD(memory, memory + 400, 8));
  SHOW_NUMBER(word(1));
  SHOW(cuMemcpy(memory, reinterpret_cast<CUdeviceptr>(host + 9), 4));
  SHOW_NUMBER(word(0));
  SHOW(cuMemsetD32(memory + 2, 1, 1));
  SHOW(cuMemsetD32(memory, 1, 0));
  SHOW(cuMemsetD32(memory, 1, bytes));
  SHOW(cuMemsetD16(memory, 0x102, 3));
  SHOW_NUMBER(word(1));
  SHOW(cuMemsetD2D32Async(memory, 64, 77, 2, 3, stream));
  SHOW_NUMBER(word(33) * 1000 + word(34));
  CUDA_MEMCPY2D box{};  // NOLINT(bugprone-invalid-enum-default-initialization): set below
  box.srcMemoryType = CU_MEMORYTYPE_HOST, box.srcHost = host, box.srcPitch = 40, box.srcXInBytes = 4, box.srcY = 2;
  box.dstMemoryType = CU_MEMORYTYPE_DEVICE, box.dstDevice = memory, box.dstPitch = 512, box.dstY = 1;
  box.WidthInBytes = 8, box.Height = 2;
  SHOW(cuMemcpy2D(&box));
  SHOW_NUMBER(word(257));
  box.WidthInBytes = 44;
  SHOW(cuMemcpy2D(&box));
}

void modules() {
  CUmodule other = nullptr;
  const std::string text = kernels;
  SHOW(cuModuleLoadData(&other, "no code"));
  SHOW(cuModuleLoadData(&other, nullptr));
  SHOW(cuModuleLoadData(&other, text.substr(0, text.size() / 2).c_str()));
  SHOW(cuModuleLoadData(&other, ".version 8.7\n.target sm_100\n.address_size 64\n"));
  SHOW(cuModuleLoad(&other, "/no such file"));
  SHOW(cuModuleGetFunction(&function, module, "missing"));
  SHOW(cuModuleGetFunction(&function, module, "fill"));
  SHOW_NUMBER(function == fill);
  SHOW(cuModuleGetGlobal(&address, &size, module, "missing"));
  SHOW(cuModuleGetGlobal(&address, &size, module, "bias"));
  SHOW_NUMBER(size);
  SHOW(cuMemsetD32(address, 100, 1));
  SHOW(cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_PTX_VERSION, fill));
  SHOW_NUMBER(number);
  SHOW(cuFuncGetAttribute(&number, static_cast<CUfunction_attribute>(31), fill));
  SHOW(cuFuncSetAttribute(fill, static_cast<CUfunction_attribute>(31), 1));
  SHOW(cuFuncSetAttribute(fill, CU_FUNC_ATTRIBUTE_NUM_REGS, 1));
  SHOW(cuFuncSetAttribute(fill, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 1 << 20));
  std::size_t offset = 0;
  SHOW(cuFuncGetParamInfo(fill, 1, &offset, &size));
  SHOW_NUMBER(offset * 100 + size);
  SHOW(cuFuncGetParamInfo(fill, 2, &offset, &size));
  int blocks = 0;
  SHOW(cuOccupancyMaxPotentialBlockSize(&blocks, &number, fill, nullptr, 0, 0));
  SHOW_NUMBER(number);
  SHOW(cuOccupancyMaxPotentialBlockSize(&blocks, &number, fill, nullptr, 0, 200));
  SHOW_NUMBER(number);
}

void launches() {
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW_NUMBER(word(5));
  SHOW(cuLaunchKernel(fill, 0, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 50000, nullptr, arguments, nullptr));
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuLaunchKernel(nullptr, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  std::uint64_t packed[] = {10, memory, 0};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  for (const std::size_t each : {16, 24}) {
    size = each;
    SHOW(cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra));
  }
  SHOW_NUMBER(word(5));
  SHOW(cuLaunchKernel(fill, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, extra));
  SHOW(cuModuleGetFunction(&function, module, "exact"));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 32, 2, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  SHOW(cuMemcpyDtoH(&number, address, sizeof number));
  SHOW_NUMBER(number);
}

void libraries_and_graphs() {
  CUlibrary library = nullptr;
  CUkernel kernel = nullptr;
  CUgraph graph = nullptr;
  CUgraphExec executable = nullptr;
  SHOW(cuLibraryLoadData(&library, kernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SHOW(cuLibraryGetKernel(&kernel, library, "missing"));
  SHOW(cuLibraryGetKernel(&kernel, library, "fill"));
  SHOW(cuLibraryGetKernelCount(&flags, library));
  SHOW_NUMBER(flags);
  SHOW(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  const CUlaunchConfig config{1, 1, 1, 32, 1, 1, 0, stream, nullptr, 0};
  SHOW(cuLaunchKernelEx(&config, reinterpret_cast<CUfunction>(kernel), arguments, nullptr));
  SHOW(cuStreamEndCapture(stream, &graph));
  SHOW_NUMBER(word(5));
  SHOW(cuGraphInstantiate(&executable, graph, 0));
  SHOW(cuGraphLaunch(executable, stream));
  SHOW_NUMBER(word(5));
  SHOW(cuGraphExecDestroy(executable));
  SHOW(cuGraphDestroy(graph));
  SHOW(cuLibraryUnload(library));

  CUlinkState link = nullptr;
  CUmodule linked = nullptr;
  SHOW(cuLinkCreate(0, nullptr, nullptr, &link));
  SHOW(cuLinkAddData(link, CU_JIT_INPUT_PTX, const_cast<char*>(kernels), std::strlen(kernels) + 1, "", 0, nullptr,
                     nullptr));
  SHOW(cuLinkComplete(link, &pointer, &size));
  SHOW(cuModuleLoadData(&linked, pointer));
  SHOW(cuLinkDestroy(link));
  SHOW(cuModuleGetFunction(&function, linked, "fill"));
  SHOW(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
  SHOW_NUMBER(word(6));
}

// Says which of the library's exports a name and a version give.
void look_up(const std::string& name, int version, cuuint64_t mode = CU_GET_PROC_ADDRESS_DEFAULT) {
  CUdriverProcAddressQueryResult found{};
  pointer = nullptr;
  const CUresult status = cuGetProcAddress(name.c_str(), &pointer, version, mode, &found);
  std::printf("%s at %d: status %d, query %d,", name.c_str(), version, status, status == CUDA_SUCCESS ? found : 0);
  for (const char* form : {"", "_v2", "_v3", "_v4"}) {
    for (const char* threading : {"", "_ptsz", "_ptds"}) {
      const std::string symbol = name + form + threading;
      if (pointer != nullptr && dlsym(RTLD_DEFAULT, symbol.c_str()) == pointer) std::printf(" %s", symbol.c_str());
    }
  }
  std::puts("");
}

void entry_points() {
  for (const char* name : {"cuMemAlloc", "cuCtxCreate", "cuCtxGetDevice", "cuCtxSynchronize", "cuEventElapsedTime",
                           "cuMemPrefetchAsync", "cuStreamGetCaptureInfo", "cuStreamGetCtx", "cuGraphAddKernelNode",
                           "cuGetProcAddress", "cuDeviceGetUuid", "cuDevicePrimaryCtxRelease"}) {
    for (const int version : {11030, 12000, 12080, 13000}) look_up(name, version);
  }
  look_up("cuMemAlloc", 3000);
  look_up("cuMemAlloc", 99000);
  look_up("cuMemAlloc_v2", 12000);
  look_up("cuMissing", 12000);
  for (const char* name : {"cuMemcpyHtoD", "cuLaunchKernel", "cuMemAlloc"}) {
    look_up(name, 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
  }
}

void messages() {
  for (const int code :
       {0,   1,   2,   3,   4,   100, 101, 200, 201, 209, 215, 218, 222, 301, 400, 401, 500, 600, 700, 701,
        709, 710, 712, 713, 719, 720, 800, 801, 900, 901, 902, 903, 904, 905, 906, 907, 908, 910, 999, 998}) {
    const char* text = nullptr;
    const CUresult status = cuGetErrorString(static_cast<CUresult>(code), &text);
    std::printf("%d: %s\n", code, status == CUDA_SUCCESS ? text : "none");
  }
}

}  // namespace

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  start();
  contexts();
  std::thread(other_thread).join();
  allocations();
  pointers();
  copies();
  modules();
  launches();
  libraries_and_graphs();
  entry_points();
  messages();
  SHOW(cuDevicePrimaryCtxReset(0));
  SHOW(cuMemAlloc(&address, bytes));
  SHOW(cuDevicePrimaryCtxRetain(&context, 0));
  SHOW(cuMemAlloc(&address, bytes));
  SHOW(cuMemFree(memory));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuMemAlloc(&address, bytes));
  SHOW(cuDevicePrimaryCtxRelease(0));
  SHOW(cuMemAlloc(&address, bytes));
}
