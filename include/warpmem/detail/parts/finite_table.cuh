// A `finite` step as a table in shared memory. One entry holds a byte's next state from every state, four bits each, so
// a look-up need not wait for the state. Each bank has a copy.
#pragma once

#include <warpmem/detail/table/stage_block.cuh>
#include <warpmem/detail/walk/walker.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <call Call>
WARPMEM_DEVICE void require_finite(bool in_range) {
  WARPMEM_REQUIRE(in_range, name_of<Call>(), "a state is not below finite<States>");
}

// A loop that stays one. Unrolled, the rare path that uses it would share its loads with the common one, and the
// compiler would keep them all in registers.
template <int Count, class Visit>
WARPMEM_DEVICE void for_each_word(words<Count> all, Visit visit) {
#pragma unroll 1
  for (int i = 0; i < Count; ++i, all = sub_words<Count>(all, 1)) visit(sub_words<1>(all));
}

template <int States>
struct finite_table {
  using entry = cuda::std::conditional_t<(States <= 8), unsigned, unsigned long long>;
  static constexpr unsigned bytes = 256, line = 128, copies = line / sizeof(entry);

  // What the step gave. A next state that is out of range is 0 here, and has its state's bit set in `faults`.
  struct transitions {
    entry entries[bytes];
    unsigned short faults[bytes];
  };

  struct alignas(line) replicas {
    entry entries[bytes * copies];
  };

  unsigned own;  // the address of this lane's copy
  const unsigned short* faults;
  bool has_faults;

  // The entry for byte `at` of `in`. One dot product picks the byte and makes its address.
  template <class Words>
  WARPMEM_DEVICE entry entry_for(const Words& in, int at) const {
    return *reinterpret_cast<const entry*>(shared_pointer(__dp4a(in.at[at / 4], line << at % 4 * 8, own)));
  }

  static WARPMEM_DEVICE unsigned next(entry all, unsigned state) {
    return static_cast<unsigned>(all >> state * 4) & 15;
  }
};

// What a kernel steps with. `Outputs` gives a transduce's output for a state and a byte.
template <int States, class Walker, class Outputs>
struct tabulated_step : word_step {
  finite_table<States> table;
  Outputs outputs;

  template <int Bytes, class State>
  WARPMEM_DEVICE auto run(uninitialized<State>& state, const words_for<Bytes>& in) {
    auto now = static_cast<unsigned>(state.value);
    if (table.has_faults) require_in_range<Bytes>(now, in);
    words_for<Walker::out_bytes(Bytes)> out{};
#pragma unroll
    for (int at = 0; at < Bytes; ++at) {
      if constexpr (Walker::writes) append(out, Walker::out_bytes(at), outputs(now, extract<unsigned char>(in, at)));
      now = table.next(table.entry_for(in, at), now);
    }
    state.set(static_cast<State>(now));
    return out;
  }

 private:
  template <int Bytes>
  WARPMEM_DEVICE void require_in_range(unsigned state, const words_for<Bytes>& in) const {
    unsigned faults = 0;
    int left = Bytes;
    for_each_word(in, [&](words<1> word) {
#pragma unroll
      for (int at = 0; at < min(Bytes, 4); ++at, --left) {
        if (Bytes % 4 != 0 && left == 0) break;  // the rest of the last word is not the row's
        faults |= table.faults[extract<unsigned char>(word, at)] >> state;
        state = table.next(table.entry_for(word, at), state);
      }
    });
    require_finite<Walker::caller>((faults & 1) == 0);
  }
};

// Stages a `finite` step: calls it on every state and byte, and makes the table.
template <int States, class Walker, class State, class Step>
struct tabulator {
  using table = finite_table<States>;
  using input = typename Walker::input;
  using output = typename Walker::output;

  static constexpr size_t max_output_table = 16384;
  static constexpr bool lists_outputs = Walker::writes && States * table::bytes * sizeof(output) <= max_output_table;
  static constexpr bool calls_step = Walker::keeps_step || (Walker::writes && !lists_outputs);

  // The step's own table is dead once the step is tabulated, unless outputs need it.
  static constexpr size_t replicas_offset = calls_step ? stage_bytes<Step> : 0;
  struct alignas(table::line) storage {
    char memory[max(replicas_offset + sizeof(typename table::replicas), stage_bytes<Step>)];
    typename table::transitions found;
    uninitialized<output> outputs[lists_outputs ? States * table::bytes : 1];
  };

