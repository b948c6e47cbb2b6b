// The lines of a text, found on the GPU. They may end in LF, CRLF or CR, and the last needs no end.
#pragma once

#include <warpmem/device/select.cuh>

#include "support/parts.cuh"

namespace support {

// [steps]
struct is_line_end {
  __host__ __device__ bool operator()(unsigned char byte) const { return byte == '\n' || byte == '\r'; }
};

// After a split at both bytes, the LF of a CRLF is a row of its own.
struct is_line {
  const unsigned char* text;
  const std::uint32_t* offsets;

  __device__ bool operator()(std::uint32_t row) const {
    const std::uint32_t begin = offsets[row];
    return begin == 0 || text[begin] != '\n' || text[begin - 1] != '\r';
  }
};

struct without_end {
  const unsigned char* text;
  const std::uint32_t *offsets, *lines;

  __device__ warpmem::slice operator()(size_t line) const {
    const std::uint32_t row = lines[line], end = offsets[row + 1];
    return {offsets[row], end - is_line_end{}(text[end - 1])};
  }
};
// [steps]

class line_finder {
 public:
  // The lines without their ends, as rows that last until the next call.
  auto find(text_span text) {
    // [calls]
    const auto offsets =
        offsets_.run(1, [&](auto out, auto count) { return warpmem::split(text, is_line_end{}, out, count); });
    const auto rows = warpmem::iota<std::uint32_t>(offsets.size() - 1);
    const auto lines = lines_.run(0, [&](auto out, auto count) {
      return warpmem::filter(rows, is_line{text.data(), offsets.data()}, out, count);
    });
    bounds = {text.data(), offsets.data(), lines.data()};
    count = lines.size();
    return warpmem::slices(text, count, bounds);
    // [calls]
  }

  size_t count = 0;
  without_end bounds{};

 private:
  selection<std::uint32_t> offsets_, lines_;
};

}  // namespace support
