// The sum and the running sums of each row of a jagged float tensor. Each line of the file is a row of any length.
#include <cfloat>
#include <cmath>

#include <warpmem/warpmem.cuh>

#include "support/example.cuh"
#include "support/numbers.hpp"

// [steps]
struct add {
  __device__ float operator()(float sum, float value) const { return sum + value; }
};

struct running_add {
  __device__ float operator()(float& sum, float value) const { return sum += value; }
};
// [steps]

// A sum in double precision, and how far floats that add the same values in any order can stray from it.
struct precise_sum {
  double sum = 0, magnitude = 0, count = 0;

  void include(float value) {
    sum += value;
    magnitude += std::fabs(value);
    ++count;
  }
  bool admits(float found) const { return std::fabs(found - sum) <= count * FLT_EPSILON * magnitude; }
};

void check_sums(const support::jagged& tensor, const std::vector<float>& sums, const std::vector<float>& running) {
  for (size_t r = 0; r < tensor.rows(); ++r) {
    precise_sum expected;
    bool agrees = true;
    for (size_t i = tensor.offsets[r]; i < tensor.offsets[r + 1]; ++i) {
      expected.include(tensor.values[i]);
      agrees = agrees && expected.admits(running[i]);
    }
    if (agrees && expected.admits(sums[r])) continue;
    const char* cause = expected.magnitude > FLT_MAX ? " overflow a float" : " differ from the CPU's";
    throw std::runtime_error("the sums of line " + std::to_string(r + 1) + cause);
  }
}

void jagged_sums(const support::arguments& args) {
  const support::jagged tensor = support::read_numbers(support::split_lines(support::read_file(args[0])));

  support::print_device();
  const support::device_array<float> values(tensor.values), sums(tensor.rows()), running(values.size());
  const support::device_array<size_t> offsets(tensor.offsets);
  // [calls]
  const auto rows = warpmem::ragged(values.span(), offsets.span());
  support::check(warpmem::fold(rows, 0.0f, warpmem::combining(add{}, 0.0f, add{}), sums.span()));
  support::check(warpmem::transduce(rows, 0.0f, warpmem::combining(running_add{}, 0.0f, add{}), running.span()));
  // [calls]

  const std::vector<float> found_sums = sums.to_host(), found_running = running.to_host();
  check_sums(tensor, found_sums, found_running);
  std::printf("each sum and running sum matches the CPU, within rounding\n");

  constexpr size_t shown_rows = 3, shown_values = 4;
  for (size_t r = 0; r < std::min(tensor.rows(), shown_rows); ++r) {
    const size_t length = tensor.offsets[r + 1] - tensor.offsets[r];
    std::printf("line %zu: sum %.9g, running sums", r + 1, found_sums[r]);
    for (size_t i = 0; i < std::min(length, shown_values); ++i)
      std::printf(" %.9g", found_running[tensor.offsets[r] + i]);
    std::printf("%s\n", length > shown_values ? " ..." : "");
  }
  std::printf("%zu lines, %zu numbers\n", tensor.rows(), values.size());
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 1, "FILE_OF_NUMBERS", jagged_sums); }
