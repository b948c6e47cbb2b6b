// One column of a CSV file, as a CSV file of its own. A field in quotes may hold separators and line ends.
#include <warpmem/device/expand.cuh>
#include <warpmem/device/select.cuh>

#include "csv.cuh"
#include "support/parts.cuh"

// [split]
struct record_step {
  csv_syntax syntax;

  __host__ __device__ bool operator()(uint32_t& at, unsigned char byte) const {
    const bool ends = syntax.ends_record(at, byte);
    at = syntax.next(at, byte);
    return ends;
  }
};
// [split]

struct field_state {
  uint32_t at = quote_opens, field = 0;
  bool in_record = false, in_field = false;  // whether each has had a byte
};

// Puts the wanted field as it is written, quotes and all. A blank line, such as the LF of a CRLF, puts nothing.
struct field_step {
  csv_syntax syntax;
  uint32_t wanted;

  template <class Put>
  __host__ __device__ void operator()(field_state& state, unsigned char byte, Put put) const {
    if (syntax.ends_record(state.at, byte)) return;
    state.in_record = true;
    if (syntax.ends_field(state.at, byte)) {
      ++state.field;
    } else if (state.field == wanted) {
      state.in_field = true;
      put(byte);
    }
    state.at = syntax.next(state.at, byte);
  }

  __host__ __device__ bool done(const field_state& state) const { return state.field > wanted; }
};

// An empty field is written in quotes, so that it does not read as a blank line.
struct field_finish {
  template <class Put>
  __host__ __device__ void operator()(field_state& state, Put put) const {
    if (!state.in_record) return;
    if (!state.in_field) put('"');
    if (!state.in_field) put('"');
    put('\n');
  }
};

std::string separator_hint(csv_syntax syntax) {
  return "if the separator is not '" + std::string(1, static_cast<char>(syntax.separator)) +
         "', give it after the column";
}

// `records` counts those so far.
support::bytes column_on_cpu(support::text_span text, field_step step, size_t& records) {
  support::bytes made;
  field_state state;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool ends = step.syntax.ends_record(state.at, text[i]);
    step(state, text[i], support::appender{&made});
    if (!ends && i + 1 != text.size()) continue;
    records += state.in_record;
    const auto fault = [&](const std::string& what) {
      return std::runtime_error("record " + std::to_string(records) + what);
    };
    if (state.at == quoted) throw fault(" has a quote that is never closed");
    if (state.in_record && state.field < step.wanted)
      throw fault(" ends at column " + std::to_string(state.field + 1) + "; " + separator_hint(step.syntax));
    if (state.in_record && records == 1 && state.field == 0)
      std::printf("note: record 1 has one column; %s\n", separator_hint(step.syntax).c_str());
    field_finish{}(state, support::appender{&made});
    state = {};
  }
  return made;
}

// How many of the bytes are whole records.
size_t whole_records(support::text_span text, record_step step) {
  size_t whole = 0;
  uint32_t at = quote_opens;
  for (size_t i = 0; i < text.size(); ++i) whole = step(at, text[i]) ? i + 1 : whole;
  return whole;
}

void csv_column(const support::arguments& args) {
  const size_t number = support::whole_number(args[1], "the column");
  if (number == 0 || number > UINT32_MAX) throw std::runtime_error("columns count from 1");
  const csv_syntax syntax = csv_syntax::with(support::optional(args, 2));
  const field_step step{syntax, static_cast<uint32_t>(number - 1)};
  support::text_parts parts(args[0], [&](support::text_span text) { return whole_records(text, {syntax}); });
  support::output_file file(support::optional(args, 3));
  support::print_device();
  support::selection<uint32_t> records;
  support::measured_rows fields;
  size_t count = 0;
  parts.for_each([&](support::text_span on_host, support::text_span text) {
    // [calls]
    const auto offsets = records.run(1, [&](auto out, auto count) {
      return warpmem::split(text, uint32_t{quote_opens}, warpmem::finite<csv_places>(record_step{syntax}), out, count);
    });
    // [calls]
    const auto rows = warpmem::ragged(text, offsets);
    const auto out = fields.make(offsets.size() - 1, [&](auto ends) {
      return warpmem::measure(rows, field_state{}, step, field_finish{}, ends);
    });
    support::check(warpmem::expand(rows, field_state{}, step, field_finish{}, out));
    file.write(support::checked("warpmem", fields.values, column_on_cpu(on_host, step, count)));
  });
  std::printf("column %zu: matches the CPU\n%zu records, %zu bytes\n", number, count, file.complete());
}

int main(int argc, char** argv) {
  return support::run(argc, argv, 2, 4, "CSV_FILE COLUMN [SEPARATOR [NEW_FILE]]", csv_column);
}
