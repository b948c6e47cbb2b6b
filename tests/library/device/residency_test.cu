#include <thread>

#include <warpmem/warpmem.cuh>

#include "support.cuh"

namespace test {
using persisting = cuda::access_property::persisting;
using warpmem::l2_pin;

struct triple {
  __device__ unsigned operator()(unsigned value) const { return value * 3 + 1; }
};

__global__ void mark_lines(span<const unsigned> values) {
  __shared__ unsigned local[4];
  const auto block = cooperative_groups::this_thread_block();
  warpmem::apply_access_property(values.data(), values.size_bytes(), persisting{});
  warpmem::apply_access_property(block, values.data(), cuda::aligned_size_t<4>(values.size_bytes()),
                                 cuda::access_property::normal{});
  warpmem::apply_access_property(local, sizeof(local), persisting{});
}

using priorities = on_device;

TEST_F(priorities, change_no_result) {
  array<unsigned> values(1001, 124);
  warpmem::apply_access_property(values.data(), size_t{4}, persisting{});
  ASSERT_CUDA(warpmem::pin(values.in()));
  mark_lines<<<2, dim3(8, 5)>>>(values.in());
  ASSERT_CUDA(warpmem::transform(values.all(), values.all(), triple{}));
  ASSERT_CUDA(warpmem::unpin(values.in()));
  ASSERT_CUDA(warpmem::pin(span<int>{}));
  EXPECT_INVALID(warpmem::pin(span<int>(static_cast<int*>(nullptr), 1)));
  for (size_t i = 0; i < values.size(); ++i) values.set(i, values.get(i) * 3 + 1);
  EXPECT_TRUE(values.matches());
}

struct note_line {
  size_t* visits;
  __host__ __device__ void operator()(size_t line) const { visits[line / 128] += 1 + line % 128; }
};

// How often each of the first six lines is visited.
std::vector<size_t> visited(size_t begin, size_t bytes, size_t threads) {
  std::vector<size_t> visits(6);
  for (size_t rank = 0; rank < threads; ++rank)
    warpmem::detail::for_lines(begin, bytes, rank, threads, note_line{visits.data()});
  return visits;
}

TEST(lines, of_a_range_are_each_visited_once) {
  EXPECT_EQ(visited(127, 2, 1), (std::vector<size_t>{1, 1, 0, 0, 0, 0}));
  EXPECT_EQ(visited(64, 128, 40), (std::vector<size_t>{1, 1, 0, 0, 0, 0}));
  EXPECT_EQ(visited(128, 385, 3), (std::vector<size_t>{0, 1, 1, 1, 1, 0}));
  EXPECT_EQ(visited(130, 0, 1), std::vector<size_t>(6));
}

class pins : public on_device {
 protected:
  void SetUp() override {
    on_device::SetUp();
    if (IsSkipped()) return;
    ASSERT_CUDA(cudaGetDeviceProperties(&properties, 0));
    ASSERT_CUDA(cudaMalloc(&memory, properties.l2CacheSize));
    if (properties.persistingL2CacheMaxSize == 0) {
      const l2_pin pin(first(4096));
      EXPECT_EQ(pin.pinned_bytes(), 0u);
      EXPECT_NE(std::string(pin.reason()).find("no L2 set-aside"), std::string::npos);
      GTEST_SKIP() << pin.reason();
    }
    for (cudaStream_t& stream : streams) ASSERT_CUDA(cudaStreamCreate(&stream));
    original = limit();
  }

  void TearDown() override {
    for (cudaStream_t stream : streams) {
      if (stream != nullptr) cudaStreamDestroy(stream);
    }
    if (memory != nullptr) cudaFree(memory);
  }

  span<const char> first(size_t bytes) const { return {static_cast<const char*>(memory), bytes}; }

  static size_t limit() {
    size_t bytes = 0;
    EXPECT_EQ(cudaSuccess, cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize));
    return bytes;
  }

