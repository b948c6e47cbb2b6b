#include <gtest/gtest.h>
#include <nvrtc.h>

#include <string>

namespace {

constexpr const char* source = R"(
#include <warpmem/kernel.cuh>
using namespace warpmem;
struct triple { char at[3]; };
extern "C" __global__ void use(triple* records, const float* weights, char* text, unsigned count) {
  const auto block = cooperative_groups::this_thread_block();
  const auto warp = cooperative_groups::tiled_partition<32>(block);
  const span<triple> all(records, count);
  const span<char> bytes(text, count);
  __shared__ warp_records<triple>::storage staging;
  __shared__ warp_sequences<char>::storage rounds;
  __shared__ block_tile<triple, 64>::storage tile;
  __shared__ table<float, 8, 8>::storage entries;
  triple own = warp_records<triple>::load(warp, staging, read_once(all));
  own.at[0] = table<float, 8, 8>::stage(block, entries, span(weights, 64)).row(own.at[1] % 8)[2];
  own.at[1] = warp_sequences<char>::fold(warp, rounds, bytes, 0, [](int sum, char c) { return sum * 3 + c; });
  own.at[2] = reader(bytes).next();
  store(bytes, threadIdx.x * 16, byte_swap(load<bytes16>(all, own.at[0] + own.at[1] + own.at[2])));
  block_tile<triple, 64>::store(block, block_tile<triple, 64>::load(block, tile, all), all);
  warp_copy(warp, bytes.first(9), bytes.last(9));
  warpmem::apply_access_property(text, count, cuda::access_property::normal{});
})";

TEST(nvrtc, compiles_the_primitives) {
  nvrtcProgram program = nullptr;
  ASSERT_EQ(NVRTC_SUCCESS, nvrtcCreateProgram(&program, source, "use.cu", 0, nullptr, nullptr));
  const std::string library = "-I" LIBRARY_INCLUDE, toolkit = "-I" TOOLKIT_INCLUDE, cccl = toolkit + "/cccl";
  const char* options[] = {"-std=c++17", "-arch=compute_90", library.c_str(), toolkit.c_str(), cccl.c_str()};
  const nvrtcResult compiled = nvrtcCompileProgram(program, 5, options);
  size_t size = 0;
  ASSERT_EQ(NVRTC_SUCCESS, nvrtcGetProgramLogSize(program, &size));
  std::string text(size, '\0');
  ASSERT_EQ(NVRTC_SUCCESS, nvrtcGetProgramLog(program, text.data()));
  ASSERT_EQ(NVRTC_SUCCESS, compiled) << text;
  ASSERT_EQ(NVRTC_SUCCESS, nvrtcGetPTXSize(program, &size));
  text.resize(size);
  ASSERT_EQ(NVRTC_SUCCESS, nvrtcGetPTX(program, text.data()));
  EXPECT_NE(text.find("cp.async.bulk"), std::string::npos);
  nvrtcDestroyProgram(&program);
}

}  // namespace
