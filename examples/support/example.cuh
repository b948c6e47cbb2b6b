// What the examples share: arguments, repeating a small input, checking, and reporting speed.
#pragma once

#include <charconv>
#include <cstdio>
#include <cstring>

#include "support/files.hpp"
#include "support/gpu.cuh"

namespace support {

using arguments = std::vector<std::string>;

// Runs an example's body, and turns whatever it throws into a message and status 1.
inline int run(int argc, char** argv, size_t least, size_t most, const char* usage, void (*body)(const arguments&)) {
  const arguments words(argv + 1, argv + argc);
  const bool help = words.size() == 1 && (words[0] == "--help" || words[0] == "-h");
  if (help || words.size() < least || words.size() > most) {
    std::fprintf(help ? stdout : stderr, "usage: %s %s\n", argv[0], usage);
    return help ? 0 : 2;
  }
  try {
    body(words);
    return 0;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
  }
}

// The argument at `place`, or an empty one.
inline std::string optional(const arguments& args, size_t place) { return place < args.size() ? args[place] : ""; }

inline size_t whole_number(const std::string& text, const std::string& name) {
  size_t value = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc() || end != text.data() + text.size())
    throw std::runtime_error(name + " must be a whole number, not '" + text + "'");
  return value;
}

inline void print_device() {
  if (emulated()) {
    std::printf("emulated by warpmem run: the results are real, and nothing is timed\n");
  } else {
    std::printf("on %s\n", device_properties().name);
  }
}

// How often to repeat `size` bytes so that they outgrow L2, and the timings are those of memory.
inline size_t times_to_outgrow_l2(size_t size) {
  return emulated() || size == 0 ? 1 : std::max<size_t>(size_t{8} * device_properties().l2CacheSize / size, 1);
}

// The same, and it says what it chose.
inline size_t repeats_for(size_t size) {
  print_device();
  const size_t times = times_to_outgrow_l2(size);
  if (times > 1) std::printf("the input is repeated %zu times to outgrow L2\n", times);
  return times;
}

template <class T>
std::vector<T> repeated(const std::vector<T>& values, size_t times) {
  std::vector<T> all;
  all.reserve(values.size() * times);
  for (size_t turn = 0; turn < times; ++turn) all.insert(all.end(), values.begin(), values.end());
  return all;
}

// Runs the plain kernel and then warpmem, checks that each leaves `expected` in `out`, and prints their speeds.
// `plain` is empty where a plain kernel would be one thread.
template <class T>
void compare(const char* job, size_t bytes_moved, const device_array<T>& out, const std::vector<T>& expected,
             const std::function<void()>& plain, const std::function<void()>& library) {
  double rates[2] = {};
  for (const int i : {0, 1}) {
    const std::function<void()>& work = i == 0 ? plain : library;
    if (!work) continue;
    check(cudaMemset(out.data(), 0xA5, out.size() * sizeof(T)));
    work();
    check(cudaGetLastError());
    const std::vector<T> found = out.to_host();
    if (found.size() != expected.size() ||
        (!found.empty() && std::memcmp(found.data(), expected.data(), found.size() * sizeof(T)) != 0)) {
      throw std::runtime_error(std::string(job) + (i == 0 ? ": the plain kernel" : ": warpmem") +
                               " differs from the CPU");
    }
    if (!emulated()) rates[i] = bytes_moved / median_seconds(work) / 1e9;
  }
  std::printf("%s: matches the CPU", job);
  if (!emulated() && !expected.empty()) {
    if (plain) std::printf("; plain kernel %.0f GB/s", rates[0]);
    std::printf("%c warpmem %.0f GB/s", plain ? ',' : ';', rates[1]);
  }
  std::printf("\n");
}

__device__ inline size_t thread_index() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

// A text's lines on the host and on the device, repeated to outgrow L2.
class device_lines {
 public:
  explicit device_lines(const column& lines)
      : device_lines(lines, repeats_for(lines.values.size() + 8 * lines.rows())) {}

  size_t rows() const { return offsets.size() - 1; }

  // With four bytes of result a row.
  size_t bytes_moved() const { return values.size() + 8 * rows(); }

  size_t times;
  device_array<unsigned char> values;
  device_array<std::uint32_t> offsets;

 private:
  device_lines(const column& lines, size_t times) : device_lines(times, lines.repeated(times)) {}
  device_lines(size_t times, const column& all) : times(times), values(all.values), offsets(all.offsets) {}
};

// The results of the first few lines, and a checksum of all.
class result_summary {
 public:
  void add(const std::vector<std::uint32_t>& results) {
    for (const std::uint32_t result : results) {
      sum_ = sum_ * 31 + result;
      if (count_++ < 3) first_.push_back(result);
    }
  }

  void print(const char* format) const {
    for (size_t r = 0; r < first_.size(); ++r) std::printf(format, r + 1, first_[r]);
    std::printf("%zu lines, checksum %08x\n", count_, sum_);
  }

 private:
  std::vector<std::uint32_t> first_;
  std::uint32_t sum_ = 0;
  size_t count_ = 0;
};

inline void print_results(const char* format, const std::vector<std::uint32_t>& results) {
  result_summary summary;
  summary.add(results);
  summary.print(format);
}

}  // namespace support
