// One thread's walk along a sequence that lies in registers or shared memory.
#pragma once

#include <warpmem/detail/base/call.cuh>
#include <warpmem/detail/memory/bounded.cuh>
#include <warpmem/detail/walk/step_checks.cuh>
#include <warpmem/thread/walk.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// The base of the library's own steps that take many bytes at once, in `run<Bytes>(state, words)`.
struct word_step {};

// One of the library's own steps may ask to be told of each walk in shared memory, and of each step in global memory,
// by `before_walk(state, walk_start)`.
struct walk_start {};
template <class Step, class State, class = void>
inline constexpr bool watches_walks = false;
template <class Step, class State>
inline constexpr bool
    watches_walks<Step, State, decltype(Step::before_walk(cuda::std::declval<State&>(), walk_start{}))> = true;

// The most bytes that a turn of a walk's loop takes. Wider turns take less time a byte, but cost more at a row's edges.
// `by_4x4` takes 16 bytes as four words, and so has no edge before a 16-byte boundary.
enum class unroll { by_4, by_4x4, by_16, by_32 };

// `Out` is void for a fold. `Piece` is 0 for a step that takes elements.
template <class In, class Out, int Piece, call Call = cuda::std::is_void_v<Out> ? call::fold : call::transduce>
struct walker {
  static constexpr call caller = Call;
  static constexpr bool keeps_step = false;  // beside its table, if it is `finite`
  using input = In;
  static constexpr bool writes = !cuda::std::is_void_v<Out>;
  using output = cuda::std::conditional_t<writes, Out, In>;
  static constexpr int in_size = sizeof(In), out_size = sizeof(output), piece_bytes = Piece;
  static constexpr int unit = Piece != 0 ? Piece : in_size;  // the bytes that one step takes
  static constexpr int in_align = min<int>(alignof(In), 16), out_align = min<int>(alignof(output), 16);

  // Such elements never straddle a word, so aligned loads serve them with no shifts.
  static constexpr bool natural = Piece == 0 && in_size == in_align;
  static constexpr bool reads_wide = natural || Piece != 0 || in_size % 16 == 0;  // 16 bytes at a time
  // Only a natural walk reads no byte of a neighbouring row, so only it may overwrite its input.
  static constexpr bool in_place = writes && natural && out_size == in_size;
  static constexpr bool separate_output = writes && !in_place;

  // What a transduce's step returns.
  using made = cuda::std::conditional_t<Piece != 0, piece<Piece>, Out>;

  // Whether a walk can use this step. If not, it has failed one static_assert.
  template <class Step, class State, bool Warns = true>
  static WARPMEM_DEVICE constexpr bool check() {
    if constexpr (cuda::std::is_base_of_v<word_step, Step>) {
      return true;
    } else if constexpr (Piece != 0) {
      return check_step<Step, State, cuda::std::conditional_t<writes, made, void>, Warns, piece<Piece>, int>();
    } else {
      return check_step<Step, State, made, Warns, In>();
    }
  }

  template <class Size>
  static WARPMEM_HOST_DEVICE constexpr Size out_bytes(Size in_bytes) {
    return in_size == out_size ? in_bytes : in_bytes / in_size * out_size;
  }

  template <class Step, class State>
  static WARPMEM_DEVICE bool done(Step& step, const State& state) {
    if constexpr (!writes && has_done<Step, State>) {
      State copy = state;  // `done` may take a reference that is not const
      return step.done(copy);
    } else {
      return false;
    }
  }

  // One step. A transduce returns what it made; a fold returns nothing.
  template <class Step, class State, class... Values>
  static WARPMEM_DEVICE auto advance(Step& step, uninitialized<State>& state, const Values&... values) {
    if constexpr (cuda::std::is_base_of_v<word_step, Step>) {
      [[maybe_unused]] const auto result = step.template run<in_size>(state, to_words(values...));
      if constexpr (writes) return extract<Out>(result);
    } else if constexpr (writes) {
      return static_cast<made>(step(state.value, values...));
    } else {
      const State& now = state.value;
      if (!done(step, now)) state.set(static_cast<State>(step(now, values...)));
    }
  }

