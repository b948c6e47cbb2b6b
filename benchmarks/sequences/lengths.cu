// The one-multiply step over named distributions of lengths, and over the lines of real text.
#include <random>

#include "sequences/columns.cuh"

namespace bench {
namespace {

// Rows whose lengths come one after another from `length`. `equal` is their common length, or 0.
template <class Length>
void listed(const std::string& name, Length length, size_t equal = 0, size_t most_rows = SIZE_MAX) {
  if (!named(name).either_wanted()) return;
  std::mt19937 random(1);
  std::vector<unsigned> offsets{0};
  for (size_t end = length(random); end <= settings().bytes && offsets.size() <= most_rows; end += length(random)) {
    offsets.push_back(end);
  }
  const support::device_array<unsigned> on_device(offsets);
  hash_jobs(named(name), {array<byte>(buffer::in, offsets.back()), on_device.span(), offsets.back(), equal});
}

void drawn(const std::string& name, const support::shape& shape, size_t bytes = settings().bytes) {
  if (named(name).either_wanted()) hash_jobs(named(name), drawn_column(shape, bytes));
}

// The offsets cover an eighth of the values, in their middle. The same bytes follow as a column of their own.
void sliced(const std::string& name, const support::shape& shape) {
  const size_t bytes = settings().bytes / 8;
  if (const job_names names = named("slice of " + name); names.either_wanted()) {
    column rows = drawn_column(shape, bytes, settings().bytes / 2);
    rows.values = array<byte>(buffer::in, settings().bytes);
    hash_jobs(names, rows);
  }
  drawn("slice of " + name + ", alone", shape, bytes);
}

const suite jobs(sequence_suites, [] {
  using engine = std::mt19937;
  for (const size_t length : {64, 100, 128, 256, 1001, 1024, 3001, 4096, 32768}) {
    listed("equal " + std::to_string(length), [=](engine&) { return length; }, length);
  }
  for (const auto& range : {std::pair{4, 20}, {0, 128}, {0, 256}, {0, 512}, {0, 1024}, {0, 4096}}) {
    listed(std::to_string(range.first) + " to " + std::to_string(range.second),
           [=](engine& random) { return range.first + random() % (range.second - range.first + 1); });
  }
  listed("log-normal", [](engine& random) {
    return static_cast<size_t>(std::min<double>(std::lognormal_distribution<double>(5, 1)(random), longest_plain_row));
  });
  for_texts([](const std::string& name) { return named(name).either_wanted(); },
            [](const std::string& name, const column& lines) { hash_jobs(named(name), lines); });
  listed("outliers", [](engine& random) { return random() % 10000 == 0 ? 65536 : 100 + random() % 101; });
  listed("frequent outliers", [](engine& random) { return random() % 500 == 0 ? 16000 : random() % 200; });
  listed("1000 of 1 MiB", [](engine&) { return 1 << 20; }, 1 << 20, 1000);
  listed("1 of 1 MiB", [](engine&) { return 1 << 20; }, 1 << 20, 1);

  drawn("power law", shapes::power_law);
  drawn("two sizes", {{between(0, 39), between(1500, 4499), 1.0 / 16}, longest_plain_row});
  drawn("0 to 16384", {{between(0, longest_plain_row)}, longest_plain_row});
  drawn("mostly empty", {{between(100, 399), {}, 0, 7.0 / 8}, longest_plain_row});
  drawn("mostly empty, else 4 to 60", {{between(4, 60), {}, 0, 3.0 / 4}, longest_plain_row});
  drawn("mostly empty, else 0 to 4096", {{between(0, 4096), {}, 0, 0.99}, longest_plain_row});

  constexpr size_t small_column = size_t{64} << 20;
  drawn("64 MiB of 4 to 20", shapes::tiny, small_column);
  drawn("64 MiB of 0 to 128", shapes::short_rows, small_column);
  drawn("64 MiB of 0 to 512", {{between(0, 512)}, longest_plain_row}, small_column);
  sliced("0 to 128", shapes::short_rows);
  sliced("log-normal", shapes::log_normal);
});

}  // namespace
}  // namespace bench
