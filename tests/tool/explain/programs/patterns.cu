// Each line that must get a finding says which. No other line may get one.
// clang-format off
#include "harness.cuh"

__device__ int id() { return blockIdx.x * blockDim.x + threadIdx.x; }

struct particle {
  float position[3], velocity[3], mass;
};
template <int Words>
struct block_of {
  int words[Words];
};

__global__ void axpy(const float* x, float* y, int n) {
  for (int i = id(); i < n; i += gridDim.x * blockDim.x) y[i] += 2 * x[i];
}
__global__ void reversed(const double2* in, double2* out) { out[id()] = in[1023 - id()]; }
__global__ void masked(const int* keys, float* out) {
  if (keys[id()] % 3 == 0) out[id()] = 1;
}
__global__ void broadcast(const float* in, float* out) { out[id()] = in[blockIdx.x] + in[id() / 4]; }
__global__ void product(const float* a, const float* b, float* c, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[threadIdx.y * n + k] * b[k * n + threadIdx.x];
  c[threadIdx.y * n + threadIdx.x] = sum;
}
__global__ void merged(const float* in, float* out) {
  __shared__ float tile[512];
  for (int i = threadIdx.x; i < 512; i += 128) tile[i] = in[i];
  __syncthreads();
  const float* own = tile + 4 * threadIdx.x;
  out[id()] = own[0] + own[1] + own[2] + own[3];
}
__global__ void prints(const int* keys) {
  if (keys[id()] >= 0 && id() == 0) printf("%d %d\n", keys[0] * 0, 2);
}

__global__ void triples(const float3* in, float* out) {
  const float3 v = in[id()];  // note: struct-access
  out[id()] = v.x * v.y + v.z;
}
__global__ void pairs_on_two_lines(const float* in, float* out) {
  const float real = in[2 * id()];  // note: struct-access
  const float imaginary = in[2 * id() + 1];
  out[id()] = real * imaginary;
}
__global__ void large_structs(const block_of<16>* in, block_of<16>* out) {
  out[id()] = in[id()];  // warning: struct-access
}
__global__ void gathered_structs(const block_of<16>* in, const int* keys, int* out) {
  const block_of<16> item = in[keys[id()]];  // note: struct-access
  int sum = 0;
  for (int word : item.words) sum += word;
  out[id()] = sum;
}
__global__ void one_member(const particle* in, float* out) {
  out[id()] = in[id()].mass;  // warning: strided-access
}
__global__ void transposed(const float* in, float* out, int n) {
  for (int y = threadIdx.y; y < n; y += 8) out[threadIdx.x * n + y] = in[y * n + threadIdx.x];  // warning: strided-access
}
__global__ void gathered(const float* in, const int* keys, float* out) {
  out[id()] = in[keys[id()]];  // warning: scattered-access
}
__global__ void small_table(const float* table, const int* keys, float* out) {
  out[id()] = table[keys[id()] % 64];  // note: scattered-access
}
__global__ void shifted(const float* in, float* out) {
  out[id()] = in[id() + 3];  // note: misaligned-access
}
__global__ void shorts(const short* in, short* out) {
  out[id()] = in[id()] + 1;  // warning: narrow-access
}
__global__ void flags_beside_vectors(const float4* in, const char* flags, float4* out) {
  if (flags[id()] != 1) out[id()] = in[id()];  // note: narrow-access
}
__global__ void rows(const float* in, float* out, int length) {
  float sum = 0;
  for (int i = 0; i < length; ++i) sum += in[id() * length + i];  // warning: sequential-per-thread
  out[id()] = sum;
}
__global__ void ragged_rows(const char* in, const int* keys, int* out) {
  const int first = keys[id()] * 40, end = first + keys[id()] % 40;
  int sum = 0;
  for (int i = first; i < end; ++i) sum = 31 * sum + in[i];  // warning: sequential-per-thread
  out[id()] = sum;
}
__global__ void columns(const float* in, float* out) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = in[threadIdx.y * 32 + threadIdx.x];
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];  // note: bank-conflict
}
template <int Rounds>
__device__ float every_other_word(const float* in) {
  __shared__ float tile[256 + Rounds];
  tile[threadIdx.x] = in[id()];
  __syncthreads();
  const volatile float* own = tile + 2 * threadIdx.x;
  float sum = 0;
  if constexpr (Rounds == 1) sum = own[0];                  // note: bank-conflict
  for (int i = 0; i < Rounds / 2 * 2; ++i) sum += own[i];  // warning: bank-conflict
  return sum;
}
template <int Rounds>
__global__ void two_way(const float* in, float* out) {
  out[id()] = every_other_word<Rounds>(in);
}
__constant__ float weights[64];
__global__ void constants(const int* keys, float* out) {
  const float shared_by_all = weights[blockIdx.x];
  float sum = shared_by_all;
  for (int i = 0; i < 3; ++i) sum += weights[(keys[id()] >> i) % 64];  // warning: divergent-constant
  out[id()] = sum;
}
__global__ void indexed_array(const int* keys, float* out, int count) {
  int own[64] = {}, most = 0;
  for (int i = 0; i < count; ++i) most = max(most, ++own[keys[i * 32 + threadIdx.x] % 64]);  // warning: local-memory
  out[id()] = most;
}

// Neither a toolkit header nor a call that is not inlined hides the line.
__device__ __noinline__ float fetch(const float* in, int i) {
  return __ldg(in + 16 * i);  // warning: strided-access
}
__global__ void through_calls(const float* in, float* out) { out[id()] = fetch(in, id()); }

