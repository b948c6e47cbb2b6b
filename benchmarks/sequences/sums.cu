// Sums and running sums by `combining`, over rows of any length, beside CUB.
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <warpmem/warpmem.cuh>

#include "sequences/columns.cuh"

namespace bench {
namespace {

using support::length_law;

struct add {
  __device__ unsigned operator()(unsigned sum, unsigned value) const { return sum + value; }
};

struct running_add {
  template <class T>
  __device__ T operator()(unsigned& sum, T value) const {
    return static_cast<T>(sum += value);
  }
};

// `call(scratch, size)` is one of CUB's algorithms. Its scratch memory is allocated once, outside the timing.
template <class Call>
std::function<void()> cub_call(Call call) {
  size_t size = 0;
  check(call(nullptr, size));
  const auto scratch = std::make_shared<support::device_array<char>>(size);
  return [=]() mutable { check(call(scratch->data(), size)); };
}

template <class T>
std::function<void()> cub_scan(span<const T> values, T* out) {
  return cub_call([=](void* scratch, size_t& size) {
    return cub::DeviceScan::InclusiveSum(scratch, size, values.data(), out, static_cast<int>(values.size()), stream());
  });
}

// A row's running sums are the column's, less what comes before the row.
__global__ void subtract_earlier_rows(const unsigned* totals, span<const unsigned> offsets, span<unsigned> out) {
  const size_t i = thread_index();
  if (i >= out.size()) return;
  size_t row = 0;
  for (size_t after = offsets.size() - 1; after - row > 1;) {
    const size_t middle = (row + after) / 2;
    (offsets[middle] <= i ? row : after) = middle;
  }
  out[i] = totals[i] - (offsets[row] == 0 ? 0 : totals[offsets[row] - 1]);
}

void sums_job(const std::string& name, span<const unsigned> values, span<const unsigned> offsets) {
  const auto sums = array<unsigned>(buffer::out, offsets.size() - 1);
  const auto peer = cub_call([=](void* scratch, size_t& size) {
    return cub::DeviceSegmentedReduce::Sum(scratch, size, values.data(), sums.data(), static_cast<int>(sums.size()),
                                           offsets.data(), offsets.data() + 1, stream());
  });
  const auto step = warpmem::combining(add{}, 0u, add{});
  const auto library = with_scratch(warpmem::fold, warpmem::ragged(values, offsets), 0u, step, sums);
  compare(name, values.size_bytes() + offsets.size_bytes() + sums.size_bytes(), bytes_of(sums),
          {{"CUB", peer}, {"warpmem", library}});
}

void running_sums_job(const std::string& name, span<const unsigned> values, span<const unsigned> offsets) {
  const auto out = array<unsigned>(buffer::out, values.size());
  const support::device_array<unsigned> totals(values.size());
  const auto reference = [&, scan = cub_scan(values, totals.data())] {
    scan();
    subtract_earlier_rows<<<blocks_for(out.size()), 256, 0, stream()>>>(totals.data(), offsets, out);
  };
  const auto step = warpmem::combining(running_add{}, 0u, add{});
  const auto library = with_scratch(warpmem::transduce, warpmem::ragged(values, offsets), 0u, step, out);
  compare(name, 2 * values.size_bytes() + offsets.size_bytes(), bytes_of(out), {{"", reference}, {"warpmem", library}});
}

unsigned column_elements() { return static_cast<unsigned>(settings().bytes / sizeof(unsigned)); }

void sum_jobs(const std::string& lengths, const support::shape& shape) {
  const job_names names = named("sums", lengths);
  if (!names.either_wanted()) return;
  const span<const unsigned> offsets = drawn_offsets(shape, column_elements());
  const auto values = array<const unsigned>(buffer::in, last_of(offsets));
  if (wanted(names.fold)) sums_job(names.fold, values, offsets);
  if (wanted(names.transduce)) running_sums_job(names.transduce, values, offsets);
}

void byte_stream_jobs() {
  const job_names names = named("stream", "byte sums");
  if (!names.either_wanted()) return;
  const auto values = array<const byte>(buffer::in, std::min<size_t>(settings().bytes, INT_MAX));  // CUB counts in int
  const auto row = warpmem::uniform(values, values.size());

  const auto sum = array<unsigned>(buffer::out, 1);
  const auto reduce = cub_call([=](void* scratch, size_t& size) {
    return cub::DeviceReduce::Sum(scratch, size, values.data(), sum.data(), static_cast<int>(values.size()), stream());
  });
  const auto fold = with_scratch(warpmem::fold, row, 0u, warpmem::combining(add{}, 0u, add{}), sum);
  compare(names.fold, values.size(), bytes_of(sum), {{"CUB", reduce}, {"warpmem", fold}});

  const auto out = array<byte>(buffer::out, values.size());
  const auto transduce = with_scratch(warpmem::transduce, row, 0u, warpmem::combining(running_add{}, 0u, add{}), out);
  compare(names.transduce, 2 * values.size(), bytes_of(out),
          {{"CUB", cub_scan(values, out.data())}, {"warpmem", transduce}});
}

const suite jobs(sequence_suites + 3, [] {
  const unsigned all = column_elements();
  sum_jobs("1 to 40", {{between(1, 40)}, all});
  sum_jobs("0 to 700", {{between(0, 700)}, all});
  sum_jobs("0 to 8000", {{between(0, 8000)}, all});
  sum_jobs("20000 to 80000", {{between(20000, 80000)}, all});
  sum_jobs("power law to 2 million", {{{length_law::power_law, 4, 1.1}}, 2000000});
  sum_jobs("1 to 40 beside rows of 4 million", {{between(1, 40), between(4e6, 4e6), 5e-6}, all});
  sum_jobs("one row", {{between(all, all)}, all});

  constexpr int drawn_shapes = 8;
  support::shape_generator generator(settings().seed, all / 64);
  for (int i = 1; i <= drawn_shapes; ++i) {
    const support::shape shape = generator.next();
    sum_jobs("shape " + std::to_string(i) + ": " + shape.description(), shape);
  }
  byte_stream_jobs();
});

}  // namespace
}  // namespace bench
