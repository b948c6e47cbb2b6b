// A scope within which a stream's kernels, unchanged, keep a range resident in L2.
#pragma once

#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <warpmem/detail/host/launch.cuh>
#include <warpmem/detail/host/layout.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

struct pin_entry {
  cudaStream_t stream;
  std::thread::id thread;  // tells apart the streams that are all called cudaStreamPerThread
  cudaStreamAttrValue earlier;
  size_t reserved;  // of the set-aside

  bool same_stream(const pin_entry& other) const {
    return stream == other.stream && (stream != cudaStreamPerThread || thread == other.thread);
  }
};

// The set-aside is one limit for a whole device, so its pins share a record.
struct pin_record {
  std::list<pin_entry> pins;  // oldest first
  size_t reserved = 0, original_limit = 0;
  bool holds_limit = false;
};

struct pin_records {
  std::mutex lock;
  std::map<int, pin_record> by_device;
};

// Never destroyed, so that a pin with static lifetime can still release.
inline pin_records& all_pin_records() {
  static auto* records = new pin_records;
  return *records;
}

inline bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  return cudaStreamIsCapturing(stream, &status) != cudaSuccess || status != cudaStreamCaptureStatusNone;
}

}  // namespace detail

// Sets the stream's access-policy window on the start of a span, and sets aside as much of L2. Pins on one device get
// 7/16 of L2 between them at most, since more slows everything else. A stream has one window, so its newest pin
// is the one in force.
//
// Results never depend on a pin: where it cannot work it pins nothing, and `reason` says why.
//
// Acquiring and releasing may synchronise the device, and releasing always waits for the stream. Under graph capture it
// sets only the window, which the captured kernels keep, and synchronises nothing.
class l2_pin {
 public:
  l2_pin() = default;

