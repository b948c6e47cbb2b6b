// One warp, one access of each kind, for many placements of the lanes. These pin down how the hardware counts.
#include "harness.cuh"

// A byte offset for each lane, or -1 for a lane that sits out.
struct placement {
  int offset[32];
};
constexpr int window = 8192;

template <class T>
__global__ void access(placement at, const char* in, char* out, int zero) {
  __shared__ __align__(128) char tile[window];
  __align__(16) char frame[512];
  const int offset = at.offset[threadIdx.x];
  if (offset < 0) return;
  // `zero` hides from the compiler that each value is read back from where it was written.
  *(T*)(tile + offset) = *(const T*)(in + offset);
  *(T*)(frame + offset % 512) = *(T*)(tile + offset + zero);
  *(T*)(out + offset) = *(T*)(frame + offset % 512 + zero);
}

template <int Bytes, bool Bypass>
__global__ void copy_async(placement from, placement to, const char* in) {
  __shared__ __align__(128) char tile[window];
  if (from.offset[threadIdx.x] < 0) return;
  const unsigned target = __cvta_generic_to_shared(tile + to.offset[threadIdx.x]);
  const char* source = in + from.offset[threadIdx.x];
  if constexpr (Bypass)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(target), "l"(source));
  else
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(target), "l"(source), "n"(Bytes));
  asm volatile("cp.async.wait_all;");
}

template <class T>
__global__ void atomics(placement at, char* out, int zero) {
  __shared__ __align__(128) char tile[window];
  const int offset = at.offset[threadIdx.x];
  if (offset < 0) return;
  const T before = atomicAdd((T*)(out + offset), T(zero));
  atomicAdd((T*)(out + window + offset), atomicAdd((T*)(tile + offset), before));
}

unsigned below(unsigned limit) {
  static unsigned state = 7;
  state = state * 1664525u + 1013904223u;
  return (state >> 10) % limit;
}

template <class Element>
placement place(int bytes, unsigned mask, Element element) {
  placement at;
  for (int lane = 0; lane < 32; ++lane) at.offset[lane] = mask >> lane & 1 ? int(element(lane)) * bytes % window : -1;
  return at;
}

void print(const placement& at, int bytes) {
  std::printf("%d:", bytes);
  for (int offset : at.offset) std::printf(" %d", offset);
  std::printf("\n");
}

template <class Run>
void sweep(int bytes, bool thorough, Run run) {
  const auto go = [&](unsigned mask, auto element) {
    const placement at = place(bytes, mask, element);
    print(at, bytes);
    run(at);
  };
  for (int stride : {0, 1, 2, 3, 32}) go(~0u, [&](int lane) { return lane * stride; });
  go(~0u, [](int lane) { return lane + 1; });
  go(~0u, [](int lane) { return lane % 4; });
  go(~0u, [](int lane) { return lane / 2; });
  go(0xffu, [](int lane) { return lane; });
  for (unsigned range : {8, 64, 512}) go(~0u, [&](int) { return below(range); });
  if (!thorough) return;
  for (int keep : {1, 2, 3, 7, 15, 29, 27, 23, 28, 25, 26, 24, 16, 17, 9})
    for (int stride : {1, 8}) go(~0u, [&](int lane) { return (lane & keep) * stride; });
  go(~0u, [](int lane) { return lane / 4 * 2 + lane % 2; });
  go(~0u, [](int lane) { return (lane + 1) / 2; });
  go(~0u, [](int lane) { return lane / 3; });
  go(~0u, [](int lane) { return 31 - lane; });
  go(~0u, [](int lane) { return lane < 16 ? lane / 2 : lane; });
  go(~0u, [](int lane) { return lane < 8 ? lane / 2 : lane; });
  go(~0u, [](int lane) { return lane < 16 ? lane / 2 : lane / 4 * 2 + lane % 2; });
  go(~0u, [](int lane) { return lane / 4 * 2 + (lane & 4 ? lane % 2 : lane / 2 % 2); });
  go(~0u, [](int lane) { return lane / 4 * 2 + (lane + 1) / 2 % 2; });
  for (unsigned mask :
       {0x1u, 0x3u, 0x7u, 0xfu, 0x101u, 0x10001u, 0x01010101u, 0xffffu, 0x1ffffu, 0xffffffu, 0x00ff00ffu, 0x0f0f0f0fu,
        0x55555555u, 0x33333333u, 0x99999999u, 0x11111111u, 0xffff0000u, 0x77777777u})
    for (int stride : {1, 0, 8}) go(mask, [&](int lane) { return lane * stride; });
  for (int round = 0; round < 24; ++round) {
    const unsigned range = 4 << round % 8, mask = below(65536) << 16 | below(65536) | 1;
    go(round < 8 ? ~0u : round < 16 ? mask : mask & (below(65536) * 65537 | 1), [&](int) { return below(range); });
  }
  for (int round = 0; round < 10; ++round) {
    unsigned chosen[32];
    for (unsigned& element : chosen) element = below(8 << round / 2);
    go(~0u, [&](int lane) { return chosen[lane & (round % 2 ? 30 : 29)]; });
  }
}

template <class T>
void sweep_access(const char* in, char* out) {
  sweep(sizeof(T), sizeof(T) >= 8, [&](const placement& at) { access<T><<<1, 32>>>(at, in, out, 0); });
}

template <int Bytes, bool Bypass>
void sweep_copy(const char* in) {
  const placement dense = place(Bytes, ~0u, [](int lane) { return lane; });
  sweep(Bytes, false, [&](const placement& at) { copy_async<Bytes, Bypass><<<1, 32>>>(at, dense, in); });
  for (int stride : {2, 3}) {
    const placement spread = place(Bytes, ~0u, [&](int lane) { return lane * stride; });
    print(spread, Bytes);
    copy_async<Bytes, Bypass><<<1, 32>>>(dense, spread, in);
  }
}

int main() {
  const char* in = random_array<char>(window, 100);
  char* out = random_array<char>(2 * window, 1);
  sweep_access<unsigned char>(in, out);
  sweep_access<unsigned short>(in, out);
  sweep_access<unsigned>(in, out);
  sweep_access<uint2>(in, out);
  sweep_access<uint4>(in, out);
  sweep_copy<4, false>(in);
  sweep_copy<8, false>(in);
  sweep_copy<16, false>(in);
  sweep_copy<16, true>(in);
  sweep(4, false, [&](const placement& at) { atomics<unsigned><<<1, 32>>>(at, out, 0); });
  sweep(4, false, [&](const placement& at) { atomics<float><<<1, 32>>>(at, out, 0); });
  sweep(8, false, [&](const placement& at) { atomics<double><<<1, 32>>>(at, out, 0); });
  check(cudaDeviceSynchronize());
}
