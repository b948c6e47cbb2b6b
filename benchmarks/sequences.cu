// fold and transduce with FNV-1a's step, over distributions of row lengths, beside the loops that one would write.
#include <cmath>
#include <random>

#include "harness.cuh"
#include "support/files.hpp"

namespace bench {
namespace {

using byte = unsigned char;
constexpr unsigned basis = 2166136261u;

struct hash_step {
  __device__ unsigned operator()(unsigned state, byte value) const { return (state ^ value) * 16777619u; }
};

struct cipher_step {
  __device__ byte operator()(unsigned& state, byte value) const {
    return static_cast<byte>(state = hash_step{}(state, value));
  }
};

// A thread walks its row a byte at a time, or sixteen at a time between its edges.
template <bool Writes, bool Wide>
__global__ void plain_loop(const byte* in, span<const unsigned> offsets, byte* out, unsigned* results) {
  const size_t row = thread_index();
  if (row + 1 >= offsets.size()) return;
  unsigned state = basis, at = offsets[row];
  const unsigned end = offsets[row + 1];
  const auto one = [&] {
    const byte made = cipher_step{}(state, in[at]);
    if (Writes) out[at] = made;
  };
  if constexpr (Wide) {
    for (; at < end && at % 16 != 0; ++at) one();
    for (; at + 16 <= end; at += 16) {
      const uint4 loaded = *reinterpret_cast<const uint4*>(in + at);
      unsigned from[4] = {loaded.x, loaded.y, loaded.z, loaded.w}, to[4] = {};
#pragma unroll
      for (int i = 0; i < 16; ++i)
        to[i / 4] |= unsigned{cipher_step{}(state, from[i / 4] >> (i % 4 * 8))} << (i % 4 * 8);
      if (Writes) *reinterpret_cast<uint4*>(out + at) = {to[0], to[1], to[2], to[3]};
    }
  }
  for (; at < end; ++at) one();
  if (!Writes) results[row] = state;
}

// `equal` is the rows' common length, or 0. Equal rows are also run as `uniform`.
template <bool Writes>
void job(const std::string& name, span<const byte> values, span<const unsigned> offsets, size_t equal) {
  const size_t rows = offsets.size() - 1;
  const auto out = array<byte>(buffer::out, values.size());
  const auto results = array<unsigned>(buffer::out, rows);
  const auto library = [=](auto shape) {
    return [=] {
      if constexpr (Writes) {
        check(warpmem::transduce(shape, basis, cipher_step{}, out, stream()));
      } else {
        check(warpmem::fold(shape, basis, hash_step{}, results, stream()));
      }
    };
  };
  const auto loop = [=](auto kernel) {
    return [=] {
      kernel<<<blocks_for(rows, 128), 128, 0, stream()>>>(values.data(), offsets, out.data(), results.data());
    };
  };
  std::vector<contender> contenders{{"byte loop", loop(plain_loop<Writes, false>)},
                                    {"16-byte loop", loop(plain_loop<Writes, true>)},
                                    {"warpmem", library(warpmem::ragged(values, offsets))}};
  if (equal != 0) contenders.push_back({"as uniform", library(warpmem::uniform(values, equal))});
  const auto output = Writes ? bytes_of(out) : bytes_of(results);
  compare((Writes ? "transduce/" : "fold/") + name, values.size() + offsets.size_bytes() + output.size(), output,
          contenders);
}

bool either_wanted(const std::string& name) { return wanted("fold/" + name) || wanted("transduce/" + name); }

void both(const std::string& name, const byte* values, const std::vector<unsigned>& offsets, size_t equal = 0) {
  const support::device_array<unsigned> on_device(offsets);
  job<false>(name, {values, offsets.back()}, on_device.span(), equal);
  job<true>(name, {values, offsets.back()}, on_device.span(), equal);
}

template <class Length>
void drawn(const std::string& name, Length length, size_t equal = 0, size_t most_rows = SIZE_MAX) {
  if (!either_wanted(name)) return;
  std::mt19937 random(1);
  std::vector<unsigned> offsets{0};
  for (size_t end = length(random); end <= settings().bytes && offsets.size() <= most_rows; end += length(random)) {
    offsets.push_back(end);
  }
  both(name, array<byte>(buffer::in, 0).data(), offsets, equal);
}

void text_jobs() {
  if (!either_wanted("text")) return;
  const support::column once = support::split_lines(
      settings().text.empty() ? support::toolkit_headers(settings().bytes / 2) : support::read_file(settings().text));
  if (once.values.empty()) throw std::runtime_error("the text has only empty lines");
  const size_t times = std::max<size_t>(settings().bytes / std::max(once.values.size(), once.rows() * 4), 1);
  if (std::max(once.values.size(), once.rows() * 4) > settings().bytes)
    throw std::runtime_error("the text is larger than --mib");
  std::printf("text: %zu lines of %.1f bytes on average, repeated %zu times\n", once.rows(),
              1.0 * once.values.size() / once.rows(), times);
  const support::column all = once.repeated(times);
  both("text", support::device_array<byte>(all.values).data(), all.offsets);
}

// What it costs to keep rows interleaved, and what that buys.
void interleaved_job(size_t length) {
  const size_t rows = settings().bytes / length, size = warpmem::interleaved_size<byte>(length, rows);
  const std::string name = std::to_string(length);
  if (!wanted("interleaved/fold " + name) && !wanted("interleaved/transduce " + name) &&
      !wanted("interleaved/convert " + name))
    return;
  const auto plain = warpmem::uniform(array<const byte>(buffer::in, rows * length), length);
  const auto woven = warpmem::interleaved(array<byte>(buffer::extra, size), length, rows);
  const auto out = array<byte>(buffer::out, rows * length);
  const auto results = array<unsigned>(buffer::out, rows);
  check(warpmem::interleave(plain, woven, stream()));
  compare("interleaved/convert " + name, 2.0 * out.size(), bytes_of(out),
          {{"copy", [=] { check(warpmem::copy(plain, out, stream())); }},
           {"interleave", [=] { check(warpmem::interleave(plain, woven, stream())); }, false},
           {"deinterleave", [=] { check(warpmem::deinterleave(woven, out, stream())); }}});
  compare("interleaved/fold " + name, out.size() + results.size_bytes(), bytes_of(results),
          {{"uniform", [=] { check(warpmem::fold(plain, basis, hash_step{}, results, stream())); }},
           {"interleaved", [=] { check(warpmem::fold(woven, basis, hash_step{}, results, stream())); }}});
  compare("interleaved/transduce " + name, 2.0 * out.size(), bytes_of(out),
          {{"uniform", [=] { check(warpmem::transduce(plain, basis, cipher_step{}, out, stream())); }},
           {"interleaved",
            [=] { check(warpmem::transduce(woven, basis, cipher_step{}, array<byte>(buffer::out, size), stream())); },
            false}});
}

const suite jobs(3, [] {
  using engine = std::mt19937;
  for (const size_t length : {64, 100, 128, 256, 1001, 1024, 3001, 4096, 32768}) {
    drawn("equal " + std::to_string(length), [=](engine&) { return length; }, length);
  }
  for (const auto& range : {std::pair{4, 20}, {0, 128}, {0, 256}, {0, 512}, {0, 1024}, {0, 4096}}) {
    drawn(std::to_string(range.first) + " to " + std::to_string(range.second),
          [=](engine& random) { return range.first + random() % (range.second - range.first + 1); });
  }
  drawn("log-normal", [](engine& random) {
    return static_cast<size_t>(std::min(std::lognormal_distribution<double>(5, 1)(random), 16384.0));
  });
  text_jobs();
  drawn("outliers", [](engine& random) { return random() % 10000 == 0 ? 65536 : 100 + random() % 101; });
  drawn("frequent outliers", [](engine& random) { return random() % 500 == 0 ? 16000 : random() % 200; });
  drawn("1000 of 1 MiB", [](engine&) { return 1 << 20; }, 1 << 20, 1000);
  drawn("1 of 1 MiB", [](engine&) { return 1 << 20; }, 1 << 20, 1);
  for (const size_t length : {100, 1024, 32768}) interleaved_job(length);
});

}  // namespace
}  // namespace bench