  struct listed_outputs {
    const uninitialized<output>* all;
    WARPMEM_DEVICE output operator()(unsigned state, unsigned byte) const {
      return all[state * table::bytes + byte].value;
    }
  };

  // `Ready` is the staged step, or a reference to it.
  template <class Ready>
  struct called_outputs {
    using state_type = State;

    Ready ready;
    WARPMEM_DEVICE output operator()(unsigned state, unsigned byte) {
      uninitialized<State> own;
      own.set(static_cast<State>(state));
      return Walker::advance(ready, own, as_input(byte));
    }
  };

  Step step;

  // A kernel holds a copy of the tabulator only where it would hold one of the step.
  template <class Own = Step, cuda::std::enable_if_t<cuda::std::is_reference_v<held<Own>>, int> = 0>
  WARPMEM_DEVICE auto stage(const cooperative_groups::thread_block&, storage& shared) const {
    return tabulate<decltype(staged(step))>(staged(step, shared.memory), shared);
  }
  template <class Own = Step, cuda::std::enable_if_t<!cuda::std::is_reference_v<held<Own>>, int> = 0>
  WARPMEM_DEVICE auto stage(const cooperative_groups::thread_block&, storage& shared) {
    return tabulate<decltype(staged(step))>(staged(step, shared.memory), shared);
  }

 private:
  static WARPMEM_DEVICE input as_input(unsigned byte) { return extract<input>(words_for<1>{{byte}}); }

  template <class Ready>
  static WARPMEM_DEVICE auto tabulate(Ready ready, storage& shared) {
    bool has_faults = false;
    if constexpr (Walker::template check<cuda::std::remove_reference_t<Ready>, State, false>()) {
      for (unsigned byte = threadIdx.x; byte < table::bytes; byte += blockDim.x)
        has_faults |= try_byte(ready, shared, byte);
    }
    has_faults = __syncthreads_or(has_faults) != 0;
    auto& replicas = *reinterpret_cast<typename table::replicas*>(shared.memory + replicas_offset);
    for (unsigned item = threadIdx.x; item < table::bytes * table::copies; item += blockDim.x) {
      replicas.entries[item] = shared.found.entries[item / table::copies];
    }
    const table made{shared_address(&replicas.entries[threadIdx.x % table::copies]), shared.found.faults, has_faults};
    if constexpr (calls_step && Walker::template check<cuda::std::remove_reference_t<Ready>, State, false>()) {
      return tabulated_step<States, Walker, called_outputs<Ready>>{{}, made, {ready}};
    } else {
      return tabulated_step<States, Walker, listed_outputs>{{}, made, {shared.outputs}};
    }
  }

  // Returns whether the byte leads out of range from any state.
  template <class Ready>
  static WARPMEM_DEVICE bool try_byte(Ready& ready, storage& shared, unsigned byte) {
    typename table::entry entry = 0;
    unsigned faults = 0;
#pragma unroll 1
    for (unsigned from = 0; from < States; ++from) {
      uninitialized<State> state;
      state.set(static_cast<State>(from));
      if constexpr (lists_outputs) {
        shared.outputs[from * table::bytes + byte].set(Walker::advance(ready, state, as_input(byte)));
      } else {
        static_cast<void>(Walker::advance(ready, state, as_input(byte)));
      }
      const auto to = static_cast<unsigned long long>(state.value);
      if (to < States) {
        entry |= static_cast<typename table::entry>(to) << from * 4;
      } else {
        faults |= 1u << from;
      }
    }
    shared.found.entries[byte] = entry;
    shared.found.faults[byte] = static_cast<unsigned short>(faults);
    return faults != 0;
  }
};

// The step that short rows take. Where a tabulator keeps its step, they need no table.
template <class Step, class = void>
struct untabulated {
  using type = Step;
  static WARPMEM_HOST_DEVICE Step of(const Step& step) { return step; }
};

template <int States, class Walker, class State, class Step>
struct untabulated<tabulator<States, Walker, State, Step>, cuda::std::enable_if_t<Walker::keeps_step>> {
  using type = Step;
  static WARPMEM_HOST_DEVICE Step of(const tabulator<States, Walker, State, Step>& tabulated) { return tabulated.step; }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
