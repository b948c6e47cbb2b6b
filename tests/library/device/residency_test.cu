#include <thread>

#include <warpmem/device/l2_pin.cuh>
#include <warpmem/device/pin.cuh>
#include <warpmem/device/table_owner.cuh>
#include <warpmem/device/transform.cuh>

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
    ASSERT_CUDA(cudaStreamCreateWithFlags(&non_blocking, cudaStreamNonBlocking));
    original = limit();
  }

  void TearDown() override {
    for (cudaStream_t stream : {streams[0], streams[1], non_blocking}) {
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

  // Runs `work` in the middle of a capture of `stream`, which must stay valid and gain nothing from it.
  template <class Work>
  void beside_capture(cudaStream_t stream, Work work) const {
    cudaGraph_t graph = nullptr;
    size_t nodes = 0;
    ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_EQ(cudaSuccess, cudaMemsetAsync(memory, 0, 4, stream));
    work();
    EXPECT_EQ(cudaSuccess, cudaGetLastError());
    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    EXPECT_EQ(cudaSuccess, cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT_EQ(mode, cudaStreamCaptureModeGlobal);
    ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
    ASSERT_CUDA(cudaGraphGetNodes(graph, nullptr, &nodes));
    EXPECT_EQ(nodes, 1u);
    ASSERT_CUDA(cudaGraphDestroy(graph));
  }

  // More than a device sets aside unasked, so that pinning it has to change the limit.
  span<const char> large() const { return first(properties.l2CacheSize / 3); }

  cudaDeviceProp properties{};
  cudaStream_t streams[2] = {}, non_blocking = nullptr;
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
  const l2_pin outer(values.in(), streams[1]);  // supplies the set-aside
  const size_t outer_limit = limit();
  ASSERT_CUDA(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
  {
    const l2_pin pin(values.in(), streams[0]);
    EXPECT_EQ(pin.pinned_bytes(), values.in().size_bytes()) << pin.reason();
    EXPECT_EQ(cudaSuccess, warpmem::transform(values.all(), values.all(), triple{}, streams[0]));
  }
  ASSERT_CUDA(cudaStreamEndCapture(streams[0], &graph));
  EXPECT_EQ(limit(), outer_limit);
  EXPECT_EQ(window(streams[0]), 0u);
  ASSERT_CUDA(cudaGraphInstantiate(&ready, graph));
  ASSERT_CUDA(cudaGraphLaunch(ready, streams[0]));
  for (size_t i = 0; i < values.size(); ++i) values.set(i, values.get(i) * 3 + 1);
  EXPECT_TRUE(values.matches());
  ASSERT_CUDA(cudaGraphExecDestroy(ready));
  ASSERT_CUDA(cudaGraphDestroy(graph));
}

TEST_F(pins, under_capture_report_only_what_is_set_aside) {
  for (const size_t asked : {size_t{0}, size_t{1} << 20}) {
    ASSERT_CUDA(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, asked));
    const size_t set_aside = limit();
    beside_capture(streams[0], [&] {
      const l2_pin pin(large(), streams[0]);
      EXPECT_EQ(pin.pinned_bytes(), set_aside);
      EXPECT_EQ(std::string(pin.reason()).empty(), set_aside != 0) << pin.reason();
      EXPECT_EQ(window(streams[0]), large().size());
    });
    EXPECT_EQ(window(streams[0]), 0u);
    EXPECT_EQ(limit(), set_aside);
  }
  ASSERT_CUDA(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, original));
}

TEST_F(pins, work_beside_a_capture_in_any_thread) {
  const std::pair<cudaStream_t, cudaStream_t> captured_and_pinned[] = {
      {streams[0], streams[1]}, {streams[0], non_blocking}, {streams[0], cudaStreamPerThread}, {non_blocking, nullptr}};
  for (const auto& [captured, pinned] : captured_and_pinned) {
    const auto pin_and_release = [this, stream = pinned] {
      l2_pin pin(large(), stream);
      EXPECT_EQ(pin.pinned_bytes(), large().size()) << pin.reason();
      EXPECT_GE(limit(), large().size());
      EXPECT_EQ(cudaSuccess, pin.release());
      EXPECT_EQ(window(stream), 0u);
    };
    beside_capture(captured, pin_and_release);
    beside_capture(captured, [&] { std::thread(pin_and_release).join(); });
    EXPECT_EQ(limit(), original);
  }
}

TEST_F(pins, released_during_a_capture_restore_everything) {
  for (cudaStream_t captured : streams) {
    l2_pin pin(large(), streams[0]);
    EXPECT_GT(limit(), original);
    beside_capture(captured, [&] { EXPECT_EQ(cudaSuccess, pin.release()); });
    EXPECT_EQ(window(streams[0]), 0u);
    EXPECT_EQ(limit(), original);
  }
}

TEST_F(pins, leave_the_legacy_stream_alone_while_a_blocking_one_is_captured) {
  l2_pin older(first(4096)), newer(large());
  beside_capture(streams[0], [&] {
    const l2_pin none(first(8192));
    EXPECT_EQ(none.pinned_bytes(), 0u);
    EXPECT_STRNE(none.reason(), "");
    EXPECT_EQ(cudaErrorStreamCaptureImplicit, newer.release());
    older = l2_pin();
  });
  EXPECT_EQ(limit(), original);
  const l2_pin next(first(4096), streams[1]);
  EXPECT_EQ(window(nullptr), 0u);
}

TEST_F(pins, take_both_names_of_the_legacy_stream_for_one) {
  l2_pin older(first(4096), nullptr), newer(first(8192), cudaStreamLegacy);
  ASSERT_CUDA(older.release());
  EXPECT_EQ(window(nullptr), 8192u);
  ASSERT_CUDA(newer.release());
  EXPECT_EQ(window(nullptr), 0u);
}

TEST_F(pins, tell_the_default_streams_of_two_threads_apart) {
  l2_pin mine(first(4096), cudaStreamPerThread), theirs;
  std::thread([&] { theirs = l2_pin(first(8192), cudaStreamPerThread); }).join();
  EXPECT_EQ(cudaErrorInvalidResourceHandle, theirs.release());
  EXPECT_EQ(window(cudaStreamPerThread), 4096u);
  ASSERT_CUDA(mine.release());
  EXPECT_EQ(window(cudaStreamPerThread), 0u);
  EXPECT_EQ(limit(), original);
}

// In per_thread_stream.cu, which nvcc compiles with --default-stream per-thread.
l2_pin pin_in_per_thread_unit(span<const char> bytes);

TEST_F(pins, know_what_the_null_stream_means_where_they_are_made) {
  l2_pin legacy(first(1024)), mine = pin_in_per_thread_unit(first(4096)), theirs;
  std::thread([&] { theirs = pin_in_per_thread_unit(first(8192)); }).join();
  l2_pin named(first(2048), cudaStreamPerThread);
  EXPECT_EQ(window(cudaStreamLegacy), 1024u);
  ASSERT_CUDA(legacy.release());
  ASSERT_CUDA(mine.release());
  EXPECT_EQ(window(cudaStreamLegacy), 0u);
  EXPECT_EQ(window(cudaStreamPerThread), 2048u);
  ASSERT_CUDA(named.release());
  EXPECT_EQ(window(cudaStreamPerThread), 0u);
}

TEST_F(pins, keep_the_callers_pending_error) {
  EXPECT_EQ(cudaErrorInvalidDevice, cudaSetDevice(-1));
  EXPECT_EQ(l2_pin(large(), streams[0]).pinned_bytes(), large().size());
  EXPECT_EQ(cudaErrorInvalidDevice, cudaGetLastError());
}

using table_owners = pins;
using textured = warpmem::table<unsigned, 33, 1, warpmem::placement::texture>;

TEST_F(table_owners, disturb_no_capture) {
  const array<unsigned> entries(33);
  beside_capture(non_blocking, [&] {
    warpmem::table_owner<textured> texture;
    warpmem::table_owner<warpmem::table<unsigned, 33>> plain;
    EXPECT_EQ(cudaSuccess, texture.assign(entries.in()));
    EXPECT_EQ(cudaSuccess, plain.assign(entries.in()));
  });
  warpmem::table_owner<textured> owner;
  ASSERT_CUDA(owner.assign(entries.in()));
  beside_capture(streams[0], [&] {
    EXPECT_EQ(cudaErrorStreamCaptureImplicit, owner.assign(entries.in()));
    EXPECT_EQ(cudaErrorStreamCaptureImplicit, cudaGetLastError());
    owner = {};
  });
}

__global__ void read_often(const __grid_constant__ textured::handle source, unsigned turns, span<unsigned> out) {
  __shared__ textured::storage storage;
  const auto table = textured::stage(cooperative_groups::this_thread_block(), storage, source);
  unsigned index = threadIdx.x;
  for (unsigned turn = 0; turn < turns; ++turn) index = table(index) % 33;
  out[threadIdx.x] = index;
}

// The owner ends while a kernel still reads its table, and while `current_device` is current.
void end_owner_early(int current_device, cudaStream_t stream) {
  const unsigned turns = emulated() ? 7 : 100001;
  array<unsigned> entries(33), out(33, 4, 4);
  {
    warpmem::table_owner<textured> owner;
    ASSERT_CUDA(owner.assign(entries.in()));
    read_often<<<1, 33, 0, stream>>>(owner.handle(), turns, out.all());
    ASSERT_CUDA(cudaSetDevice(current_device));
  }
  int device = -1;
  ASSERT_CUDA(cudaGetDevice(&device));
  EXPECT_EQ(device, current_device);
  ASSERT_CUDA(cudaSetDevice(0));
  EXPECT_EQ(cudaSuccess, cudaStreamQuery(stream));
  for (unsigned i = 0; i < out.size(); ++i) {
    unsigned index = i;
    for (unsigned turn = 0; turn < turns; ++turn) index = entries.get(index) % 33;
    out.set(i, index);
  }
  EXPECT_TRUE(out.matches());
}

TEST_F(table_owners, wait_for_their_kernels) { end_owner_early(0, non_blocking); }

TEST_F(table_owners, wait_for_their_own_device) {
  int devices = 0;
  ASSERT_CUDA(cudaGetDeviceCount(&devices));
  if (devices < 2) GTEST_SKIP() << "this needs two GPUs";
  end_owner_early(1, non_blocking);
}

}  // namespace test
