// What all whole-array calls promise: users' own types and lambdas, Thrust beside them, graphs, and huge arrays.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <thrust/copy.h>
#include <thrust/device_vector.h>

#include <numeric>

#include <warpmem/warpmem.cuh>

#include "support.cuh"

namespace test {

// Not trivially copyable, with no default constructor or assignment.
struct handle {
  __host__ __device__ explicit handle(int id) : id(id) {}
  __host__ __device__ handle(const handle& other) : id(other.id) {}  // NOLINT(modernize-use-equals-default)
  const int id;
};

}  // namespace test

template <>
struct warpmem::is_bitwise_copyable<test::handle> : cuda::std::true_type {};

namespace test {
using namespace warpmem;
using contract = on_device;

void check_beside_thrust() {
  const std::vector<int> values{3, 1, 4, 1, 5, 9};
  const thrust::device_vector<int> in(values.begin(), values.end());
  thrust::device_vector<int> copied(6), squares(6);
  thrust::device_vector<long long> sums(2);
  const int bias = 2;
  ASSERT_CUDA(copy(as_span(in), as_span(copied)));
  ASSERT_CUDA(transform(span<const int, 6>(as_span(copied).data(), 6), as_span(squares),
                        [=] __device__(int x) { return x * x + bias; }));
  ASSERT_CUDA(fold(
      uniform(as_span(squares), 3), 0, [] __device__(long long sum, int x) { return sum * 100 + x; }, as_span(sums),
      0));  // NOLINT(modernize-use-nullptr): a stream written as 0 must not be taken for the results
  ASSERT_CUDA(
      transduce(uniform(as_span(in), 3), 0, [] __device__(int& sum, int x) { return sum += x; }, as_span(copied)));
  std::vector<int> scanned(6);
  thrust::copy(copied.begin(), copied.end(), scanned.begin());
  EXPECT_EQ(scanned, (std::vector<int>{3, 4, 8, 1, 6, 15}));
  EXPECT_EQ(sums[0], 110318);
  EXPECT_EQ(sums[1], 32783);
}

TEST_F(contract, lambdas_and_device_vectors_work_beside_thrust) { check_beside_thrust(); }

void check_admitted_types() {
  static_assert(is_bitwise_copyable<__nv_bfloat162>::value);
  array<__half2> pairs(333, 4);
  array<handle> handles(333, 8);
  ASSERT_CUDA(
      transform(pairs.all(), pairs.all(), [] __device__(const __half2& pair) { return __lowhigh2highlow(pair); }));
  ASSERT_CUDA(
      transform(handles.all(), handles.all(), [] __device__(const handle& old) { return handle(old.id ^ 77); }));
  for (size_t i = 0; i < 333; ++i) {
    std::rotate(pairs.mirror() + 4 * i, pairs.mirror() + 4 * i + 2, pairs.mirror() + 4 * i + 4);
    handles.mirror()[4 * i] ^= 77;
  }
  EXPECT_TRUE(pairs.matches());
  EXPECT_TRUE(handles.matches());
}

TEST_F(contract, admitted_types_need_no_trivial_copy) { check_admitted_types(); }

struct add_handles {
  __device__ handle operator()(const handle& sum, const handle& next) const { return handle(sum.id + next.id); }
};

TEST_F(contract, admitted_types_may_be_states_that_combine) {
  std::vector<int> ids(5003);
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<int>(i * i % 97);
  const array<int> values(ids, 4);
  array<int> sum(1, 4, 8);
  const span<const handle> row(reinterpret_cast<const handle*>(values.data()), ids.size());
  ASSERT_CUDA(fold(uniform(row, row.size()), handle(5), combining(add_handles{}, handle(0), add_handles{}),
                   span(reinterpret_cast<handle*>(sum.data()), 1)));
  sum.set(0, std::accumulate(ids.begin(), ids.end(), 5));
  EXPECT_TRUE(sum.matches());
}

using octet = record<1>;

TEST_F(contract, calls_work_under_graph_capture) {
  array<octet> a(3000, 1), b(3000, 2), c(3000, 3), d(3000, 4);
  const array<int> order({2, 0, 1}, 0), offsets({0, 7, 3000}, 0);
  array<unsigned> hashes(2);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  ASSERT_CUDA(cudaStreamCreate(&stream));
  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_EQ(cudaSuccess, transform(a.in(), b.all(), scramble<octet>{}, stream));
  EXPECT_EQ(cudaSuccess, gather(uniform(b.in(), 1000), order.in(), c.all(), stream));
  EXPECT_EQ(cudaSuccess, scatter(c.in(), order.in(), uniform(d.all(), 1000), stream));
  EXPECT_EQ(cudaSuccess, copy(d.in(), c.all(), stream));
  EXPECT_EQ(cudaSuccess, fold(ragged(c.in(), offsets.in()), 1u, hash_step{}, hashes.all(), stream));
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  EXPECT_TRUE(hashes.matches()) << "a captured call ran at once";
  ASSERT_CUDA(cudaGraphInstantiate(&ready, graph));
  ASSERT_CUDA(cudaGraphLaunch(ready, stream));
  for (size_t r = 0; r < 2; ++r) {
    unsigned state = 1;
    for (int i = offsets.get(r); i < offsets.get(r + 1); ++i) state = hash_step{}(state, scramble<octet>{}(a.get(i)));
    hashes.set(r, state);
  }
  EXPECT_TRUE(hashes.matches());
  ASSERT_CUDA(cudaGraphExecDestroy(ready));
  ASSERT_CUDA(cudaGraphDestroy(graph));
  ASSERT_CUDA(cudaStreamDestroy(stream));
}

// Counts the i below `count` for which `holds(i)` is false. It may also just write.
template <class Holds>
unsigned long long failures(size_t count, Holds holds) {
  thrust::device_vector<unsigned long long> total(1);
  body_kernel<<<4096, 256>>>([=, total = as_span(total)] __device__() {
    for (size_t i = blockIdx.x * 256 + threadIdx.x; i < count; i += 4096 * 256) {
      if (!holds(i)) atomicAdd(total.data(), 1);
    }
  });
  return total[0];
}

__device__ octet pattern(size_t i) { return {{static_cast<byte>(i * 0x9E3779B97F4A7C15ull >> 56)}}; }

void check_huge_arrays() {
  constexpr size_t length = 1001, rows = (size_t{1} << 32) / length + 5000, size = rows * length;
  size_t free = 0, total = 0;
  ASSERT_CUDA(cudaMemGetInfo(&free, &total));
  if (free < 3 * size) GTEST_SKIP() << "this needs 13 GB of device memory";
  thrust::device_vector<octet> first(size + 1), second(size + 3);
  thrust::device_vector<size_t> numbers(rows + 1);
  thrust::device_vector<unsigned> results(rows);
  const auto in = as_span(first).last(size), out = as_span(second).last(size);
  const auto offsets = as_span(numbers);
  const auto hashes = as_span(results);
  failures(size, [=] __device__(size_t i) { return in[i] = pattern(i), true; });

  ASSERT_CUDA(transform(in, out, scramble<octet>{}));
  EXPECT_EQ(0u,
            failures(size, [=] __device__(size_t i) { return out[i].at[0] == scramble<octet>{}(pattern(i)).at[0]; }));
  ASSERT_CUDA(copy(in, out));
  EXPECT_EQ(0u, failures(size, [=] __device__(size_t i) { return out[i].at[0] == pattern(i).at[0]; }));

  failures(rows, [=] __device__(size_t r) { return offsets[r] = rows - 1 - r, true; });
  ASSERT_CUDA(gather(uniform(in, length), offsets.first(rows), out));
  EXPECT_EQ(0u, failures(size, [=] __device__(size_t i) {
              return out[i].at[0] == pattern((rows - 1 - i / length) * length + i % length).at[0];
            }));

  failures(rows + 1, [=] __device__(size_t r) { return offsets[r] = r * length - r % 7 * (r < rows), true; });
  ASSERT_CUDA(fold(ragged(in, offsets), 1u, hash_step{}, hashes));
  ASSERT_CUDA(transduce(ragged(in, offsets), 1u, cipher_step<octet>{}, out));
  EXPECT_EQ(0u, failures(rows, [=] __device__(size_t r) {
              unsigned state = 1;
              for (size_t i = offsets[r]; i < offsets[r + 1]; ++i) {
                if (out[i].at[0] != cipher_step<octet>{}(state, pattern(i)).at[0]) return false;
              }
              return state == hashes[r];
            }));
}

TEST_F(contract, huge_arrays_have_more_than_2_to_the_32_elements) {
  REQUIRE_GPU();
  check_huge_arrays();
}

}  // namespace test
