// The one-multiply step over columns drawn from a seed, so that the library cannot be fitted to a list.
#include <cstdio>

#include "sequences/columns.cuh"

namespace bench {
namespace {

void print_summary(const std::string& prefix) {
  const result* worst = nullptr;
  double sum = 0;
  int count = 0;
  for (const result& each : recorded()) {
    if (each.job.rfind(prefix, 0) != 0) continue;
    sum += percent_of_ceiling(each);
    ++count;
    if (worst == nullptr || percent_of_ceiling(each) < percent_of_ceiling(*worst)) worst = &each;
  }
  if (worst == nullptr) return;
  std::printf("%sof seed %zu, %d shapes: mean %.1f%%, worst %.1f%% on %s\n", prefix.c_str(), settings().seed, count,
              sum / count, percent_of_ceiling(*worst), worst->job.substr(prefix.size()).c_str());
}

void shape_jobs(const std::string& group, int count, unsigned cap) {
  support::shape_generator generator(settings().seed, cap);
  for (int i = 1; i <= count; ++i) {
    const support::shape shape = generator.next();
    const std::string number = (i < 10 ? "0" : "") + std::to_string(i);
    const job_names names = named(group, number + ": " + shape.description());
    if (names.either_wanted()) hash_jobs(names, drawn_column(shape));
  }
  print_summary(named(group, "").fold);
  print_summary(named(group, "").transduce);
}

const suite jobs(sequence_suites + 1, [] {
  shape_jobs("shapes", 50, longest_plain_row);
  shape_jobs("short", 15, 599);
});

}  // namespace
}  // namespace bench
