// Applies the op of a `transform` to records that lie in shared or global memory.
#pragma once

#include <cuda/std/tuple>

#include <warpmem/detail/base/locators.cuh>
#include <warpmem/detail/memory/unaligned.cuh>
#include <warpmem/detail/transform/plan.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

template <class... Operands>
struct operand_list {
  using indices = cuda::std::make_integer_sequence<int, sizeof...(Operands)>;
};

template <class Result, class = void>
inline constexpr size_t tuple_size_or_zero = 0;
template <class Result>
inline constexpr size_t tuple_size_or_zero<Result, decltype(void(cuda::std::tuple_size<Result>::value))> =
    cuda::std::tuple_size<Result>::value;

// `Ins` and `Outs` are lists of operands. `Tupled` says that the op returns a tuple. Arrays are numbered from the first
// input to the last output.
template <class Ins, class Outs, bool Tupled, class = typename Ins::indices, class = typename Outs::indices>
class transform_records;

template <class... In, class... Out, bool Tupled, int... I, int... O>
class transform_records<operand_list<In...>, operand_list<Out...>, Tupled, cuda::std::integer_sequence<int, I...>,
                        cuda::std::integer_sequence<int, O...>> {
 public:
  static constexpr int inputs = sizeof...(In), arrays = inputs + sizeof...(Out);
  static constexpr unsigned sizes[] = {sizeof(typename In::value)..., sizeof(typename Out::value)...};
  static constexpr int tile_group = transform_traits{sizes, arrays}.tile_group();
  static constexpr int register_group = transform_traits{sizes, arrays}.register_group();
  using pointers = char* [arrays];

  // Calls `visit(operand, its array's number)`.
  template <class Visit>
  static WARPMEM_DEVICE void for_inputs(Visit visit) {
    (visit(In{}, I), ...);
  }
  template <class Visit>
  static WARPMEM_DEVICE void for_outputs(Visit visit) {
    (visit(Out{}, inputs + O), ...);
  }
  template <class Visit>
  static WARPMEM_DEVICE void for_arrays(Visit visit) {
    for_inputs(visit);
    for_outputs(visit);
  }

  template <class Op>
  static WARPMEM_DEVICE constexpr bool check_op() {
    constexpr bool callable = cuda::std::is_invocable_v<Op&, const typename In::value&...>;
    static_assert(callable, "transform: op must take one element of each input, by value or by const reference");
    if constexpr (callable) {
      return check_result<cuda::std::decay_t<cuda::std::invoke_result_t<Op&, const typename In::value&...>>>();
    } else {
      return false;
    }
  }

  // Applies `op` to the `Count` records from `Count * index` on, in shared memory.
  template <int Count, class Op>
  static WARPMEM_DEVICE void apply_shared(Op& op, const pointers& rows, unsigned index) {
    const auto write = [&](auto operand, int a, const auto& value) {
      using type = typename decltype(operand)::value;
      write_record<Count * sizeof(type), alignof(type)>(rows[a], index, value);
    };
    const auto read = [&](auto operand, int a) {
      using type = typename decltype(operand)::value;
      if constexpr (decltype(operand)::counts) {
        return count_from<type, Count>(rows[a], index);
      } else {
        return read_record<Count * sizeof(type), alignof(type)>(rows[a], index);
      }
    };
    apply<Count>(op, write, read(In{}, I)..., words_for<Count * sizeof(typename Out::value)>{}...);
  }

  // The same in global memory, where each row starts on a 16-byte boundary.
  template <int Count, class Op>
  static WARPMEM_DEVICE void apply_global(Op& op, const pointers& rows, size_t index) {
    const auto read = [&](auto operand, int a) {
      using type = decltype(operand);
      constexpr int bytes = Count * sizeof(typename type::value), word = widest_word(bytes);
      if constexpr (type::counts) {
        return count_from<typename type::value, Count>(rows[a], index);
      } else {
        const char* from = rows[a] + index * bytes;
        words_for<bytes> value{};
#pragma unroll
        for (int at = 0; at < bytes; at += word) {
          append(value, at, extract<word_type<word>>(access<type::mark>{}.template load<word>(from + at)));
        }
        return value;
      }
    };
    const auto write = [&](auto operand, int a, const auto& value) {
      using type = decltype(operand);
      constexpr int bytes = Count * sizeof(typename type::value), word = widest_word(bytes);
      write_exact<bytes, max(word, 4), word>(rows[a] + index * bytes, value, access<type::mark>{});
    };
    apply<Count>(op, write, read(In{}, I)..., words_for<Count * sizeof(typename Out::value)>{}...);
  }

  // Applies `op` to one record of each input, where it lies.
  template <class Op>
  static WARPMEM_DEVICE void apply_in_memory(Op& op, const pointers& records) {
    auto result = call(op, record_at<In>(records[I])...);
    (reinterpret_cast<uninitialized<typename Out::value>*>(records[inputs + O])
         ->set(static_cast<typename Out::value>(output<O>(result))),
     ...);
  }

 private:
  // Group `index` of the part of an `iota` that pretends to lie at `row`.
  template <class T, int Count>
  static WARPMEM_DEVICE words_for<Count * sizeof(T)> count_from(const char* row, size_t index) {
    const size_t first = (address_of(row) - counting_origin) / sizeof(T) + index * Count;
    words_for<Count * sizeof(T)> values{};
#pragma unroll
    for (int k = 0; k < Count; ++k) append(values, k * sizeof(T), static_cast<T>(first + k));
    return values;
  }

  template <class Operand>
  static WARPMEM_DEVICE decltype(auto) record_at(const char* address) {
    using type = typename Operand::value;
    if constexpr (Operand::counts) {
      return extract<type>(count_from<type, 1>(address, 0));
    } else {
      return *reinterpret_cast<const type*>(address);
    }
  }

  template <class Result>
  static WARPMEM_DEVICE constexpr bool check_result() {
    constexpr bool counted = !Tupled || tuple_size_or_zero<Result> == sizeof...(Out);
    static_assert(counted, "transform: op must return a tuple with one value for each output");
    constexpr bool converts = [] {
      if constexpr (counted && !cuda::std::is_void_v<Result>) {
        return (cuda::std::is_convertible_v<decltype(output<O>(cuda::std::declval<Result&>())), typename Out::value> &&
                ...);
      } else {
        return false;
      }
    }();
    static_assert(!counted || converts, "transform: op must return the output's element type");
    return converts;
  }

  template <int Index, class Result>
  static WARPMEM_DEVICE decltype(auto) output(Result& result) {
    if constexpr (Tupled) {
      using cuda::std::get;
      return get<Index>(result);
    } else {
      return (result);
    }
  }

  template <class Op>
  static WARPMEM_DEVICE auto call(Op& op, const typename In::value&... values) {
    return op(values...);
  }

  template <int Count, class Op, class Write>
  static WARPMEM_DEVICE void apply(Op& op, Write write, const words_for<Count * sizeof(typename In::value)>&... in,
                                   words_for<Count * sizeof(typename Out::value)>... out) {
#pragma unroll
    for (int k = 0; k < Count; ++k) {
      auto result = call(op, extract<typename In::value>(in, k * sizeof(typename In::value))...);
      (append(out, k * sizeof(typename Out::value), static_cast<typename Out::value>(output<O>(result))), ...);
    }
    (write(Out{}, inputs + O, out), ...);
  }
};

}  // namespace detail
WARPMEM_NAMESPACE_END
