// Whether each line of a file, and the whole file as one row, is valid UTF-8. `finite` tabulates the branchy step.
#include <warpmem/warpmem.cuh>

#include "support/example.cuh"

using std::uint32_t;

// [step]
// What the next byte must be. After four of the leading bytes its range is narrower, which rules out overlong forms,
// surrogates, and code points past U+10FFFF.
enum utf8_state : uint32_t { complete, needs_1, needs_2, needs_3, after_e0, after_ed, after_f0, after_f4, invalid };

struct utf8_step {
  __host__ __device__ uint32_t operator()(uint32_t state, unsigned char byte) const {
    const auto within = [byte](int least, int most, utf8_state next) {
      return least <= byte && byte <= most ? next : invalid;
    };
    if (state == needs_1) return within(0x80, 0xbf, complete);
    if (state == needs_2) return within(0x80, 0xbf, needs_1);
    if (state == needs_3) return within(0x80, 0xbf, needs_2);
    if (state == after_e0) return within(0xa0, 0xbf, needs_1);
    if (state == after_ed) return within(0x80, 0x9f, needs_1);
    if (state == after_f0) return within(0x90, 0xbf, needs_2);
    if (state == after_f4) return within(0x80, 0x8f, needs_2);
    if (state == invalid) return invalid;
    if (byte < 0x80) return complete;
    if (byte < 0xe0) return within(0xc2, 0xdf, needs_1);
    if (byte < 0xf0) return byte == 0xe0 ? after_e0 : byte == 0xed ? after_ed : needs_2;
    return byte == 0xf0 ? after_f0 : byte == 0xf4 ? after_f4 : within(0xf1, 0xf3, needs_3);
  }
};
// [step]

__host__ __device__ uint32_t last_utf8_state(const unsigned char* text, size_t length) {
  uint32_t state = complete;
  for (size_t i = 0; i < length; ++i) state = utf8_step{}(state, text[i]);
  return state;
}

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
