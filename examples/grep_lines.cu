// The lines of a text file that hold a given text, as `grep -F` keeps them.
#include <string_view>
#include <warpmem/device/expand.cuh>
#include <warpmem/device/move.cuh>

#include "support/lines.cuh"

// Bit i of the state says that the last i + 1 bytes are the start of the wanted text.
struct match_step {
  const std::uint64_t* places;  // for each byte, where the wanted text has it
  std::uint64_t whole;

  __device__ std::uint64_t operator()(std::uint64_t state, unsigned char byte) const {
    return (state << 1 | 1) & places[byte];
  }
  __device__ bool done(std::uint64_t state) const { return (state & whole) != 0; }
};

struct has_matched {
  match_step step;
  const std::uint64_t* states;
  __device__ bool operator()(std::uint32_t line) const { return step.done(states[line]); }
};

// A line keeps the end that it has.
struct with_end {
  support::without_end bare;
  size_t lines, size;
  __device__ warpmem::slice operator()(size_t line) const {
    return {bare(line).begin, line + 1 < lines ? bare(line + 1).begin : size};
  }
};

support::bytes grep_on_cpu(support::text_span text, const std::string& wanted) {
  support::bytes kept;
  support::for_lines(text.data(), text.size(), [&](const unsigned char* line, size_t length, size_t whole) {
    if (std::string_view(reinterpret_cast<const char*>(line), length).find(wanted) != std::string_view::npos)
      kept.insert(kept.end(), line, line + whole);
  });
  return kept;
}

void grep_lines(const support::arguments& args) {
  constexpr size_t max_wanted = 64;
  const std::string& wanted = args[1];
  if (wanted.empty() || wanted.size() > max_wanted) throw std::runtime_error("the text to find must be 1 to 64 bytes");
  support::text_parts parts(args[0]);
  support::output_file file(support::optional(args, 2));
  support::print_device();
  std::vector<std::uint64_t> all_places(256);
  for (size_t i = 0; i < wanted.size(); ++i) all_places[static_cast<unsigned char>(wanted[i])] |= std::uint64_t{1} << i;
  const support::device_array<std::uint64_t> places(all_places);
  const match_step step{places.data(), std::uint64_t{1} << (wanted.size() - 1)};

  support::line_finder lines;
  support::growing_array<std::uint64_t> all_states;
  support::selection<std::uint32_t> matching;
  support::measured_rows kept;
  size_t count = 0, all = 0;
  parts.for_each([&](support::text_span on_host, support::text_span text) {
    const auto rows = lines.find(text);
    const warpmem::span<std::uint64_t> states = all_states.first(lines.count);
    // [calls]
    support::check(warpmem::fold(rows, 0, step, states));
    const auto indices = matching.run(0, [&](auto out, auto found) {
      return warpmem::filter(warpmem::iota<std::uint32_t>(lines.count), has_matched{step, states.data()}, out, found);
    });
    const auto whole_lines = warpmem::slices(text, lines.count, with_end{lines.bounds, lines.count, text.size()});
    const auto chosen = warpmem::pick(whole_lines, indices);
    const auto out = kept.make(indices.size(), [&](auto offsets) { return warpmem::measure(chosen, offsets); });
    support::check(warpmem::copy(chosen, out));
    // [calls]
    support::bytes made = support::checked("warpmem", kept.values, grep_on_cpu(on_host, wanted));
    if (!made.empty() && !support::is_line_end{}(made.back())) made.push_back('\n');
    file.write(made);
    count += indices.size();
    all += lines.count;
  });
  std::printf("lines that match: matches the CPU\n%zu of %zu lines, %zu bytes\n", count, all, file.complete());
}

int main(int argc, char** argv) { return support::run(argc, argv, 2, 3, "TEXT_FILE TEXT [NEW_FILE]", grep_lines); }