  static size_t window(cudaStream_t stream) {
    cudaStreamAttrValue value{};
    EXPECT_EQ(cudaSuccess, cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
    return value.accessPolicyWindow.num_bytes;
  }

  cudaDeviceProp properties{};
  cudaStream_t streams[2] = {};
  void* memory = nullptr;
  size_t original = 0;
};

TEST_F(pins, cap_their_size_and_restore_everything_on_early_exit) {
  for (cudaStream_t stream : {streams[0], cudaStream_t{}}) {
    try {
      const l2_pin pin(first(properties.l2CacheSize), stream);
      EXPECT_STREQ(pin.reason(), "");
      EXPECT_GT(pin.pinned_bytes(), properties.l2CacheSize / 4u);
      EXPECT_LT(pin.pinned_bytes(), properties.l2CacheSize / 2u);
      EXPECT_EQ(window(stream), pin.pinned_bytes());
      EXPECT_GE(limit(), pin.pinned_bytes());
      throw std::runtime_error("early");
    } catch (const std::runtime_error&) {
      EXPECT_EQ(window(stream), 0u);
      EXPECT_EQ(limit(), original);
    }
  }
}

TEST_F(pins, share_one_budget_and_release_in_any_order_from_any_thread) {
  l2_pin a(first(properties.l2CacheSize / 4), streams[0]), b(first(properties.l2CacheSize), streams[1]);
  const l2_pin none(first(4096), streams[0]);
  EXPECT_EQ(a.pinned_bytes(), properties.l2CacheSize / 4u);
  EXPECT_GT(b.pinned_bytes(), 0u);
  EXPECT_LT(a.pinned_bytes() + b.pinned_bytes(), properties.l2CacheSize / 2u);
  EXPECT_EQ(none.pinned_bytes(), 0u);
  EXPECT_NE(std::string(none.reason()).find("other pins"), std::string::npos);
  ASSERT_CUDA(a.release());
  ASSERT_CUDA(a.release());
  EXPECT_GE(limit(), b.pinned_bytes());
  std::thread([moved = std::move(b)]() mutable { EXPECT_EQ(cudaSuccess, moved.release()); }).join();
  EXPECT_EQ(window(streams[0]) + window(streams[1]), 0u);
  EXPECT_EQ(limit(), original);
}

TEST_F(pins, on_one_stream_restore_the_users_own_window) {
  cudaStreamAttrValue own{};
  own.accessPolicyWindow = {memory, 8192, 0.5f, cudaAccessPropertyPersisting, cudaAccessPropertyStreaming};
  ASSERT_CUDA(cudaStreamSetAttribute(streams[0], cudaStreamAttributeAccessPolicyWindow, &own));
  l2_pin older(first(1 << 16), streams[0]), newer(first(1 << 17), streams[0]);
  ASSERT_CUDA(older.release());
  EXPECT_EQ(window(streams[0]), 1u << 17);
  newer = l2_pin();
  EXPECT_EQ(window(streams[0]), 8192u);
}

TEST_F(pins, under_capture_set_only_the_window) {
  array<unsigned> values(50001, 4);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  ASSERT_CUDA(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  {
    const l2_pin pin(values.in(), streams[0]);
    EXPECT_EQ(pin.pinned_bytes(), values.in().size_bytes()) << pin.reason();
    EXPECT_EQ(cudaSuccess, warpmem::transform(values.all(), values.all(), triple{}, streams[0]));
  }
  ASSERT_CUDA(cudaStreamEndCapture(streams[0], &graph));
  EXPECT_EQ(limit(), original);
  EXPECT_EQ(window(streams[0]), 0u);
  ASSERT_CUDA(cudaGraphInstantiate(&ready, graph));
  ASSERT_CUDA(cudaGraphLaunch(ready, streams[0]));
  for (size_t i = 0; i < values.size(); ++i) values.set(i, values.get(i) * 3 + 1);
  EXPECT_TRUE(values.matches());
  ASSERT_CUDA(cudaGraphExecDestroy(ready));
  ASSERT_CUDA(cudaGraphDestroy(graph));
}

}  // namespace test
