// The benchmark's command line, which usage.txt describes.
#include <charconv>
#include <cstdio>

#include "harness.cuh"

namespace {

size_t whole_number(const std::string& option, const std::string& text, size_t least, size_t most) {
  size_t value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc() || end != text.data() + text.size() || value < least || value > most) {
    throw std::runtime_error(option + " takes a whole number from " + std::to_string(least) + " to " +
                             std::to_string(most));
  }
  return value;
}

bench::options parse(const std::vector<std::string>& words) {
  bench::options options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    const auto value = [&]() -> const std::string& {
      if (++i == words.size()) throw std::runtime_error(word + " needs a value");
      return words[i];
    };
    if (word == "--json") {
      options.json = value();
    } else if (word == "--text") {
      options.texts.push_back(value());
    } else if (word == "--no-peers") {
      options.peers = false;
    } else if (word == "--seed") {
      options.seed = whole_number(word, value(), 0, UINT32_MAX);
    } else if (word == "--indices") {
      const std::string& kind = options.distribution = value();
      if (kind != "uniform" && kind != "skewed" && kind != "same")
        throw std::runtime_error("--indices takes uniform, skewed or same");
    } else if (word == "--mib") {
      options.bytes = whole_number(word, value(), 64, 2048) << 20;
    } else if (word.rfind('-', 0) == 0) {
      throw std::runtime_error("unknown option " + word + "; see ./dev bench --help");
    } else {
      options.filters.push_back(word);
    }
  }
  return options;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const bench::options options = parse(words);
  int devices = 0;
  // `warpmem explain` predicts the times of the residency jobs, which need no clock for that.
  const bool is_for_explain = options.filters.size() == 1 && options.filters[0].rfind("residency/", 0) == 0;
  if ((support::emulated() && !is_for_explain) || cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    throw std::runtime_error("the benchmarks need a real GPU, and none was found");
  }
  bench::run_suites(options);
} catch (const std::exception& error) {
  std::fprintf(stderr, "warpmem_bench: %s\n", error.what());
  return 1;
}
