// transform at eight record sizes from WARPMEM_SWEEP_FIRST on. The build compiles this once for each eight.
#include "transform_job.cuh"

namespace bench {
namespace {

constexpr int first = WARPMEM_SWEEP_FIRST;

const suite jobs(100 + first, [] {
  size_jobs<first, first + 1, first + 2, first + 3, first + 4, first + 5, first + 6, first + 7>("sweep");
});

}  // namespace
}  // namespace bench
