// Each line of a text file as a JSON string, on a line of its own.
#include <warpmem/device/expand.cuh>

#include "support/lines.cuh"
#include "utf8.cuh"

// [step]
struct json_step {
  template <class Put>
  __host__ __device__ void operator()(bool& opened, unsigned char byte, Put put) const {
    if (!opened) put('"');
    opened = true;
    if (byte == '"' || byte == '\\' || byte < ' ') put('\\');
    if (byte >= ' ') return put(byte);
    put('u');
    put('0');
    put('0');
    put('0' + byte / 16);
    put(byte % 16 + (byte % 16 < 10 ? '0' : 'a' - 10));
  }
};

struct json_finish {
  template <class Put>
  __host__ __device__ void operator()(bool& opened, Put put) const {
    if (!opened) put('"');
    put('"');
    put('\n');
  }
};
// [step]

// `lines` counts those so far.
support::bytes escape_on_cpu(support::text_span text, size_t& lines) {
  support::bytes made;
  support::for_lines(text.data(), text.size(), [&](const unsigned char* line, size_t length, size_t) {
    ++lines;
    if (last_utf8_state(line, length) != complete) {
      throw std::runtime_error("line " + std::to_string(lines) +
                               " is not UTF-8, which JSON needs: convert the file, as with `iconv -f CP1252 -t UTF-8`");
    }
    bool opened = false;
    for (size_t i = 0; i < length; ++i) json_step{}(opened, line[i], support::appender{&made});
    json_finish{}(opened, support::appender{&made});
  });
  return made;
}

void escape_json(const support::arguments& args) {
  support::text_parts parts(args[0]);
  support::output_file file(support::optional(args, 1));
  support::print_device();
  support::line_finder lines;
  support::measured_rows escaped;
  size_t count = 0;
  parts.for_each([&](support::text_span on_host, support::text_span text) {
    const auto rows = lines.find(text);
    // [calls]
    const auto step = warpmem::finite<2>(json_step{});  // so that a very long line is cut into parts
    const auto out = escaped.make(lines.count, [&](warpmem::span<size_t> offsets) {
      return warpmem::measure(rows, false, step, json_finish{}, offsets);
    });
    support::check(warpmem::expand(rows, false, step, json_finish{}, out));
    // [calls]
    file.write(support::checked("warpmem", escaped.values, escape_on_cpu(on_host, count)));
  });
  std::printf("JSON strings: matches the CPU\n%zu lines, %zu bytes\n", count, file.complete());
}

int main(int argc, char** argv) { return support::run(argc, argv, 1, 2, "TEXT_FILE [NEW_FILE]", escape_json); }
