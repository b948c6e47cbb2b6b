// Whether each line of a file, and the whole file as one row, is valid UTF-8. `finite` tabulates the branchy step.
#include <warpmem/warpmem.cuh>

#include "support/example.cuh"
#include "utf8.cuh"

__global__ void plain_utf8(const unsigned char* text, const uint32_t* offsets, uint32_t* states, size_t lines) {
  const size_t i = support::thread_index();
  if (i < lines) states[i] = last_utf8_state(text + offsets[i], offsets[i + 1] - offsets[i]);
}

// A row is valid if it ends in the state `complete`.
void last_utf8_states(warpmem::span<const unsigned char> text, warpmem::span<const uint32_t> offsets,
                      warpmem::span<uint32_t> states) {
  // [call]
  const auto step = warpmem::finite<invalid + 1>(utf8_step{});
  support::check(warpmem::fold(warpmem::ragged(text, offsets), uint32_t{complete}, step, states));
  // [call]
}

void check_utf8_lines(const support::column& lines) {
  std::vector<uint32_t> expected(lines.rows());
  for (size_t r = 0; r < lines.rows(); ++r) expected[r] = last_utf8_state(lines.row(r), lines.length(r));

  const support::device_lines text(lines);
  const support::device_array<uint32_t> states(text.rows());
  support::compare(
      "UTF-8 of each line", text.bytes_moved(), states, support::repeated(expected, text.times),
      [&] {
        plain_utf8<<<support::blocks_for(text.rows()), 256>>>(text.values.data(), text.offsets.data(), states.data(),
                                                              text.rows());
      },
      [&] { last_utf8_states(text.values.span(), text.offsets.span(), states.span()); });

  constexpr size_t most_listed = 10;
  size_t bad = 0;
  for (size_t r = 0; r < lines.rows(); ++r) {
    if (expected[r] != complete && bad++ < most_listed) std::printf("line %zu is not valid UTF-8\n", r + 1);
  }
  std::printf("%zu of %zu lines are valid\n", lines.rows() - bad, lines.rows());
}

void check_utf8_file(const support::bytes& file) {
  support::column whole;
  whole.add(file.data(), file.size());
  const uint32_t expected = last_utf8_state(file.data(), file.size());

  const support::device_array<unsigned char> text(whole.values);
  const support::device_array<uint32_t> offsets(whole.offsets), state(1);
  support::compare("UTF-8 of the file, once, as one row", file.size(), state, {expected}, {},
                   [&] { last_utf8_states(text.span(), offsets.span(), state.span()); });
  std::printf("the file is %s UTF-8\n", expected == complete ? "valid" : "not valid");
}

void check_utf8(const support::arguments& args) {
  const support::bytes file = support::read_file(args[0]);
  check_utf8_lines(support::split_lines(file));
  check_utf8_file(file);
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 1, "TEXT_FILE", check_utf8); }
