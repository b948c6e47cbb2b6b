// A program for the tests of predicted times. Its argument names what it does.
#include <cstdio>
#include <string>

constexpr size_t mib = 1 << 20, vectors_a_mib = mib / sizeof(uint4);

enum hint { plain, evict_first, by_policy, by_prefetch };

template <hint How>
__global__ void read(const uint4* from, unsigned* sink) {
  const uint4* at = from + blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long policy = 0;
  uint4 value{};
  if (How == plain) value = *at;
  if (How == evict_first) value = __ldcs(at);
  if (How == by_prefetch) asm volatile("prefetch.global.L2::evict_last [%0];" ::"l"(at));
  if (How == by_policy) {
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 0.5;" : "=l"(policy));
    asm volatile("ld.global.L2::cache_hint.v4.b32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                 : "l"(at), "l"(policy));
  }
  if ((value.x ^ value.y ^ value.z ^ value.w) == 1) *sink = 1;
}

__global__ void past_both_ends(const int* in, int* out) {
  const int before = in[static_cast<int>(threadIdx.x) - 1];
  const int after = in[threadIdx.x + 1];
  out[threadIdx.x] = before + after;
}

int main(int, char** argv) {
  const std::string job = argv[1];
  uint4 *table = nullptr, *stream = nullptr;
  unsigned* sink = nullptr;
  cudaMalloc(&table, 4 * mib);
  cudaMalloc(&stream, 64 * mib);
  cudaMalloc(&sink, sizeof *sink);
  const auto sweep = [&](auto kernel, const uint4* array, size_t mibs) {
    kernel<<<mibs * vectors_a_mib / 1024, 1024>>>(array, sink);
  };

  if (job == "count") {
    int count = 0;
    cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, 0);
    std::printf("%d\n", count);
  } else if (job == "endless") {
    for (std::puts("begun");;) sweep(read<plain>, table, 1);
  } else if (job == "overrun") {
    int *in = nullptr, *out = nullptr, host[32] = {5, 7};
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    for (int round = 0; round < 2; ++round) past_both_ends<<<1, 32>>>(in, out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    std::printf("%d %d\n", host[0], host[1]);
  } else {
    // The table is read, a stream goes past, and the last launch shows what is left of the table.
    cudaStreamAttrValue window{};
    window.accessPolicyWindow = {table, 4 * mib, 1, cudaAccessPropertyPersisting, cudaAccessPropertyNormal};
    if (job.find("window") == 0) cudaStreamSetAttribute(nullptr, cudaStreamAttributeAccessPolicyWindow, &window);
    if (job == "window-without-room") cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0);
    sweep(job == "policy" ? read<by_policy> : job == "prefetch" ? read<by_prefetch> : read<plain>, table, 4);
    if (job == "window-reset") cudaCtxResetPersistingL2Cache();
    if (job == "fill") cudaMemset(stream, 0, 64 * mib);
    if (job != "again" && job != "fill") sweep(job == "evict-first" ? read<evict_first> : read<plain>, stream, 64);
    sweep(read<plain>, table, 4);
  }
  return cudaDeviceSynchronize();
}
