// warpmem's whole-array calls on contiguous data. Each prints the sectors that it must read and write at the least.
#include <warpmem/warpmem.cuh>

#include "harness.cuh"

namespace {

using cuda::std::span;
using byte = unsigned char;
constexpr size_t bytes = 300007;
byte *in, *out;

template <class Word, int Count>
struct record {
  Word words[Count];
};

struct swap_ends {
  template <class Record>
  __device__ Record operator()(Record item) const {
    constexpr int last = sizeof item / sizeof item.words[0] - 1;
    const auto first = item.words[0];
    item.words[0] = item.words[last];
    item.words[last] = first + 1;
    return item;
  }
};
struct mix {
  __device__ unsigned operator()(unsigned state, byte value) const { return state * 31 + value; }
};
struct running_sum {
  __device__ byte operator()(unsigned& state, byte value) const { return state += value; }
};

void report(const char* name, cudaError_t status, size_t read, size_t written) {
  check(status);
  std::printf("%s %zu\n", name, (read + written) / 32);
}

template <class Word, int Count>
void transform_records(const char* name) {
  using item = record<Word, Count>;
  constexpr size_t n = bytes / sizeof(item);
  const span<const item> from(reinterpret_cast<item*>(in) + 1, n);
  report(name, warpmem::transform(from, span(reinterpret_cast<item*>(out), n), swap_ends{}), bytes, bytes);
}

template <class Rows>
void walk(const char* fold, const char* transduce, Rows rows, size_t count, size_t size, size_t offsets) {
  report(fold, warpmem::fold(rows, 0U, mix{}, span(reinterpret_cast<unsigned*>(out), count)), size + offsets,
         4 * count);
  report(transduce, warpmem::transduce(rows, 0U, running_sum{}, span(out, size)), size + offsets, size);
}

void walk_uniform(const char* fold, const char* transduce, size_t length) {
  const size_t count = bytes / length;
  walk(fold, transduce, warpmem::uniform(span<const byte>(in, count * length), length), count, count * length, 0);
}

void walk_ragged(const char* fold, const char* transduce, unsigned longest) {
  std::vector<unsigned> host = {0};
  while (host.back() + longest < bytes) host.push_back(host.back() + (host.size() * 2654435761U >> 9) % longest);
  unsigned* offsets = random_array<unsigned>(host.size(), 1);
  check(cudaMemcpy(offsets, host.data(), 4 * host.size(), cudaMemcpyHostToDevice));
  const auto rows = warpmem::ragged(span<const byte>(in, host.back()), span<const unsigned>(offsets, host.size()));
  walk(fold, transduce, rows, host.size() - 1, host.back(), 4 * host.size());
}

}  // namespace

int main() {
  in = random_array<byte>(bytes + 256, 256);
  out = random_array<byte>(bytes + 256, 1);
  transform_records<byte, 1>("transform-1");
  transform_records<byte, 3>("transform-3");
  transform_records<byte, 7>("transform-7");
  transform_records<int, 3>("transform-12");
  transform_records<int, 6>("transform-24");
  transform_records<int, 16>("transform-64");
  transform_records<int, 32>("transform-128");
  transform_records<int, 59>("transform-236");
  report("copy", warpmem::copy(span<const byte>(in, bytes), span(out, bytes)), bytes, bytes);
  report("copy-shifted", warpmem::copy(span<const byte>(in + 1, bytes), span(out + 3, bytes)), bytes, bytes);
  walk_uniform("fold-64", "transduce-64", 64);
  walk_uniform("fold-100", "transduce-100", 100);
  walk_uniform("fold-1024", "transduce-1024", 1024);
  walk_ragged("ragged-fold-short", "ragged-transduce-short", 24);
  walk_ragged("ragged-fold-medium", "ragged-transduce-medium", 256);
  walk_ragged("ragged-fold-long", "ragged-transduce-long", 4096);
  check(cudaDeviceSynchronize());
}
