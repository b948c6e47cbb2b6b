// A scope within which a stream's kernels, unchanged, keep a range resident in L2.
#pragma once

#include <utility>

#include <warpmem/detail/host/layout.cuh>
#include <warpmem/detail/pin/l2_ledger.cuh>
#include <warpmem/detail/pin/scopes.cuh>

WARPMEM_NAMESPACE_BEGIN

// Sets the stream's access-policy window on the start of a span, and sets aside as much of L2. Pins on one device get
// 7/16 of L2 between them at most, since more slows everything else. A stream has one window, so its newest pin
// is the one in force.
//
// Results never depend on a pin: where it cannot work it pins nothing, and `reason` says why.
//
// Acquiring and releasing may wait for the device, and releasing waits for the stream. Neither disturbs a graph capture
// or leaves an error for cudaGetLastError. A pin made while its own stream is captured sets only the window, which the
// captured kernels keep, and waits for nothing.
class l2_pin {
 public:
  l2_pin() = default;

  // `stream` belongs to the current device, and must outlast the pin. The second template argument keeps apart the code
  // of translation units that differ in nvcc's --default-stream.
  template <class Span, bool NullIsPerThread = detail::null_stream_is_per_thread>
  explicit l2_pin(Span array, cudaStream_t stream = nullptr) {
    const detail::layout range = detail::describe(detail::unmarked(array));
    if (!range.valid || range.size() == 0) {
      state_.reason = range.valid ? "the span is empty" : "the span is null or misaligned";
      return;
    }
    const detail::last_error_scope quiet;
    const detail::relaxed_capture_scope relaxed;
    const cudaError_t status = acquire(range, detail::stream_name::of(stream, NullIsPerThread));
    if (status != cudaSuccess) state_.reason = cudaGetErrorString(status);
  }

  l2_pin(l2_pin&& other) noexcept : state_(std::exchange(other.state_, {})) {}
  l2_pin& operator=(l2_pin&& other) noexcept {
    if (this != &other) {
      release();
      state_ = std::exchange(other.state_, {});
    }
    return *this;
  }
  ~l2_pin() { release(); }

  // How many bytes, from the span's start, are really pinned.
  size_t pinned_bytes() const { return state_.bytes; }

  // Why nothing is pinned, or "" if something is.
  const char* reason() const { return state_.reason; }

  // Restores the stream's earlier window. A device's last release, in any order and from any thread, also restores its
  // limit and returns all of the context's persisting lines to normal. Calling it again does nothing.
  //
  // Two windows are out of reach, and make it return an error once it has done the rest: that of another thread's
  // default stream, and that of the legacy stream while a blocking stream is captured. The device's next pin restores
  // the latter.
  cudaError_t release() noexcept {
    if (state_.ledger == nullptr) return cudaSuccess;
    const state held = std::exchange(state_, {});
    const detail::last_error_scope quiet;
    const detail::relaxed_capture_scope relaxed;
    const detail::device_scope on_device(held.device);

    // Queued kernels should run with the set-aside that they were launched under.
    bool capturing = false;
    const bool can_wait = held.entry->stream.ask_capturing(capturing) == cudaSuccess && !capturing;
    const cudaError_t waited = can_wait ? cudaStreamSynchronize(held.entry->stream.handle) : cudaSuccess;

    const std::lock_guard<std::mutex> lock(detail::all_l2_ledgers().mutex);
    const cudaError_t removed = held.ledger->remove(held.entry);
    WARPMEM_TRY(on_device.status());
    return waited != cudaSuccess ? waited : removed;
  }

 private:
  static constexpr size_t budget_sixteenths = 7;  // of L2

  struct state {
    detail::l2_ledger* ledger = nullptr;
    detail::l2_ledger::entry entry;
    int device = 0;
    size_t bytes = 0;
    const char* reason = "the pin is empty or released";
  };

  cudaError_t decline(const char* reason) {
    state_.reason = reason;
    return cudaSuccess;
  }

  cudaError_t acquire(const detail::layout& range, detail::stream_name stream) {
    int l2_size = 0, max_set_aside = 0, max_window = 0;
    WARPMEM_TRY(cudaGetDevice(&state_.device));
    WARPMEM_TRY(cudaDeviceGetAttribute(&l2_size, cudaDevAttrL2CacheSize, state_.device));
    WARPMEM_TRY(cudaDeviceGetAttribute(&max_set_aside, cudaDevAttrMaxPersistingL2CacheSize, state_.device));
    WARPMEM_TRY(cudaDeviceGetAttribute(&max_window, cudaDevAttrMaxAccessPolicyWindowSize, state_.device));
    if (max_set_aside == 0 || max_window == 0) {
      return decline("this device has no L2 set-aside: it is below sm_80, or in MIG mode");
    }
    const size_t budget = detail::min<size_t>(static_cast<size_t>(l2_size) / 16 * budget_sixteenths, max_set_aside);
    const size_t bytes = detail::min<size_t>(detail::min(range.row_bytes(), budget), max_window);

    bool capturing = false;
    WARPMEM_TRY(stream.ask_capturing(capturing));
    const std::lock_guard<std::mutex> lock(detail::all_l2_ledgers().mutex);
    detail::l2_ledger& ledger = detail::all_l2_ledgers().by_device[state_.device];
    if (capturing) return acquire_window(ledger, stream, range.data, bytes);
    if (ledger.reserved() >= budget) return decline("other pins hold all of L2 that is worth setting aside");
    const cudaError_t status =
        acquire_set_aside(ledger, stream, range.data, detail::min(bytes, budget - ledger.reserved()));
    if (state_.ledger == nullptr) ledger.shrink();
    return status;
  }

  cudaError_t acquire_set_aside(detail::l2_ledger& ledger, detail::stream_name stream, void* first, size_t bytes) {
    WARPMEM_TRY(ledger.grow(bytes));
    if (bytes == 0) return decline("the L2 set-aside cannot grow: under MPS it is fixed when the server starts");
    WARPMEM_TRY(ledger.add({stream, persisting_window(first, bytes), {}, bytes}, state_.entry));
    hold(ledger, bytes);
    return cudaSuccess;
  }

  // A graph runs after this pin has gone, so it can count only on the set-aside that is already there.
  cudaError_t acquire_window(detail::l2_ledger& ledger, detail::stream_name stream, void* first, size_t bytes) {
    size_t set_aside = 0;
    WARPMEM_TRY(detail::get_set_aside(set_aside));
    WARPMEM_TRY(ledger.add({stream, persisting_window(first, bytes), {}, 0}, state_.entry));
    hold(ledger, detail::min(bytes, set_aside));
    if (set_aside != 0) return cudaSuccess;
    return decline("no L2 is set aside, and under capture a pin sets only the window: hold one where the graph runs");
  }

  static cudaAccessPolicyWindow persisting_window(void* first, size_t bytes) {
    return {first, bytes, 1.0f, cudaAccessPropertyPersisting, cudaAccessPropertyNormal};
  }

  void hold(detail::l2_ledger& ledger, size_t bytes) {
    state_.ledger = &ledger;
    state_.bytes = bytes;
    state_.reason = "";
  }

  state state_;
};

WARPMEM_NAMESPACE_END
