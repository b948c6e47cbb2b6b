// Steps that do real work: a hash of words, a 64-bit state, and a transition table.
#include "sequences/jobs.cuh"

namespace bench {
namespace {

struct murmur_step {
  __device__ unsigned operator()(unsigned hash, unsigned piece, int count) const {
    piece *= 0xcc9e2d51;
    hash ^= (piece << 15 | piece >> 17) * 0x1b873593;
    return count < 4 ? hash : (hash << 13 | hash >> 19) * 5 + 0xe6546b64;
  }
};

struct murmur_finish {
  __device__ unsigned operator()(unsigned hash, size_t length) const {
    hash ^= static_cast<unsigned>(length);
    hash = (hash ^ hash >> 16) * 0x85ebca6b;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35;
    return hash ^ hash >> 16;
  }
};

struct emitting_murmur {
  __device__ unsigned operator()(unsigned& hash, unsigned piece, int count) const {
    return hash = murmur_step{}(hash, piece, count);
  }
};

template <bool Writes>
__global__ void plain_murmur(column rows, byte* out, unsigned* results) {
  const size_t row = thread_index();
  if (row + 1 >= rows.offsets.size()) return;
  const unsigned begin = rows.offsets[row], end = rows.offsets[row + 1];
  unsigned hash = 0;
  for (unsigned at = begin; at < end; at += 4) {
    const int count = static_cast<int>(min(end - at, 4u));
    unsigned piece = 0;
    for (int i = 0; i < count; ++i) piece |= unsigned{rows.values[at + i]} << 8 * i;
    hash = murmur_step{}(hash, piece, count);
    for (int i = 0; Writes && i < count; ++i) out[at + i] = static_cast<byte>(hash >> 8 * i);
  }
  if (!Writes) results[row] = murmur_finish{}(hash, end - begin);
}

template <bool Writes>
void murmur_job(const std::string& name, const column& rows) {
  const job_arrays<Writes, unsigned> arrays(rows);
  const auto pieces = warpmem::pieces<4>(warpmem::ragged(rows.values, rows.offsets));
  const auto loop = [=] {
    plain_murmur<Writes><<<blocks_for(rows.rows(), loop_threads), loop_threads, 0, stream()>>>(rows, arrays.out.data(),
                                                                                               arrays.results.data());
  };
  const auto library = [=] {
    check(Writes ? warpmem::transduce(pieces, 0u, emitting_murmur{}, arrays.out, stream())
                 : warpmem::fold(pieces, 0u, murmur_step{}, murmur_finish{}, arrays.results, stream()));
  };
  compare(name, arrays.moved, arrays.output(), {{"byte loop", loop}, {"warpmem", library}});
}

struct wide_hash_step {
  static constexpr std::uint64_t basis = 0xcbf29ce484222325;
  __device__ std::uint64_t operator()(std::uint64_t state, byte value) const { return (state ^ value) * 0x100000001b3; }
};

constexpr unsigned machine_states = 16, byte_values = 256;

// The table stays in global memory, as in a loop that one would write.
struct plain_machine {
  const byte* next;
  __device__ unsigned operator()(unsigned state, byte value) const { return next[state * byte_values + value]; }
};

template <bool Writes>
struct staged_machine {
  using table = warpmem::table<byte, machine_states * byte_values>;
  using storage = table::storage;

  struct step {
    table next;
    __device__ unsigned operator()(unsigned state, byte value) const { return next(state * byte_values + value); }
  };

  span<const byte> next;

  __device__ auto stage(const cooperative_groups::thread_block& block, storage& shared) const {
    const step ready{table::stage(block, shared, next)};
    if constexpr (Writes) {
      return emitting<step>{ready};
    } else {
      return ready;
    }
  }
};

void step_jobs(const std::string& lengths, const support::shape& shape) {
  const job_names murmur = named("steps", "MurmurHash3, " + lengths), wide = named("steps", "FNV-1a 64, " + lengths),
                  machine = named("steps", "4 KiB table, " + lengths);
  if (!murmur.either_wanted() && !wide.either_wanted() && !machine.either_wanted()) return;
  const column rows = drawn_column(shape);

  murmur_job<false>(murmur.fold, rows);
  murmur_job<true>(murmur.transduce, rows);

  step_job<false>(wide.fold, rows, wide_hash_step::basis, wide_hash_step{}, wide_hash_step{});
  step_job<true>(wide.transduce, rows, wide_hash_step::basis, wide_hash_step{}, emitting<wide_hash_step>{});

  const support::device_array<byte> next(machine_states * byte_values);
  generate(next.span(), [] __device__(size_t i) { return static_cast<byte>(mix(i + 1) % machine_states); });
  step_job<false>(machine.fold, rows, 0u, plain_machine{next.data()}, staged_machine<false>{next.span()});
  step_job<true>(machine.transduce, rows, 0u, plain_machine{next.data()}, staged_machine<true>{next.span()});
}

const suite jobs(sequence_suites + 2, [] {
  step_jobs("4 to 20", shapes::tiny);
  step_jobs("0 to 128", shapes::short_rows);
  step_jobs("log-normal", shapes::log_normal);
  step_jobs("power law", shapes::power_law);
});

}  // namespace
}  // namespace bench