  // Steps through `Bytes` bytes of whole units.
  template <int Bytes, class Step, class State>
  static WARPMEM_DEVICE auto run(Step& step, uninitialized<State>& state, const words_for<Bytes>& in) {
    if constexpr (cuda::std::is_base_of_v<word_step, Step>) {
      return step.template run<Bytes>(state, in);
    } else {
      return run_units<Bytes>(step, state, in);
    }
  }

  // Steps through a row's last piece, of which `count` bytes are real, and writes as many to `out`.
  template <class Step, class State, class Access>
  static WARPMEM_DEVICE void run_last_piece(Step& step, uninitialized<State>& state, words_for<unit> in, int count,
                                            char* out, Access memory) {
#pragma unroll
    for (int i = 0; i < unit / 4; ++i) in.at[i] &= __funnelshift_lc(~0u, 0, max(count - 4 * i, 0) * 8);
    if constexpr (writes) {
      write_first(out, to_words(advance(step, state, extract<piece<Piece>>(in), count)), count, memory);
    } else {
      advance(step, state, extract<piece<Piece>>(in), count);
    }
  }

  // Walks `bytes` bytes at a shared-memory address. For a natural walk, `out` stands to a 16-byte boundary as `in`
  // does, scaled by the elements' sizes. Others read whole aligned words around the bytes.
  template <class Step, class State>
  static WARPMEM_DEVICE void walk(Step& step, uninitialized<State>& state, unsigned in, unsigned out, unsigned bytes,
                                  unroll width) {
    if constexpr (watches_walks<Step, State>) Step::before_walk(state.value, walk_start{});
    cursor<Step, State> at{step, state, in, out, in + bytes};
    if constexpr (natural) {
      if (at.in & 1) at.template once<1>();
      if (at.in & 2) at.template once<2>();
      if (in_size < 4 && !writes && width == unroll::by_4x4) {
        at.template repeat<16, 4>();
      } else if (in_size > 4 || width != unroll::by_4) {
        if (at.in & 4) at.template once<4>();
        if (at.in & 8) at.template once<8>();
        if (width == unroll::by_32) at.repeat_by_32();
        at.template repeat<16>();
      }
      at.template repeat<max(in_size, 4)>();
      at.template once<2>();
      at.template once<1>();
    } else {
      if constexpr (Piece != 0 && Piece < 16) {
        if (width != unroll::by_4) at.template repeat<16>();
      }
      at.template repeat<unit>();
      if constexpr (Piece != 0) {
        if (at.in < at.end) {
          run_last_piece(step, state, read_window<unit, 4, in_align>(shared_pointer(at.in)), at.end - at.in,
                         shared_pointer(at.out), access<>{});
        }
      }
    }
  }

  // Walks `bytes` bytes where they lie in global memory, a step at a time.
  template <class Step, class State>
  static WARPMEM_DEVICE void walk_global(Step& step, uninitialized<State>& state, const char* in, char* out,
                                         size_t bytes) {
    const byte_range row{in, in + bytes};
#pragma unroll 1
    for (; in < row.end && !done(step, state.value); in += unit, out += out_bytes(unit)) {
      if constexpr (watches_walks<Step, State>) Step::before_walk(state.value, walk_start{});
      if constexpr (Piece != 0) {
        const auto count = static_cast<int>(min<size_t>(row.end - in, unit));
        run_last_piece(step, state, read_bounded<unit>(in, row, access<>{}), count, out, access<>{});
      } else if constexpr (writes) {
        reinterpret_cast<uninitialized<output>*>(out)->set(advance(step, state, *reinterpret_cast<const In*>(in)));
      } else {
        advance(step, state, *reinterpret_cast<const In*>(in));
      }
    }
  }

