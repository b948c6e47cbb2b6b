// Moves the triangles of a binary STL mesh: 50-byte records after an 84-byte header.
#include <warpmem/warpmem.cuh>

#include "support/example.cuh"

// [record]
struct triangle {
  unsigned char bytes[50];  // a normal, three corners and two spare bytes, with no padding
};

struct translate {
  float by[3];
  __host__ __device__ triangle operator()(triangle face) const {
    float corners[9];
    memcpy(corners, face.bytes + 12, sizeof(corners));
    for (int i = 0; i < 9; ++i) corners[i] += by[i % 3];
    memcpy(face.bytes + 12, corners, sizeof(corners));
    return face;
  }
};
// [record]

__global__ void plain_move(const triangle* in, triangle* out, size_t count, translate op) {
  const size_t i = support::thread_index();
  if (i < count) out[i] = op(in[i]);
}

constexpr size_t header = 84;

size_t count_triangles(const support::bytes& file) {
  std::uint32_t count = 0;
  if (file.size() >= header) std::memcpy(&count, &file[80], 4);
  const size_t needed = header + size_t{count} * sizeof(triangle);
  if (file.size() == needed) return count;
  // Binary files may start with "solid" too, so the size is asked first.
  const std::string start(file.begin(), file.begin() + std::min<size_t>(file.size(), 1024));
  if (start.find("solid") != std::string::npos && start.find('\0') == std::string::npos)
    throw std::runtime_error("this is an ASCII STL file, and a binary one is needed");
  if (file.size() < header) throw std::runtime_error("the file is shorter than a binary STL header (84 bytes)");
  throw std::runtime_error("truncated, or not a binary STL file: its header counts " + std::to_string(count) +
                           " triangles, which need " + std::to_string(needed) + " bytes, and it has " +
                           std::to_string(file.size()));
}

void move_mesh(const support::arguments& args) {
  support::bytes file = support::read_file(args[0]);
  std::vector<triangle> expected(count_triangles(file));
  const translate op{{1.5f, -2, 0.25f}};
  for (size_t i = 0; i < expected.size(); ++i) {
    float numbers[12];
    std::memcpy(numbers, &file[header + i * sizeof(triangle)], sizeof(numbers));
    if (std::any_of(numbers + 3, numbers + 12, [](float x) { return x != x; }))
      throw std::runtime_error("a corner of triangle " + std::to_string(i + 1) + " is not a number");
    std::memcpy(&expected[i], &file[header + i * sizeof(triangle)], sizeof(triangle));
    expected[i] = op(expected[i]);
  }
  std::printf("%zu triangles\n", expected.size());

  const size_t times = support::repeats_for(file.size() - header);
  const support::bytes body = support::repeated(support::bytes(file.begin() + header, file.end()), times);
  file.resize(header);
  file.insert(file.end(), body.begin(), body.end());
  const support::device_array<unsigned char> mesh(file);
  const support::device_array<triangle> moved(expected.size() * times);
  const auto* first = reinterpret_cast<const triangle*>(mesh.data() + header);
  support::compare(
      "move by (1.5, -2, 0.25)", 2 * body.size(), moved, support::repeated(expected, times),
      [&] { plain_move<<<support::blocks_for(moved.size()), 256>>>(first, moved.data(), moved.size(), op); },
      [&] {
        // [call]
        support::check(warpmem::transform(warpmem::span(first, moved.size()), moved.span(), op));
        // [call]
      });
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 1, "BINARY_STL_FILE", move_mesh); }
