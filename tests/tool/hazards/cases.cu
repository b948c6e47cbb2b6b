// Correct programs, and their mutants. `cases NAME 0` runs one as it should be, and `cases NAME N` runs it with its Nth
// barrier, fence, atomic, wait or initialisation deleted or weakened. A report must name a line that says `hazard`.
// `cases random SEED` runs a random one.
#include <cstring>
#include <string>

#include "cases/barriers.cuh"
#include "cases/copies.cuh"
#include "cases/flags.cuh"
#include "cases/processes.cuh"
#include "cases/random.cuh"
#include "cases/streams.cuh"
#include "cases/unwritten.cuh"

int main(int argc, char** argv) {
  if (argc == 3 && std::strcmp(argv[1], "random") == 0) {
    random_program::run(std::stoul(argv[2]));
    return cudaDeviceSynchronize();
  }
  for (const test_case& each : all_cases()) {
    if (argc == 1) std::printf("%s %zu\n", each.name, each.variants.size() - 1);
    if (argc != 3 || std::strcmp(each.name, argv[1]) != 0) continue;
    each.variants.at(std::stoul(argv[2]))();
    require(cudaDeviceSynchronize());
    return 0;
  }
  return argc == 1 ? 0 : 2;
}