 private:
  template <int Bytes, class Step, class State>
  static WARPMEM_DEVICE auto run_units(Step& step, uninitialized<State>& state, const words_for<Bytes>& in) {
    words_for<out_bytes(Bytes)> out{};
#pragma unroll
    for (int at = 0; at < Bytes; at += unit) {
      const auto next = [&] {
        if constexpr (Piece != 0) {
          return advance(step, state, extract<piece<Piece>>(in, at), int{Piece});
        } else {
          return advance(step, state, element<Bytes>(in, at));
        }
      };
      if constexpr (writes) {
        append(out, out_bytes(at), next());
      } else {
        next();
      }
    }
    return out;
  }

  template <int Bytes>
  static WARPMEM_DEVICE In element(const words_for<Bytes>& in, int at) {
    // Shifts share a pipe with most steps' logic, and that pipe is the limit. A dot product picks a byte on
    // the multiplier's pipe.
    if (in_size == 1 && Bytes >= 16 && (at % 4 == 2 || at % 8 == 1)) {
      const unsigned byte = __dp4a(in.at[at / 4], 1u << (at % 4 * 8), 0u);
      __builtin_assume(byte < 256);
      return extract<In>(words_for<in_size>{{byte}});
    }
    return extract<In>(in, at);
  }

  template <class Step, class State>
  struct cursor {
    Step& step;
    uninitialized<State>& state;
    unsigned in, out, end;

    template <int Bytes, int Word = 16>
    WARPMEM_DEVICE void take() {
      constexpr int made_bytes = out_bytes(Bytes), made_word = widest_word(out_bytes(natural ? min(Bytes, 16) : Bytes));
      words_for<Bytes> value;
      if constexpr (Word < 16) {
        value = read_window<Bytes, Word, Word>(shared_pointer(in));
      } else if constexpr (natural && Bytes <= 16) {
        // Rows lie in a tile as they do in memory, so some lanes meet in a bank. That costs less than spreading them.
        value = access<>{}.load<Bytes>(shared_pointer(in));
      } else {
        value = read_window<Bytes, max(4, widest_word(Bytes)), (natural ? 16 : in_align)>(shared_pointer(in));
      }
      [[maybe_unused]] const auto result = run<Bytes>(step, state, value);
      if constexpr (writes) {
        write_exact<made_bytes, max(4, made_word), (natural ? made_word : min(out_align, made_word))>(
            shared_pointer(in_place ? in : out), result);
        out += made_bytes;
      }
      in += Bytes;
    }

    template <int Bytes>
    WARPMEM_DEVICE void once() {
      if constexpr (Bytes >= unit) {
        if (in + Bytes <= end) take<Bytes>();
      }
    }

    // A fold loads each word while it steps through the one before. A word_step does better with both at once.
    WARPMEM_DEVICE void repeat_by_32() {
      if constexpr (writes || cuda::std::is_base_of_v<word_step, Step>) {
        repeat<32>();
      } else {
        const auto word = [&](unsigned at) { return access<>{}.load<16>(shared_pointer(in + at)); };
        const auto has_more = [&] { return static_cast<int>(in) <= static_cast<int>(end - 32); };
        if (!has_more()) return;
        words<4> first = word(0);
#pragma unroll 1
        do {
          const words<4> now = first, second = word(16);
          run<16>(step, state, now);
          in += 32;
          if (has_more()) first = word(0);
          run<16>(step, state, second);
        } while (has_more() && !done(step, state.value));
      }
    }

    template <int Bytes, int Word = 16>
    WARPMEM_DEVICE void repeat() {
#pragma unroll 1
      for (const int last = end - Bytes; static_cast<int>(in) <= last && !done(step, state.value);) take<Bytes, Word>();
      if (done(step, state.value)) in = end;
    }
  };
};

}  // namespace detail
WARPMEM_NAMESPACE_END
