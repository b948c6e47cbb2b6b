// The number of fields in each line of a CSV file, where a separator inside quotes is text.
#include <warpmem/warpmem.cuh>

#include "csv.cuh"
#include "support/example.cuh"

// The state counts separators, above two bits that say where in a field we are.
constexpr uint32_t one_separator = 4;

struct count_step {
  csv_syntax syntax;
  __host__ __device__ uint32_t operator()(uint32_t state, unsigned char byte) const {
    const uint32_t at = state % one_separator;
    return state - at + (syntax.ends_field(at, byte) ? one_separator : 0) + syntax.next(at, byte);
  }
};

struct count_finish {
  __host__ __device__ uint32_t operator()(uint32_t state, size_t length) const {
    return length == 0 ? 0 : state / one_separator + 1;
  }
};

__host__ __device__ uint32_t count_fields(const unsigned char* text, size_t length, count_step step) {
  uint32_t state = 0;
  for (size_t i = 0; i < length; ++i) state = step(state, text[i]);
  return count_finish{}(state, length);
}

__global__ void plain_count(const unsigned char* text, const uint32_t* offsets, count_step step, uint32_t* counts,
                            size_t lines) {
  const size_t i = support::thread_index();
  if (i < lines) counts[i] = count_fields(text + offsets[i], offsets[i + 1] - offsets[i], step);
}

// Joins the physical lines that a quoted field runs over.
support::column join_quoted(const support::column& lines, count_step step) {
  support::column records;
  for (size_t first = 0, last = 0; first < lines.rows(); first = ++last) {
    uint32_t state = 0;
    while (true) {
      for (size_t i = 0; i < lines.length(last); ++i) state = step(state, lines.row(last)[i]);
      if (state % one_separator != quoted) break;
      if (++last == lines.rows())
        throw std::runtime_error("the quote opened on line " + std::to_string(first + 1) + " is never closed");
    }
    records.add(lines.row(first), lines.row(last + 1) - lines.row(first));
  }
  return records;
}

void csv_fields(const support::arguments& args) {
  const count_step step{csv_syntax::with(support::optional(args, 1))};
  const support::column lines = join_quoted(support::split_lines(support::read_file(args[0])), step);
  std::vector<uint32_t> expected(lines.rows());
  for (size_t r = 0; r < lines.rows(); ++r) expected[r] = count_fields(lines.row(r), lines.length(r), step);

  const support::device_lines text(lines);
  const support::device_array<uint32_t> counts(text.rows());
  support::compare(
      "fields in each line", text.bytes_moved(), counts, support::repeated(expected, text.times),
      [&] {
        plain_count<<<support::blocks_for(text.rows()), 256>>>(text.values.data(), text.offsets.data(), step,
                                                               counts.data(), text.rows());
      },
      [&] {
        support::check(warpmem::fold(warpmem::ragged(text.values.span(), text.offsets.span()), 0u, step, count_finish{},
                                     counts.span()));
      });
  support::print_results("line %zu: %u fields\n", expected);
  if (!expected.empty() && expected[0] == 1)
    std::printf("note: line 1 has no '%c'; if the separator is another, give it after the file\n",
                step.syntax.separator);
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 2, "CSV_FILE [SEPARATOR]", csv_fields); }