  // `stream` belongs to the current device, and must outlast the pin.
  template <class Span>
  explicit l2_pin(Span array, cudaStream_t stream = nullptr) {
    const detail::layout range = detail::describe(detail::unmarked(array));
    if (!range.valid || range.size() == 0) {
      state_.reason = range.valid ? "the span is empty" : "the span is null or misaligned";
    } else if (const cudaError_t failure = acquire(range, stream); failure != cudaSuccess) {
      cudaGetLastError();  // reported through `reason`, so it must not fail the caller's next check
      state_.reason = cudaGetErrorString(failure);
    }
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
  cudaError_t release() noexcept {
    if (state_.record == nullptr) return cudaSuccess;
    const state held = std::exchange(state_, {});
    int current = held.device;
    cudaError_t first = cudaGetDevice(&current);
    const auto note = [&](cudaError_t status) { first = first == cudaSuccess ? status : first; };
    if (current != held.device) note(cudaSetDevice(held.device));
    const bool capturing = detail::is_capturing(held.stream);
    // Queued kernels should run with the set-aside that they were launched under.
    if (!capturing) note(cudaStreamSynchronize(held.stream));
    {
      const std::lock_guard<std::mutex> guard(detail::all_pin_records().lock);
      note(restore_window(*held.record, held.entry));
      held.record->reserved -= held.entry->reserved;
      held.record->pins.erase(held.entry);
      // A capture forbids changing the limit, so that falls to the next release.
      if (!capturing) note(fit_limit(*held.record));
    }
    if (current != held.device) note(cudaSetDevice(current));
    return first;
  }

 private:
  using entry_iterator = std::list<detail::pin_entry>::iterator;

  struct state {
    detail::pin_record* record = nullptr;
    entry_iterator entry;
    cudaStream_t stream = nullptr;
    int device = 0;
    size_t bytes = 0;
    const char* reason = "the pin is empty or released";
  };

  cudaError_t decline(const char* reason) {
    state_.reason = reason;
    return cudaSuccess;
  }

  cudaError_t acquire(const detail::layout& range, cudaStream_t stream) {
    int device = 0, l2_size = 0, most_aside = 0, most_window = 0;
    WARPMEM_TRY(cudaGetDevice(&device));
    WARPMEM_TRY(detail::device_attribute(l2_size, cudaDevAttrL2CacheSize));
    WARPMEM_TRY(detail::device_attribute(most_aside, cudaDevAttrMaxPersistingL2CacheSize));
    WARPMEM_TRY(detail::device_attribute(most_window, cudaDevAttrMaxAccessPolicyWindowSize));
    if (most_aside == 0 || most_window == 0)
      return decline("this device has no L2 set-aside: it is below sm_80, or in MIG mode");
    const size_t cap = detail::min<size_t>(size_t{1} * l2_size / 16 * 7, most_aside);
    size_t bytes = detail::min<size_t>(detail::min(range.row_bytes(), cap), most_window);

    const std::lock_guard<std::mutex> guard(detail::all_pin_records().lock);
    detail::pin_record& record = detail::all_pin_records().by_device[device];
    detail::pin_entry entry{stream, std::this_thread::get_id(), {}, 0};
    WARPMEM_TRY(cudaStreamGetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &entry.earlier));
    const bool capturing = detail::is_capturing(stream);
    if (!capturing) {
      if (record.reserved >= cap) return decline("other pins hold all of L2 that is worth setting aside");
      bytes = detail::min(bytes, cap - record.reserved);
      if (!record.holds_limit) WARPMEM_TRY(cudaDeviceGetLimit(&record.original_limit, cudaLimitPersistingL2CacheSize));
      record.holds_limit = true;
      // The limit is a hint, and MPS fixes it, so go by what is read back.
      size_t limit = 0;
      if (set_limit(detail::max(record.reserved + bytes, record.original_limit)) != cudaSuccess) cudaGetLastError();
      if (cudaDeviceGetLimit(&limit, cudaLimitPersistingL2CacheSize) != cudaSuccess || limit <= record.reserved) {
        WARPMEM_TRY(fit_limit(record));
        return decline("the L2 set-aside cannot grow: under MPS it is fixed when the server starts");
      }
      entry.reserved = bytes = detail::min(bytes, limit - record.reserved);
    }

    cudaStreamAttrValue window{};
    window.accessPolicyWindow = {range.data, bytes, 1.0f, cudaAccessPropertyPersisting, cudaAccessPropertyNormal};
    if (const cudaError_t failure = cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &window);
        failure != cudaSuccess) {
      if (!capturing) fit_limit(record);
      return failure;
    }
    record.reserved += entry.reserved;
    state_ = {&record, record.pins.insert(record.pins.end(), entry), stream, device, bytes, ""};
    return cudaSuccess;
  }

  static cudaError_t restore_window(detail::pin_record& record, entry_iterator entry) {
    // If a newer pin is in force on the stream, that one will restore our earlier window instead of ours.
    for (auto newer = std::next(entry); newer != record.pins.end(); ++newer) {
      if (newer->same_stream(*entry)) {
        newer->earlier = entry->earlier;
        return cudaSuccess;
      }
    }
    if (entry->stream == cudaStreamPerThread && entry->thread != std::this_thread::get_id()) {
      return cudaErrorInvalidResourceHandle;  // another thread's default stream is out of reach
    }
    return cudaStreamSetAttribute(entry->stream, cudaStreamAttributeAccessPolicyWindow, &entry->earlier);
  }

  // Changing the limit is slow, so ask first.
  static cudaError_t set_limit(size_t bytes) {
    size_t now = 0;
    WARPMEM_TRY(cudaDeviceGetLimit(&now, cudaLimitPersistingL2CacheSize));
    return now == bytes ? cudaSuccess : cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes);
  }

  // Shrinks the set-aside to what the remaining pins hold, since an idle one slows other work.
  static cudaError_t fit_limit(detail::pin_record& record) {
    if (!record.holds_limit) return cudaSuccess;
    if (record.reserved != 0) return set_limit(detail::max(record.reserved, record.original_limit));
    record.holds_limit = false;
    const cudaError_t reset = cudaCtxResetPersistingL2Cache();
    WARPMEM_TRY(set_limit(record.original_limit));
    return reset;
  }

  state state_;
};

WARPMEM_NAMESPACE_END
