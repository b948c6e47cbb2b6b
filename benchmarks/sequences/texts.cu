// The lines of real text, as columns.
#include "sequences/columns.cuh"
#include "support/files.hpp"

namespace bench {
namespace {

void use_lines(const std::string& name, const support::bytes& text, const column_user& use) {
  const support::column once = support::split_lines(text);
  if (once.values.empty()) throw std::runtime_error(name + " has only empty lines");
  const size_t lines = once.rows(), size = once.values.size();
  const size_t times = settings().bytes / std::max(size, lines * sizeof(unsigned));
  if (times == 0) throw std::runtime_error(name + " is larger than --mib");
  std::printf("%s: %zu lines of %.1f bytes on average, repeated %zu times\n", name.c_str(), lines, 1.0 * size / lines,
              times);

  const support::device_array<byte> values(once.values), all_values(size * times);
  const support::device_array<unsigned> offsets(once.offsets), all_offsets(lines * times + 1);
  generate(all_values.span(), [size, from = values.data()] __device__(size_t i) { return from[i % size]; });
  generate(all_offsets.span(), [size, lines, from = offsets.data()]
           __device__(size_t i) { return static_cast<unsigned>(i / lines * size + from[i % lines]); });
  use(name, {all_values.span(), all_offsets.span(), all_values.size()});
}

// The file's name, without what JSON would have to escape.
std::string label_of(const std::string& path) {
  std::string label = std::filesystem::path(path).filename().string();
  std::replace_if(label.begin(), label.end(), [](byte c) { return c < ' ' || c > '~' || c == '"' || c == '\\'; }, '_');
  return label;
}

}  // namespace

void for_texts(const std::function<bool(const std::string&)>& is_wanted, const column_user& use) {
  const std::vector<std::string>& paths = settings().texts;
  if (paths.empty() && is_wanted("text")) use_lines("text", support::toolkit_headers(settings().bytes / 2), use);
  for (const std::string& path : paths) {
    const std::string name = paths.size() == 1 ? "text" : "text " + label_of(path);
    if (is_wanted(name)) use_lines(name, support::read_file(path), use);
  }
}

}  // namespace bench
