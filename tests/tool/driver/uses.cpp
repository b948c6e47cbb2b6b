// Compiles a kernel with NVRTC, launches it, and then does what its argument says.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <nvrtc.h>

#ifdef WARPMEM_HAS_CLOSED_LIBRARIES
#include <cublas_v2.h>
#include <curand.h>
#endif

#include <cstdio>
#include <string>

namespace {

constexpr const char* source = R"(__device__ __forceinline__ void put(int* to, int value) {
  to[threadIdx.x] = value;
}
extern "C" __global__ void fill(int* to) {
  put(to, 3 * threadIdx.x);
})";

// With no -lineinfo, so it has PTX only if the tool asks for that.
std::string compile() {
  nvrtcProgram program = nullptr;
  const char* option = "-arch=sm_90";
  std::size_t size = 0;
  nvrtcCreateProgram(&program, source, "fill.cu", 0, nullptr, nullptr);
  nvrtcCompileProgram(program, 1, &option);
  nvrtcGetCUBINSize(program, &size);
  std::string cubin(size, '\0');
  nvrtcGetCUBIN(program, cubin.data());
  return cubin;
}

void use_closed_library([[maybe_unused]] const std::string& what, [[maybe_unused]] void* memory) {
#ifdef WARPMEM_HAS_CLOSED_LIBRARIES
  cublasHandle_t handle = nullptr;
  cublasMath_t mode = CUBLAS_DEFAULT_MATH;
  curandGenerator_t generator = nullptr;
  int odd[2] = {};
  float factor = 2;
  cublasCreate_v2(&handle);
  cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);
  cublasGetMathMode(handle, &mode);
  cublasGetVector(2, sizeof(int), static_cast<int*>(memory) + 1, 2, odd, 1);
  std::printf("mode %d, values %d %d\n", mode, odd[0], odd[1]);
  if (what == "closed compute") cublasSscal_v2(handle, 1, &factor, static_cast<float*>(memory), 1);
  if (what == "closed generator") curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT);
  std::printf("destroyed: %d\n", cublasDestroy_v2(handle));
#else
  std::puts("no closed libraries");
#endif
}

}  // namespace

int main(int argc, char** argv) {
  const std::string what = argc > 1 ? argv[1] : "";
  std::string cubin = compile();
  if (what == "damaged") cubin.replace(40, 8, 8, '\x7f');  // where its sections are

  // The runtime makes the context, and its memory serves the driver.
  void *memory = nullptr, *launch = nullptr;
  cudaMalloc(&memory, 32 * sizeof(int));
  CUmodule module = nullptr;
  CUfunction fill = nullptr;
  if (const CUresult status = cuModuleLoadData(&module, cubin.data())) return std::printf("load: %d\n", status), 1;
  cuModuleGetFunction(&fill, module, "fill");
#if CUDART_VERSION >= 13000
  cudaGetDriverEntryPointByVersion("cuLaunchKernel", &launch, 12000, cudaEnablePerThreadDefaultStream);
#else
  cudaGetDriverEntryPoint("cuLaunchKernel", &launch, cudaEnablePerThreadDefaultStream);
#endif
  void* arguments[] = {static_cast<void*>(&memory)};
  reinterpret_cast<decltype(&cuLaunchKernel)>(launch)(fill, 1, 1, 1, what == "overrun" ? 33 : 32, 1, 1, 0, nullptr,
                                                      arguments, nullptr);
  int last = 0;
  cudaMemcpy(&last, static_cast<int*>(memory) + 31, sizeof last, cudaMemcpyDeviceToHost);
  std::printf("%d\n", last);

  if (what == "missing") cuIpcCloseMemHandle(0);
  if (what.starts_with("closed")) use_closed_library(what, memory);
}
