// Machines of 8 and 16 states by `finite`, on short rows and on one row.
#include "sequences/jobs.cuh"

namespace bench {
namespace {

// It branches as a validator does. Every byte permutes the states, so that a part begun in the wrong one stays wrong.
template <unsigned States>
struct machine {
  __device__ unsigned operator()(unsigned state, byte value) const {
    if (value < 0x20) return (state + 1) % States;
    if (value < 0x80) return (state * 3 + value) % States;
    if (value < 0xc0) return state ^ 1;
    if (value < 0xe0) return States - 1 - state;
    return state < 2 ? 1 - state : state;
  }
};

// The reference for one row runs each part from every state, chains the parts, and then runs each from its own state.
constexpr size_t part_bytes = size_t{1} << 16;

template <unsigned States>
__global__ void map_parts(span<const byte> values, span<unsigned> ends) {
  const size_t i = thread_index();
  if (i >= ends.size()) return;
  unsigned state = i % States;
  for (const byte value : values.subspan(i / States * part_bytes, part_bytes)) state = machine<States>{}(state, value);
  ends[i] = state;
}

template <unsigned States>
__global__ void chain_parts(span<const unsigned> ends, span<unsigned> starts, unsigned* last) {
  unsigned state = 0;
  for (size_t part = 0; part < starts.size(); ++part) {
    starts[part] = state;
    state = ends[part * States + state];
  }
  *last = state;
}

template <unsigned States>
__global__ void emit_parts(const byte* values, span<const unsigned> starts, byte* out) {
  const size_t part = thread_index();
  if (part >= starts.size()) return;
  unsigned state = starts[part];
  for (size_t i = part * part_bytes; i < (part + 1) * part_bytes; ++i) {
    out[i] = emitting<machine<States>>{}(state, values[i]);
  }
}

template <bool Writes, unsigned States, class Step>
void one_row_job(const std::string& name, Step step) {
  if (!wanted(name)) return;
  const auto bytes = static_cast<unsigned>(settings().bytes / part_bytes * part_bytes);
  const column row = drawn_column({{between(bytes, bytes)}, bytes}, bytes);
  const job_arrays<Writes, unsigned> arrays(row);
  const support::device_array<unsigned> starts(bytes / part_bytes), ends(starts.size() * States);
  const auto reference = [&] {
    map_parts<States><<<blocks_for(ends.size()), 256, 0, stream()>>>(row.values, ends.span());
    chain_parts<States><<<1, 1, 0, stream()>>>(ends.span(), starts.span(), arrays.results.data());
    if constexpr (Writes) {
      emit_parts<States>
          <<<blocks_for(starts.size()), 256, 0, stream()>>>(row.values.data(), starts.span(), arrays.out.data());
    }
  };
  const auto library = library_call<Writes>(row, warpmem::ragged(row.values, row.offsets), 0u, step);
  compare(name, arrays.moved, arrays.output(), {{"", reference}, {"warpmem", library}});
}

template <unsigned States>
void finite_jobs() {
  const auto folding = warpmem::finite<States>(machine<States>{});
  const auto transducing = warpmem::finite<States>(emitting<machine<States>>{});
  const auto names_for = [](const std::string& lengths) {
    return named("finite", std::to_string(States) + " states, " + lengths);
  };
  for (const auto& [lengths, shape] :
       {std::pair{"4 to 20", shapes::tiny}, {"0 to 128", shapes::short_rows}, {"log-normal", shapes::log_normal}}) {
    const job_names names = names_for(lengths);
    if (!names.either_wanted()) continue;
    const column rows = drawn_column(shape);
    step_job<false>(names.fold, rows, 0u, machine<States>{}, folding);
    step_job<true>(names.transduce, rows, 0u, machine<States>{}, transducing);
  }
  one_row_job<false, States>(names_for("one row").fold, folding);
  one_row_job<true, States>(names_for("one row").transduce, transducing);
}

const suite jobs(sequence_suites + 5, [] {
  finite_jobs<8>();
  finite_jobs<16>();
});

}  // namespace
}  // namespace bench
