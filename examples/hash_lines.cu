// MurmurHash3 (x86, 32 bits, seed 0) of every line of a text file, from its raw bytes.
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>

#include <warpmem/device/sequences.cuh>

#include "support/lines.cuh"

using std::uint32_t;

// [step]
struct murmur_step {
  __host__ __device__ uint32_t operator()(uint32_t hash, uint32_t piece, int count) const {
    piece *= 0xcc9e2d51;
    hash ^= (piece << 15 | piece >> 17) * 0x1b873593;
    return count < 4 ? hash : (hash << 13 | hash >> 19) * 5 + 0xe6546b64;
  }
};

struct murmur_finish {
  __host__ __device__ uint32_t operator()(uint32_t hash, size_t length) const {
    hash ^= static_cast<uint32_t>(length);
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
  }
};
// [step]

__host__ __device__ uint32_t murmur(const unsigned char* text, size_t length) {
  uint32_t hash = 0, piece = 0;
  for (size_t i = 0; i < length; ++i) {
    piece |= uint32_t{text[i]} << (i % 4 * 8);
    if (i % 4 == 3 || i + 1 == length) {
      hash = murmur_step{}(hash, piece, i % 4 + 1);
      piece = 0;
    }
  }
  return murmur_finish{}(hash, length);
}

class library_hasher {
 public:
  warpmem::span<uint32_t> operator()(support::text_span text) {
    const auto rows = lines_.find(text);
    const warpmem::span<uint32_t> hashes = hashes_.first(lines_.count);
    // [call]
    support::check(warpmem::fold(warpmem::pieces<4>(rows), 0u, murmur_step{}, murmur_finish{}, hashes));
    // [call]
    return hashes;
  }

 private:
  support::line_finder lines_;
  support::growing_array<uint32_t> hashes_;
};

struct starts_line {
  const unsigned char* text;
  __device__ bool operator()(uint32_t at) const {
    return at == 0 || text[at - 1] == '\n' || (text[at - 1] == '\r' && text[at] != '\n');
  }
};

__global__ void plain_hash(support::text_span text, const uint32_t* starts, warpmem::span<uint32_t> hashes) {
  const size_t i = support::thread_index();
  if (i >= hashes.size()) return;
  size_t end = i + 1 < hashes.size() ? starts[i + 1] : text.size();
  while (end > starts[i] && support::is_line_end{}(text[end - 1])) --end;
  hashes[i] = murmur(&text[starts[i]], end - starts[i]);
}

// Thrust finds the lines, and a thread hashes each. It is told how many there are, and its memory is kept for it.
class plain_hasher {
 public:
  warpmem::span<uint32_t> operator()(support::text_span text, size_t lines) {
    const warpmem::span<uint32_t> starts = starts_.first(lines), hashes = hashes_.first(lines);
    const thrust::counting_iterator<uint32_t> places(0);
    thrust::copy_if(thrust::cuda::par_nosync(*this), places, places + text.size(), starts.data(),
                    starts_line{text.data()});
    plain_hash<<<support::blocks_for(lines), 256>>>(text, starts.data(), hashes);
    return hashes;
  }

  using value_type = char;
  char* allocate(size_t size) { return memory_.first(size).data(); }
  void deallocate(char*, size_t) {}

 private:
  support::growing_array<uint32_t> starts_, hashes_;
  support::growing_array<char> memory_;
};

// Times both ways on `part`, repeated to outgrow L2.
void time_hashers(support::text_span part, library_hasher& library, plain_hasher& plain) {
  const support::device_array<unsigned char> text(part.size() * support::times_to_outgrow_l2(part.size()));
  support::check(cudaMemcpy(text.data(), part.data(), part.size(), cudaMemcpyDeviceToDevice));
  for (size_t size = part.size(); size < text.size(); size *= 2) {
    support::check(
        cudaMemcpy(text.data() + size, text.data(), std::min(size, text.size() - size), cudaMemcpyDeviceToDevice));
  }
  const size_t lines = library(text.span()).size();
  const auto rate = [&](const std::function<void()>& work) {
    return text.size() / support::median_seconds(work) / 1e9;
  };
  std::printf(
      "finding and hashing the lines of %zu MiB on the GPU: plain kernels %.0f GB/s of text, warpmem %.0f GB/s\n",
      text.size() >> 20, rate([&] { plain(text.span(), lines); }), rate([&] { library(text.span()); }));
}

void hash_parts(support::text_parts& parts) {
  support::print_device();
  library_hasher library;
  plain_hasher plain;
  support::result_summary summary;
  bool is_timed = support::emulated();
  parts.for_each([&](support::text_span on_host, support::text_span text) {
    std::vector<uint32_t> expected;
    support::for_lines(on_host.data(), on_host.size(), [&](const unsigned char* line, size_t length, size_t) {
      expected.push_back(murmur(line, length));
    });
    summary.add(support::checked("warpmem", library(text), expected));
    if (std::exchange(is_timed, true)) return;
    support::checked("the plain kernel", plain(text, expected.size()), expected);
    time_hashers(text, library, plain);
  });
  std::printf("MurmurHash3 of each line: matches the CPU\n");
  summary.print("line %zu: %08x\n");
}

void hash_lines(const support::arguments& args) {
  if (!args.empty()) {
    support::text_parts parts(args[0]);
    return hash_parts(parts);
  }
  std::printf("hashing the lines of the CUDA toolkit's headers\n");
  support::bytes text = support::toolkit_headers(support::emulated() ? 1 << 20 : 1 << 26);
  support::text_parts parts({fmemopen(text.data(), text.size(), "rb"), std::fclose}, "the headers", text.size());
  hash_parts(parts);
}

int main(int argc, char** argv) { return support::run(argc, argv, 0, 1, "[TEXT_FILE]", hash_lines); }
