// Picked rows, measured and copied back to back, and ragged rows padded to one length.
#include <warpmem/device/expand.cuh>
#include <warpmem/device/move.cuh>

#include "reshaping/peers.cuh"

namespace bench {
namespace {

void take_job(const std::string& name, const support::shape& shape, bool at_random) {
  const std::string job = (at_random ? "take/at random, " : "take/half in order, ") + name;
  if (!wanted(job)) return;
  const column rows = drawn_column(shape);
  const size_t all = rows.rows(), count = at_random ? all : all / 2;
  const support::device_array<unsigned> indices(count), offsets(count + 1);
  generate(indices.span(), [=] __device__(size_t i) {
    return static_cast<unsigned>(at_random ? mix(i + 1) % all : 2 * i + mix(i + 1) % 2);
  });
  const auto taken = warpmem::pick(warpmem::ragged(rows.values, rows.offsets), indices.span());
  const auto measure = with_scratch(warpmem::measure, taken, offsets.span());
  measure();
  const auto out = array<byte>(buffer::out, last_of(offsets.span()));
  const auto copy = with_scratch(warpmem::copy, taken, warpmem::ragged(out, offsets.span()));
  // A row brings an index, an offset and a new offset.
  compare(job, 2.0 * out.size() + 12.0 * count, bytes_of(out),
          {{"CUB", cub_take(rows, indices.span(), out, offsets.span())},
           {"warpmem",
            [=] {
              measure();
              copy();
            }},
           {"copy alone", copy}});
}

__global__ void plain_pad(column rows, size_t width, span<byte> out) {
  const size_t i = thread_index(), row = i / width, at = i % width;
  if (i < out.size())
    out[i] = rows.offsets[row] + at < rows.offsets[row + 1] ? rows.values[rows.offsets[row] + at] : ' ';
}

void pad_job(unsigned least, unsigned width) {
  const std::string job = "pad/" + std::to_string(least) + " to " + std::to_string(width);
  if (!wanted(job)) return;
  const column rows = drawn_column({{between(least, width)}, width}, settings().bytes / (2 * width) * (least + width));
  const auto out = array<byte>(buffer::out, rows.rows() * width);
  compare(job, static_cast<double>(rows.covered + rows.offsets.size_bytes() + out.size()), bytes_of(out),
          {{"plain", [=] { plain_pad<<<blocks_for(out.size()), 256, 0, stream()>>>(rows, width, out); }},
           {"warpmem", with_scratch(warpmem::pad, warpmem::ragged(rows.values, rows.offsets), ' ',
                                    warpmem::uniform(out, width))}});
}

const suite jobs(reshaping_suites + 2, [] {
  for (const bool at_random : {true, false}) {
    take_job("4 to 20", shapes::tiny, at_random);
    take_job("0 to 128", shapes::short_rows, at_random);
    take_job("log-normal", shapes::log_normal, at_random);
    take_job("power law", shapes::power_law, at_random);
    take_job("0 to 4096", {{between(0, 4096)}, longest_plain_row}, at_random);
  }
  pad_job(4, 20);
  pad_job(0, 128);
  pad_job(30, 301);
  pad_job(0, 4096);
});

}  // namespace
}  // namespace bench
