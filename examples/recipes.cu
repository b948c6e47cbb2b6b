// Short jobs that need no kernel of their own, each checked against a known answer.
#include <warpmem/device/expand.cuh>
#include <warpmem/device/move.cuh>

#include "support/example.cuh"
#include "support/results.cuh"

namespace {

using support::check;
using support::device_array;
using warpmem::span;

template <class T>
void require_answer(const char* job, span<T> found, const std::vector<T>& answer) {
  support::checked(job, found, answer);
  std::printf("%s: matches the CPU\n", job);
}

support::bytes bytes_of(const std::string& text) { return {text.begin(), text.end()}; }

// [concatenate]
// Row r of the result starts at a[r] + b[r], where a and b are the two columns' offsets from 0.
struct joined_part {
  const int *a, *b;
  bool second;
  __device__ warpmem::slice operator()(size_t r) const { return {a[r + second] + b[r], a[r + 1] + b[r + second]}; }
};

void concatenate(span<unsigned char> a, span<int> a_offsets, span<unsigned char> b, span<int> b_offsets,
                 span<unsigned char> out, span<int> offsets) {
  using namespace warpmem;
  const auto part = [&](bool second) {
    return slices(out, offsets.size() - 1, joined_part{a_offsets.data(), b_offsets.data(), second});
  };
  check(copy(ragged(a, a_offsets), part(false)));
  check(copy(ragged(b, b_offsets), part(true)));
  check(transform(tuple{a_offsets, b_offsets}, offsets, [] __device__(int x, int y) { return x + y; }));
}
// [concatenate]

// [base64]
struct base64 {
  struct state {
    unsigned bits = 0, count = 0;  // that are left over
  };

  static __device__ char digit(unsigned bits) {
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[bits % 64];
  }

  // The step.
  template <class Put>
  __device__ void operator()(state& left, unsigned char byte, Put put) const {
    left = {left.bits << 8 | byte, (left.count + 2) % 6};
    put(digit(left.bits >> (left.count == 0 ? 6 : left.count)));
    if (left.count == 0) put(digit(left.bits));
  }

  // The finish.
  template <class Put>
  __device__ void operator()(state& left, Put put) const {
    if (left.count == 0) return;
    put(digit(left.bits << (6 - left.count)));
    for (unsigned count = left.count; count < 6; count += 2) put('=');
  }
};

// `out` has room for 4 bytes for every 3, and 4 more for each row.
void encode(span<unsigned char> values, span<int> offsets, span<unsigned char> out, span<int> out_offsets) {
  const auto rows = warpmem::ragged(values, offsets);
  check(warpmem::measure(rows, base64::state{}, base64{}, base64{}, out_offsets));
  check(warpmem::expand(rows, base64::state{}, base64{}, base64{}, warpmem::ragged(out, out_offsets)));
}
// [base64]

// [mask]
// Arrow's validity mask has a bit for each row, which is set here if the row is not empty.
void mask_empty_rows(span<int> offsets, span<unsigned char> mask) {
  check(warpmem::transform(warpmem::iota(mask.size()), mask, [offsets] __device__(size_t byte) {
    unsigned bits = 0;
    for (size_t r = 8 * byte; r < 8 * byte + 8 && r + 1 < offsets.size(); ++r)
      bits |= (offsets[r] != offsets[r + 1]) << r % 8;
    return bits;
  }));
}
// [mask]

// [stencil]
void smooth(span<float> in, span<float> out) {
  const size_t n = out.size();  // two less than the input's
  check(warpmem::transform(warpmem::tuple{in.first(n), in.subspan(1, n), in.last(n)}, out,
                           []
                           __device__(float left, float here, float right) { return (left + 2 * here + right) / 4; }));
}
// [stencil]

// [channels]
void channels_first(span<unsigned char> pixels, size_t channels, span<unsigned char> planes) {
  check(warpmem::transpose(warpmem::uniform(pixels, channels), planes));
}

void channels_last(span<unsigned char> planes, size_t channels, span<unsigned char> pixels) {
  check(warpmem::transpose(planes, warpmem::uniform(pixels, channels)));
}
// [channels]

void recipes(const support::arguments&) {
  support::print_device();
  const device_array<unsigned char> words(bytes_of("ffofoofoobar")), marks(bytes_of("!?..")), out(32);
  const device_array<int> offsets({0, 1, 3, 3, 6, 12}), mark_offsets({0, 0, 1, 2, 2, 4}), made(offsets.size());

  concatenate(words.span(), offsets.span(), marks.span(), mark_offsets.span(), out.span(), made.span());
  support::checked("concatenate", made.span(), {0, 1, 4, 5, 8, 16});
  require_answer("concatenate", out.span().first(16), bytes_of("ffo!?foofoobar.."));

  encode(words.span(), offsets.span(), out.span(), made.span());
  require_answer("base64", out.span().first(made.to_host().back()), bytes_of("Zg==Zm8=Zm9vZm9vYmFy"));

  mask_empty_rows(offsets.span(), out.span().first(1));
  require_answer("a null mask", out.span().first(1), {0b11011});

  const device_array<float> signal({0, 4, 8, 0, 12}), smoothed(3);
  smooth(signal.span(), smoothed.span());
  require_answer("a stencil", smoothed.span(), {4, 5, 5});

  const device_array<unsigned char> pixels(bytes_of("RGBrgbRGBrgb"));
  channels_first(pixels.span(), 3, out.span().first(12));
  require_answer("channels first", out.span().first(12), bytes_of("RrRrGgGgBbBb"));
  channels_last(out.span().first(12), 3, words.span());
  require_answer("channels last", words.span(), pixels.to_host());
}

}  // namespace

int main(int argc, char** argv) { return support::run(argc, argv, 0, 0, "", recipes); }
