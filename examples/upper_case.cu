// Upper-cases the ASCII letters of a text file, from any byte offset.
#include <warpmem/warpmem.cuh>

#include "support/example.cuh"

using byte = unsigned char;

// [op]
struct to_upper {
  __host__ __device__ byte operator()(byte c) const { return c >= 'a' && c <= 'z' ? c - 32 : c; }
};
// [op]

__global__ void plain_upper(const byte* in, byte* out, size_t count) {
  const size_t i = support::thread_index();
  if (i < count) out[i] = to_upper{}(in[i]);
}

void upper_case(const support::arguments& args) {
  const size_t offset = args.size() == 2 ? support::whole_number(args[1], "OFFSET") : 0;
  const support::bytes file = args.empty() ? support::toolkit_headers(1 << 20) : support::read_file(args[0]);
  if (offset > file.size())
    throw std::runtime_error("OFFSET is past the end of the file, which has " + std::to_string(file.size()) + " bytes");
  const support::bytes all = support::repeated(file, support::repeats_for(file.size()));
  support::bytes expected(all.size() - offset);
  std::transform(all.begin() + offset, all.end(), expected.begin(), to_upper{});

  const support::device_array<byte> text(all), upper(expected.size());
  support::compare(
      "upper case", 2 * upper.size(), upper, expected,
      [&] {
        plain_upper<<<support::blocks_for(upper.size()), 256>>>(text.data() + offset, upper.data(), upper.size());
      },
      [&] {
        // [call]
        support::check(warpmem::transform(text.span().subspan(offset), upper.span(), to_upper{}));
        // [call]
      });
}

int main(int argc, char** argv) { return support::run(argc, argv, 0, 2, "[TEXT_FILE [OFFSET]]", upper_case); }
