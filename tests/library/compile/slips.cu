// Steps that compile and give wrong results. Each line that says so must get that warning, and no other line any.
// clang-tidy skips this file: it is meant to warn
#include <cuda/std/tuple>  // which may turn off the kind of warning that the library gives

#include <warpmem/warpmem.cuh>

using namespace warpmem;

struct by_value {
  __device__ float operator()(float sum, float x) const { return sum += x; }
};

struct by_const_reference {
  __device__ float operator()(const float& sum, float x) const { return sum + x; }
};

struct generic {
  template <class State, class Value>
  __device__ float operator()(State sum, Value x) const {
    return sum += x;
  }
};

struct by_reference {
  template <class State>
  __device__ float operator()(State& sum, float x) const {
    return sum += x;
  }
};

struct forwarding {
  template <class State>
  __device__ float operator()(State&& sum, float x) const {
    return sum += x;
  }
};

struct for_both_calls : by_const_reference {
  using by_const_reference::operator();
  __device__ float operator()(float& sum, float x) const { return sum += x; }
};

struct wide_hash {
  __device__ unsigned long long operator()(unsigned long long hash, char x) const { return hash * 31 + x; }
};

struct machine {
  __device__ int operator()(int state, char x) const { return (state + x) & 3; }
};

struct mean {
  __device__ float operator()(float sum, size_t length) const { return sum / length; }
};

void calls(span<float> floats, span<double> doubles, span<unsigned> words, span<char> bytes) {
  const auto rows = interleaved(floats, 4, 4);
  const auto text = interleaved(bytes, 16, 4);
  (void)transduce(rows, 0.f, by_value{}, floats);            // says: cannot change its state
  (void)transduce(rows, 0.f, by_const_reference{}, floats);  // says: cannot change its state
  (void)transduce(rows, 0.f, generic{}, floats);             // says: cannot change its state
  (void)fold(rows, 0, by_value{}, mean{}, floats);           // says: narrower than what the step returns
  (void)fold(text, 0, wide_hash{}, words);                   // says: narrower than what the step returns

  (void)transduce(rows, 0.f, by_reference{}, floats);
  (void)transduce(rows, 0.f, forwarding{}, floats);
  (void)transduce(rows, 0.f, for_both_calls{}, floats);
  (void)fold(rows, 0, by_value{}, doubles);
  (void)fold(text, 0, machine{}, words);
  (void)fold(text, 0, finite<4>(machine{}), bytes);
}
