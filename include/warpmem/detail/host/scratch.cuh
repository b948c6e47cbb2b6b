// The scratch memory of a call: the caller's, or else from cudaMallocAsync.
#pragma once

#include <warpmem/detail/base/scratch_planner.cuh>
#include <warpmem/detail/host/launch.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// A call's last argument: options, or a stream.
struct stream_or_options : options {
  stream_or_options() = default;
  stream_or_options(options how) : options(how) {}
  stream_or_options(cudaStream_t on, span<std::byte> memory = {}) : options{on, memory} {}
  // Other libraries wrap their streams in classes that convert.
  template <class Stream,
            cuda::std::enable_if_t<
                cuda::std::is_class_v<Stream> && cuda::std::is_convertible_v<const Stream&, cudaStream_t>, int> = 0>
  stream_or_options(const Stream& wrapped) : options{wrapped} {}
};

// Keeps options or a stream, even one written as 0, from being taken for an array.
template <class T>
using not_stream = cuda::std::enable_if_t<!cuda::std::is_convertible_v<T, cudaStream_t> &&
                                              !cuda::std::is_integral_v<T> && !cuda::std::is_same_v<T, options>,
                                          int>;

// A call whose types are wrong, and have failed a static_assert.
struct refused_call {
  static size_t scratch_bytes() { return 0; }
  static cudaError_t run(options) { return cudaErrorInvalidValue; }
};

template <class Call>
auto call_or_refusal(const Call& call) {
  if constexpr (Call::check()) {
    return call;
  } else {
    return refused_call{};
  }
}

// The part of the caller's scratch memory that a call uses. It is invalid if there is some, but too little. A call that
// needs none leaves it alone, wherever it lies.
inline layout used_scratch(options how, size_t needed) {
  layout used = describe(how.scratch.first(min(how.scratch.size(), needed)));
  used.valid = used.valid && (how.scratch.empty() || how.scratch.size() >= needed);
  return used;
}

// Calls `launch(aligned memory)`, which returns a cudaError_t. The caller's scratch memory has been checked.
template <class Launch>
cudaError_t with_scratch(options how, size_t needed, Launch launch) {
  const bool allocates = needed != 0 && how.scratch.empty();
  void* memory = how.scratch.data();
  if (allocates) WARPMEM_TRY(cudaMallocAsync(&memory, needed, how.stream));
  const cudaError_t launched =
      launch(reinterpret_cast<char*>(round_up(address_of(memory), scratch_planner::alignment)));
  const cudaError_t freed = allocates ? cudaFreeAsync(memory, how.stream) : cudaSuccess;
  return launched != cudaSuccess ? launched : freed;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