__global__ void everyone_adds(const float* in, float* out) {
  atomicAdd(out, in[id()]);  // warning: contended-atomic
}
__global__ void one_lane_adds(const float* in, float* out) {
  if (threadIdx.x % 32 == 0) atomicAdd(out, in[id() / 32]);
}
__global__ void counts_in_memory(const int* keys, float* out) {
  atomicAdd(out + keys[id()] % 64 * 3, 1);  // warning: contended-atomic
}
__global__ void summed_in_memory(const float* in, float* out, int n) {
  for (int i = 0; i < n; ++i) out[id()] += in[i];  // warning: repeated-access
}
__global__ void summed_apart(const float* __restrict__ in, float* __restrict__ out, int n) {
  for (int i = 0; i < n; ++i) out[id()] += in[i];
}
__global__ void leader_copies(const float* in, float* out, int n) {
  for (int i = 0; threadIdx.x == 0 && i < n; ++i) out[blockIdx.x * n + i] = in[blockIdx.x * n + i];  // warning: idle-lanes
}
__global__ void one_warp_blocks(const float* in, float* out) {  // warning: small-blocks
  out[id()] = in[id()];
}
__device__ __noinline__ int member(const block_of<64>& from, int i) { return from.words[i]; }
__global__ void copied_parameter(const block_of<64> table, int* out) {  // warning: local-memory
  out[id()] = member(table, blockIdx.x);
}
__global__ void parameter_in_place(const __grid_constant__ block_of<64> table, int* out) { out[id()] = member(table, blockIdx.x); }
__global__ void swapped(const float* a, const float* b, float* c, int n) {
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += a[id() * n + k] * b[k * n + threadIdx.y];  // warning: strided-access
  c[id() * n + threadIdx.y] = sum;
}
__global__ void thin(const float* in, float* out) {
  out[threadIdx.y * 64 + id()] = in[threadIdx.y * 64 + id()];  // warning: strided-access
}
__global__ void own_tiles(float* out) {
  for (int i = 0; i < 32; ++i) out[(threadIdx.y * 4 + i / 8) * 200 + threadIdx.x * 8 + i % 8] = i;  // warning: struct-access
}
// A warp spans four rows, so a pitch of 33 would not do.
__global__ void four_rows(const float* in, float* out) {
  __shared__ float tile[32][32];
  for (int x = threadIdx.x; x < 32; x += 8) tile[threadIdx.y][x] = in[threadIdx.y * 8 + threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (int i = 0; i < 24; ++i) sum += tile[threadIdx.y][threadIdx.x + i];  // warning: bank-conflict
  out[threadIdx.y * 8 + threadIdx.x] = sum;
}

__global__ void silenced(const float* in, float* out) {
  out[8 * id()] = 1;  // warpmem: allow(strided-access)
  out[8 * id() + 8192] = 2;  // warning: strided-access
  // warpmem: allow(local-memory, strided-access)
  out[id()] = in[8 * id()];
  out[id() + 20000] = in[16 * id() + 1];  // warpmem: allow(bank-conflict)  // note: strided-access
}

int main() {
  float* in = random_array<float>(65536, 10);
  float* out = random_array<float>(65536, 1);
  int* keys = random_array<int>(1024, 4096);
  axpy<<<2, 128>>>(in, out, 1001);
  reversed<<<8, 128>>>((double2*)in, (double2*)out);
  masked<<<8, 128>>>(keys, out);
  broadcast<<<8, 128>>>(in, out);
  product<<<1, dim3(16, 16)>>>(in, in, out, 16);
  merged<<<2, 128>>>(in, out);
  prints<<<1, 32>>>(keys);
  triples<<<8, 128>>>((float3*)in, out);
  pairs_on_two_lines<<<8, 128>>>(in, out);
  large_structs<<<1, 32>>>((block_of<16>*)in, (block_of<16>*)out);
  gathered_structs<<<8, 128>>>((block_of<16>*)in, keys, (int*)out);
  one_member<<<8, 128>>>((particle*)in, out);
  transposed<<<1, dim3(32, 8)>>>(in, out, 96);
  gathered<<<8, 128>>>(in, keys, out);
  small_table<<<8, 128>>>(in, keys, out);
  shifted<<<8, 128>>>(in, out);
  shorts<<<8, 128>>>((short*)in, (short*)out);
  flags_beside_vectors<<<8, 128>>>((float4*)in, (char*)in, (float4*)out);
  rows<<<2, 128>>>(in, out, 101);
  ragged_rows<<<8, 128>>>((char*)in, keys, (int*)out);
  columns<<<1, dim3(32, 32)>>>(in, out);
  two_way<1><<<8, 128>>>(in, out);
  two_way<64><<<8, 128>>>(in, out);
  constants<<<8, 128>>>(keys, out);
  indexed_array<<<8, 128>>>(keys, out, 21);
  through_calls<<<8, 128>>>(in, out);
  everyone_adds<<<8, 128>>>(in, out);
  one_lane_adds<<<64, 128>>>(in, out);
  counts_in_memory<<<8, 128>>>(keys, out);
  summed_in_memory<<<8, 128>>>(in, out, 37);
  summed_apart<<<8, 128>>>(in, out, 37);
  leader_copies<<<8, 128>>>(in, out, 101);
  one_warp_blocks<<<33, 32>>>(in, out);
  copied_parameter<<<8, 128>>>({}, (int*)out);
  parameter_in_place<<<8, 128>>>({}, (int*)out);
  swapped<<<2, dim3(32, 8)>>>(in, in, out, 64);
  thin<<<32, dim3(2, 128)>>>(in, out);
  own_tiles<<<1, dim3(16, 16)>>>(out);
  four_rows<<<1, dim3(8, 32)>>>(in, out);
  silenced<<<8, 128>>>(in, out);
  check(cudaDeviceSynchronize());
}
