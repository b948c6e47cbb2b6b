// fold over rows that have lost their last byte, as lines do their terminators, beside the same rows whole.
#include "reshaping/peers.cuh"
#include "sequences/jobs.cuh"

namespace bench {
namespace {

struct without_last {
  const unsigned* offsets;

  __device__ warpmem::slice operator()(size_t row) const {
    const unsigned begin = offsets[row], end = offsets[row + 1];
    return {begin, end - (end != begin)};
  }
};

__global__ void plain_trimmed(const byte* values, without_last bounds, span<unsigned> results) {
  if (thread_index() >= results.size()) return;
  const warpmem::slice row = bounds(thread_index());
  unsigned state = hash_step::basis;
  for (size_t at = row.begin; at < row.end; ++at) state = hash_step{}(state, values[at]);
  results[thread_index()] = state;
}

void trimmed_job(const std::string& name, const column& rows) {
  const job_arrays<false, unsigned> arrays(rows);
  const without_last bounds{rows.offsets.data()};
  const auto fold = [&](auto shaped) { return library_call<false>(rows, shaped, hash_step::basis, hash_step{}); };
  compare("slices/" + name, static_cast<double>(arrays.moved), arrays.output(),
          {{"byte loop",
            [=] {
              plain_trimmed<<<blocks_for(rows.rows()), 256, 0, stream()>>>(rows.values.data(), bounds, arrays.results);
            }},
           {"warpmem", fold(warpmem::slices(rows.values, rows.rows(), bounds))},
           {"whole, as ragged", fold(warpmem::ragged(rows.values, rows.offsets)), false}});
}

void trimmed_job(const std::string& name, const support::shape& shape) {
  if (wanted("slices/" + name)) trimmed_job(name, drawn_column(shape));
}

const suite jobs(reshaping_suites + 1, [] {
  trimmed_job("4 to 20", shapes::tiny);
  trimmed_job("0 to 128", shapes::short_rows);
  trimmed_job("0 to 512", {{between(0, 512)}, longest_plain_row});
  trimmed_job("log-normal", shapes::log_normal);
  trimmed_job("power law", shapes::power_law);
  trimmed_job("0 to 4096", {{between(0, 4096)}, longest_plain_row});
  for_texts([](const std::string& name) { return wanted("slices/" + name); },
            [](const std::string& name, const column& lines) { trimmed_job(name, lines); });
});

}  // namespace
}  // namespace bench
