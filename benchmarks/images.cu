// RGB conversions beside NPP, on a whole image and on a crop of it. Built only where NPP is installed.
#include <nppi_color_conversion.h>
#include <nppi_data_exchange_and_initialization.h>

#include <warpmem/warpmem.cuh>

#include "harness.cuh"

namespace bench {
namespace {

using byte = unsigned char;

struct to_grey {
  __device__ byte operator()(uchar3 p) const { return (77 * p.x + 150 * p.y + 29 * p.z + 128) >> 8; }
};

struct to_bgr {
  __device__ uchar3 operator()(uchar3 p) const { return {p.z, p.y, p.x}; }
};

struct to_planes {
  __device__ warpmem::tuple<byte, byte, byte> operator()(uchar3 p) const { return {p.x, p.y, p.z}; }
};

void check_npp(NppStatus status) {
  if (status != NPP_SUCCESS) throw std::runtime_error("NPP failed with status " + std::to_string(status));
}

void image_jobs(const std::string& name, int x, int width) {
  constexpr int pitch = 3 * 16384;
  const int height = static_cast<int>(settings().bytes / pitch);
  const size_t n = static_cast<size_t>(width) * height;
  const byte* in = array<byte>(buffer::in, 0, size_t{3} * x).data();
  const auto rows = warpmem::pitched(reinterpret_cast<const uchar3*>(in), width, height, pitch);
  const auto out = array<byte>(buffer::out, 3 * n);
  const cudaDeviceProp device = support::device_properties();
  NppStreamContext context{};
  context.hStream = stream();
  context.nMultiProcessorCount = device.multiProcessorCount;
  context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
  context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
  context.nSharedMemPerBlock = device.sharedMemPerBlock;
  context.nCudaDevAttrComputeCapabilityMajor = device.major;
  context.nCudaDevAttrComputeCapabilityMinor = device.minor;
  const NppiSize size{width, height};
  const int order[] = {2, 1, 0};
  byte* planes[] = {out.data(), out.data() + n, out.data() + 2 * n};

  // NPP's grey has other weights and rounding, so only its time is compared.
  compare(
      "image/" + name + " to grey", 4.0 * n, bytes_of(out),
      {{"warpmem", [&] { check(warpmem::transform(rows, out.first(n), to_grey{}, stream())); }},
       {"NPP", [&] { check_npp(nppiRGBToGray_8u_C3C1R_Ctx(in, pitch, out.data(), width, size, context)); }, false}});
  compare("image/" + name + " to BGR", 6.0 * n, bytes_of(out),
          {{"warpmem", [&] { check(warpmem::transform(rows, array<uchar3>(buffer::out, n), to_bgr{}, stream())); }},
           {"NPP",
            [&] { check_npp(nppiSwapChannels_8u_C3R_Ctx(in, pitch, out.data(), 3 * width, size, order, context)); }}});
  compare("image/" + name + " to planes", 6.0 * n, bytes_of(out),
          {{"warpmem",
            [&] {
              check(warpmem::transform(rows, warpmem::tuple{out.first(n), out.subspan(n, n), out.last(n)}, to_planes{},
                                       stream()));
            }},
           {"NPP", [&] { check_npp(nppiCopy_8u_C3P3R_Ctx(in, pitch, planes, width, size, context)); }}});
}

const suite jobs(60, [] {
  image_jobs("whole", 0, 16384);
  image_jobs("crop", 101, 15001);
});

}  // namespace
}  // namespace bench
