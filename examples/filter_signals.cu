// A recursive low-pass filter over many float signals, cut from a file of raw 16-bit samples.
#include <cmath>

#include <warpmem/warpmem.cuh>

#include "support/example.cuh"

// [step]
struct history {
  float last, before;
};

struct low_pass {
  __host__ __device__ float operator()(history& y, float x) const {
    y = {fmaf(1.6f, y.last, fmaf(-0.68f, y.before, 0.08f * x)), y.last};
    return y.last;
  }
};
// [step]

__host__ __device__ void filter(const float* in, float* out, size_t length) {
  history state{};
  for (size_t i = 0; i < length; ++i) out[i] = low_pass{}(state, in[i]);
}

__global__ void plain_filter(const float* in, float* out, size_t length, size_t signals) {
  const size_t i = support::thread_index();
  if (i < signals) filter(in + i * length, out + i * length, length);
}

void filter_signals(const support::arguments& args) {
  const size_t length = args.size() == 2 ? support::whole_number(args[1], "LENGTH") : 1000;
  if (length == 0) throw std::runtime_error("LENGTH must be at least 1");
  const support::bytes file = support::read_file(args[0]);
  std::vector<float> samples(file.size() / 2 / length * length), expected(samples.size());
  if (samples.empty() && !file.empty())
    throw std::runtime_error("the file is shorter than one signal of " + std::to_string(length) + " samples");
  for (size_t i = 0; i < samples.size(); ++i)
    samples[i] = static_cast<short>(file[2 * i] | file[2 * i + 1] << 8) / 32768.0f;
  for (size_t at = 0; at < samples.size(); at += length) filter(&samples[at], &expected[at], length);
  std::printf("%zu signals of %zu samples\n", samples.size() / length, length);

  const size_t times = support::repeats_for(samples.size() * sizeof(float));
  const support::device_array<float> in(support::repeated(samples, times)), out(in.size());
  const size_t signals = in.size() / length;
  support::compare(
      "low-pass filter", 2 * in.span().size_bytes(), out, support::repeated(expected, times),
      [&] { plain_filter<<<support::blocks_for(signals), 256>>>(in.data(), out.data(), length, signals); },
      [&] {
        // [call]
        support::check(warpmem::transduce(warpmem::uniform(in.span(), length), history{}, low_pass{}, out.span()));
        // [call]
      });
}

int main(int argc, char** argv) {
  return support::run(argc, argv, 1, 2,
                      "FILE [LENGTH]\nReads all of FILE as little-endian 16-bit samples, in signals of LENGTH (1000).",
                      filter_signals);
}
