// An RGB photograph, whole or cropped, to grey, to BGR and to planes.
#include <warpmem/warpmem.cuh>

#include "support/example.cuh"
#include "support/image.hpp"

using byte = unsigned char;

struct to_grey {
  __host__ __device__ byte operator()(uchar3 p) const { return (77 * p.x + 150 * p.y + 29 * p.z + 128) >> 8; }
};

struct to_bgr {
  __host__ __device__ uchar3 operator()(uchar3 p) const { return {p.z, p.y, p.x}; }
};

struct to_planes {
  __device__ warpmem::tuple<byte, byte, byte> operator()(uchar3 p) const { return {p.x, p.y, p.z}; }
};

struct crop {
  const uchar3* first;
  size_t width, height, stride;  // in pixels

  __host__ __device__ size_t size() const { return width * height; }
  __host__ __device__ uchar3 at(size_t x, size_t y) const { return first[y * stride + x]; }
};

// A block of a plain kernel takes 256 pixels of one row.
template <class Put>
__global__ void plain_kernel(crop in, Put put) {
  const unsigned x = blockIdx.y * blockDim.x + threadIdx.x, y = blockIdx.x;
  if (x < in.width) put(y * in.width + x, in.at(x, y));
}

template <class Put>
std::function<void()> plain(crop in, Put put) {
  return [=] { plain_kernel<<<dim3(in.height, support::blocks_for(in.width)), 256>>>(in, put); };
}

void convert_photo(const support::arguments& args) {
  if (args.size() != 1 && args.size() != 5) throw std::runtime_error("a crop needs all of X Y WIDTH HEIGHT");
  const support::image photo = support::read_image(args[0]);
  const auto number = [&](size_t i, const char* name, size_t whole) {
    return args.size() == 1 ? whole : support::whole_number(args[i], name);
  };
  const size_t x = number(1, "X", 0), y = number(2, "Y", 0), width = number(3, "WIDTH", photo.width),
               height = number(4, "HEIGHT", photo.height);
  if (width == 0 || height == 0 || x > photo.width || width > photo.width - x || y > photo.height ||
      height > photo.height - y) {
    throw std::runtime_error("the crop is empty or leaves the image, which is " + std::to_string(photo.width) + " x " +
                             std::to_string(photo.height));
  }
  std::printf("%zu x %zu pixels of %zu x %zu\n", width, height, photo.width, photo.height);

  const support::bytes band(&photo.pixels[3 * y * photo.width], photo.pixels.data() + 3 * (y + height) * photo.width);
  const size_t times = support::repeats_for(band.size());
  const support::bytes all = support::repeated(band, times);
  const support::device_array<byte> image(all);
  const crop host{reinterpret_cast<const uchar3*>(all.data()) + x, width, height * times, photo.width};
  const crop in{reinterpret_cast<const uchar3*>(image.data()) + x, width, host.height, photo.width};
  const size_t n = in.size();
  std::vector<byte> grey_expected(n), planes_expected(3 * n);
  std::vector<uchar3> bgr_expected(n);
  for (size_t i = 0; i < n; ++i) {
    const uchar3 p = host.at(i % width, i / width);
    grey_expected[i] = to_grey{}(p);
    bgr_expected[i] = to_bgr{}(p);
    planes_expected[i] = p.x;
    planes_expected[n + i] = p.y;
    planes_expected[2 * n + i] = p.z;
  }

  const support::device_array<byte> grey(n), planes(3 * n);
  const support::device_array<uchar3> bgr(n);
  // [rows]
  const auto rows = warpmem::pitched(in.first, in.width, in.height, in.stride * sizeof(uchar3));
  const auto split = [&] {
    const auto all_planes = planes.span();
    const warpmem::tuple each{all_planes.first(n), all_planes.subspan(n, n), all_planes.last(n)};
    support::check(warpmem::transform(rows, each, to_planes{}));
  };
  // [rows]
  support::compare("to grey", 4 * n, grey, grey_expected,
                   plain(in, [out = grey.data()] __device__(size_t i, uchar3 p) { out[i] = to_grey{}(p); }),
                   [&] { support::check(warpmem::transform(rows, grey.span(), to_grey{})); });
  support::compare("to BGR", 6 * n, bgr, bgr_expected,
                   plain(in, [out = bgr.data()] __device__(size_t i, uchar3 p) { out[i] = to_bgr{}(p); }),
                   [&] { support::check(warpmem::transform(rows, bgr.span(), to_bgr{})); });
  support::compare("to planes", 6 * n, planes, planes_expected,
                   plain(in,
                         [out = planes.data(), n] __device__(size_t i, uchar3 p) {
                           out[i] = p.x;
                           out[n + i] = p.y;
                           out[2 * n + i] = p.z;
                         }),
                   split);
}

int main(int argc, char** argv) {
  return support::run(argc, argv, 1, 5, "PNG_OR_JPEG_FILE [X Y WIDTH HEIGHT]", convert_photo);
}
