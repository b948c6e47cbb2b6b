// Times each rule's example before and after its fix, and checks that both give the same bytes.
// With --small it runs each once on little data, which suits `warpmem explain`, and prints no time.
#include <cstring>
#include <vector>
#include <warpmem/warpmem.cuh>

#include "timing.cuh"

namespace bank_conflict {
#include "bank_conflict.cuh"
}
namespace contended_atomic {
#include "contended_atomic.cuh"
}
namespace divergent_constant {
#include "divergent_constant.cuh"
}
namespace idle_lanes {
#include "idle_lanes.cuh"
}
namespace local_memory {
#include "local_memory.cuh"
}
namespace misaligned_access {
#include "misaligned_access.cuh"
}
namespace narrow_access {
#include "narrow_access.cuh"
}
namespace repeated_access {
#include "repeated_access.cuh"
}
namespace scattered_access {
#include "scattered_access.cuh"
}
namespace sequential_per_thread {
#include "sequential_per_thread.cuh"
}
namespace small_blocks {
#include "small_blocks.cuh"
}
namespace strided_access {
#include "strided_access.cuh"
}
namespace struct_access {
#include "struct_access.cuh"
}

namespace {

__global__ void compare(const unsigned* a, const unsigned* b, unsigned* differs) {
  if (a[thread_id()] != b[thread_id()]) *differs = 1;
}

struct bench {
  bool is_small;
  size_t bytes = is_small ? 256 << 10 : 512 << 20;
  unsigned *in = random_words(bytes), *plain = random_words(bytes), *fixed = random_words(bytes),
           *flag = random_words(1024);

  template <class T>
  using example = cudaError_t (*)(const T*, T*, size_t);

  template <class T>
  void run(const char* rule, example<T> before, example<T> after) const {
    const auto call = [&](example<T> version, unsigned* out) {
      return [=, *this] { check(version(reinterpret_cast<T*>(in), reinterpret_cast<T*>(out), bytes / sizeof(T))); };
    };
    call(before, plain)();
    call(after, fixed)();
    unsigned differs = 0;
    check(cudaMemset(flag, 0, sizeof differs));
    compare<<<bytes / 1024, 256>>>(plain, fixed, flag);
    check(cudaMemcpy(&differs, flag, sizeof differs, cudaMemcpyDeviceToHost));
    if (differs != 0) {
      std::fprintf(stderr, "error: the fix for %s changes the result\n", rule);
      std::exit(1);
    }
    if (is_small) return static_cast<void>(std::printf("%s: same result\n", rule));
    const float slow = median_microseconds(call(before, plain)), fast = median_microseconds(call(after, fixed));
    std::printf("%-22s %7.0f us %7.0f us %6.2fx\n", rule, slow, fast, slow / fast);
  }
};

}  // namespace

int main(int argc, char** argv) {
  const bench examples{argc > 1 && std::strcmp(argv[1], "--small") == 0};
  examples.run("bank-conflict", bank_conflict::before, bank_conflict::after);
  examples.run("contended-atomic", contended_atomic::before, contended_atomic::after);
  examples.run("divergent-constant", divergent_constant::before, divergent_constant::after);
  examples.run("idle-lanes", idle_lanes::before, idle_lanes::after);
  examples.run("local-memory", local_memory::before, local_memory::after);
  examples.run("misaligned-access", misaligned_access::before, misaligned_access::after);
  examples.run("narrow-access", narrow_access::before, narrow_access::after);
  examples.run("repeated-access", repeated_access::before, repeated_access::after);
  examples.run("scattered-access", scattered_access::before, scattered_access::after);
  examples.run("sequential-per-thread", sequential_per_thread::before, sequential_per_thread::after);
  examples.run("small-blocks", small_blocks::before, small_blocks::after);
  examples.run("strided-access", strided_access::before, strided_access::after);
  examples.run("struct-access", struct_access::before, struct_access::after);
}
