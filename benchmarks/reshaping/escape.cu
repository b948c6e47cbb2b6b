// measure and expand: one byte in sixteen gets a backslash before it.
#include <warpmem/device/expand.cuh>

#include "reshaping/peers.cuh"

namespace bench {
namespace {

__device__ bool is_special(byte value) { return value % 16 == 0; }

struct escape_step {
  template <class Put>
  __device__ void operator()(int&, byte value, Put put) const {
    if (is_special(value)) put('\\');
    put(value);
  }
};

// A byte that follows an escaped one is left as it is.
struct escape_once_step {
  template <class Put>
  __device__ void operator()(int& escaped, byte value, Put put) const {
    escaped = escaped == 0 && is_special(value);
    if (escaped != 0) put('\\');
    put(value);
  }
};

// A thread a row, which runs once to count and once to write.
template <class Step>
__global__ void plain_escape(column rows, span<unsigned> offsets, byte* out) {
  const size_t row = thread_index();
  if (row + 1 >= offsets.size()) return;
  unsigned made = out == nullptr ? 0 : offsets[row];
  int state = 0;
  for (unsigned at = rows.offsets[row], end = rows.offsets[row + 1]; at < end; ++at) {
    Step{}(state, rows.values[at], [&](byte value) {
      if (out != nullptr) out[made] = value;
      ++made;
    });
  }
  if (out == nullptr) offsets[row] = made;
}

template <class Step>
std::function<void()> plain_job(const column& rows, span<unsigned> offsets, span<byte> out) {
  return [=, scan = cub_offsets(offsets)] {
    plain_escape<Step><<<blocks_for(rows.rows()), 256, 0, stream()>>>(rows, offsets, nullptr);
    scan();
    plain_escape<Step><<<blocks_for(rows.rows()), 256, 0, stream()>>>(rows, offsets, out.data());
  };
}

template <class Step>
std::vector<contender> library_jobs(const column& rows, Step step, span<unsigned> offsets, span<byte>& out) {
  const auto in = warpmem::ragged(rows.values, rows.offsets);
  const auto measure = with_scratch(warpmem::measure, in, 0, step, offsets);
  measure();
  out = array<byte>(buffer::out, last_of(offsets));
  const auto expand = with_scratch(warpmem::expand, in, 0, step, warpmem::ragged(out, offsets));
  return {{"warpmem",
           [=] {
             measure();
             expand();
           }},
          {"expand alone", expand}};
}

void escape_job(const std::string& name, const support::shape& shape) {
  if (!wanted("escape/" + name)) return;
  const column rows = drawn_column(shape);
  const support::device_array<unsigned> offsets(rows.offsets.size());
  span<byte> out;
  std::vector<contender> contenders = library_jobs(rows, escape_step{}, offsets.span(), out);
  contenders.insert(contenders.begin(), {"plain", plain_job<escape_step>(rows, offsets.span(), out)});
  compare("escape/" + name, static_cast<double>(rows.covered + out.size() + 2 * rows.offsets.size_bytes()),
          bytes_of(out), contenders);
}

// The plain kernel checks it on rows that each end in a byte that is not special, where both steps start afresh.
template <int States, class Step>
void one_row_job(const std::string& name) {
  if (!wanted("escape/" + name)) return;
  constexpr size_t piece = 4096;
  const size_t bytes = settings().bytes, pieces = bytes / piece;
  const byte* const random = array<const byte>(buffer::in, bytes).data();
  const span<const byte> text = generate(array<byte>(buffer::extra, bytes), [=] __device__(size_t i) {
    return static_cast<byte>(random[i] | (i % piece == piece - 1));
  });
  const support::device_array<unsigned> whole(std::vector<unsigned>{0, static_cast<unsigned>(bytes)}), ends(2);
  const support::device_array<unsigned> cuts(pieces + 1), offsets(pieces + 1);
  generate(cuts.span(), [] __device__(size_t i) { return static_cast<unsigned>(i * piece); });
  span<byte> out;
  std::vector<contender> contenders =
      library_jobs({text, whole.span(), bytes}, warpmem::finite<States>(Step{}), ends.span(), out);
  contenders.insert(contenders.begin(), {"", plain_job<Step>({text, cuts.span(), bytes}, offsets.span(), out)});
  compare("escape/" + name, static_cast<double>(bytes + out.size()), bytes_of(out), contenders);
}

const suite jobs(reshaping_suites, [] {
  escape_job("4 to 20", shapes::tiny);
  escape_job("0 to 128", shapes::short_rows);
  escape_job("150", {{between(150, 150)}, longest_plain_row});
  escape_job("0 to 512", {{between(0, 512)}, longest_plain_row});
  escape_job("log-normal", shapes::log_normal);
  escape_job("power law", shapes::power_law);
  escape_job("0 to 4096", {{between(0, 4096)}, longest_plain_row});
  support::shape_generator generator(settings().seed, longest_plain_row);
  for (int i = 1; i <= 8; ++i) {
    const support::shape shape = generator.next();
    escape_job("shape " + std::to_string(i) + ": " + shape.description(), shape);
  }
  one_row_job<1, escape_step>("one row, finite with 1 state");
  one_row_job<2, escape_once_step>("one row, finite with 2 states");
});

}  // namespace
}  // namespace bench
