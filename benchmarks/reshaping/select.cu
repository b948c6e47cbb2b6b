// split and filter.
#include <warpmem/device/select.cuh>

#include "reshaping/peers.cuh"

namespace bench {
namespace {

struct is_newline {
  __device__ bool operator()(byte value) const { return value == '\n'; }
};

// The states beyond the first two are never reached.
struct outside_quotes {
  __device__ bool operator()(int& quoted, byte value) const {
    quoted ^= value == '"';
    return quoted == 0 && value == '\n';
  }
};

// A byte is a newline with a chance of one in `line`. Quotes come in adjacent pairs, so that all ways agree.
void split_jobs(unsigned line) {
  const std::string name = "lines of " + std::to_string(line);
  const std::string jobs[] = {"split/by a byte, " + name, "split/by 2 states, " + name, "split/by 16 states, " + name};
  if (std::none_of(jobs, jobs + 3, wanted)) return;
  const size_t bytes = settings().bytes;
  const span<const byte> text = generate(array<byte>(buffer::extra, bytes), [=] __device__(size_t i) -> byte {
    if (i + 2 >= bytes) return '\n';
    return mix(~i / 2) % 64 == 0 ? '"' : (mix(i + 1) % line == 0 ? '\n' : 'a' + mix(i) % 26);
  });
  const support::device_array<size_t> count(1);
  check(warpmem::split(text, is_newline{}, span<unsigned>(), count.span(), stream()));
  const auto offsets = array<unsigned>(buffer::out, count.to_host()[0] + 1);
  const auto run = [&](const std::string& job, const char* peer, auto... step) {
    compare(job, static_cast<double>(bytes + offsets.size_bytes()), bytes_of(offsets.subspan(1)),
            {{peer, cub_line_ends(text, offsets.subspan(1), count.span())},
             {"warpmem", with_scratch(warpmem::split, text, step..., offsets, count.span())}});
  };
  run(jobs[0], "CUB", is_newline{});
  run(jobs[1], "", 0, warpmem::finite<2>(outside_quotes{}));
  run(jobs[2], "", 0, warpmem::finite<16>(outside_quotes{}));
}

template <int Size>
void filter_job() {
  const std::string job = "filter/" + std::to_string(Size);
  if (!wanted(job)) return;
  const auto in = array<const keyed_record<Size>>(buffer::in, settings().bytes / Size);
  const support::device_array<size_t> count(1);
  check(warpmem::filter(in, has_odd_key{}, span<keyed_record<Size>>(), count.span(), stream()));
  const auto out = array<keyed_record<Size>>(buffer::out, count.to_host()[0]);
  compare(job, static_cast<double>(in.size_bytes() + out.size_bytes()), bytes_of(out),
          {{"CUB", cub_filter(in, out, count.span())},
           {"warpmem", with_scratch(warpmem::filter, in, has_odd_key{}, out, count.span())}});
}

const suite jobs(reshaping_suites + 3, [] {
  for (const unsigned line : {64, 12, 2000}) split_jobs(line);
#define RUN(size) filter_job<size>();
  BENCH_FILTERED_SIZES(RUN)
});

}  // namespace
}  // namespace bench
