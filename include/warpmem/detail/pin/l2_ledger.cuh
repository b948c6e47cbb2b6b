// The pins that are held on each device: their streams' windows, and the L2 set-aside that they share.
#pragma once

#include <algorithm>
#include <list>
#include <map>
#include <mutex>
#include <thread>

#include <warpmem/detail/host/launch.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// Whether the null stream is cudaStreamPerThread in this translation unit, and not cudaStreamLegacy.
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
constexpr bool null_stream_is_per_thread = true;
#else
constexpr bool null_stream_is_per_thread = false;
#endif

// One name for a stream, which means the same in every thread and translation unit.
struct stream_name {
  cudaStream_t handle;     // never null
  std::thread::id thread;  // for cudaStreamPerThread alone

  static stream_name of(cudaStream_t stream, bool null_is_per_thread) {
    if (stream == nullptr) stream = null_is_per_thread ? cudaStreamPerThread : cudaStreamLegacy;
    return {stream, stream == cudaStreamPerThread ? std::this_thread::get_id() : std::thread::id()};
  }

  bool operator==(const stream_name& other) const { return handle == other.handle && thread == other.thread; }

  // Fails if this thread may not use the stream now. That holds for the legacy stream while a blocking stream is
  // captured, and any other call on it would then invalidate the capture.
  cudaError_t ask_capturing(bool& capturing) const {
    if (handle == cudaStreamPerThread && thread != std::this_thread::get_id()) return cudaErrorInvalidResourceHandle;
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    WARPMEM_TRY(cudaStreamIsCapturing(handle, &status));
    capturing = status != cudaStreamCaptureStatusNone;
    return cudaSuccess;
  }

  cudaError_t get_window(cudaAccessPolicyWindow& window) const {
    cudaStreamAttrValue value{};
    WARPMEM_TRY(cudaStreamGetAttribute(handle, cudaStreamAttributeAccessPolicyWindow, &value));
    window = value.accessPolicyWindow;
    return cudaSuccess;
  }

  cudaError_t set_window(const cudaAccessPolicyWindow& window) const {
    cudaStreamAttrValue value{};
    value.accessPolicyWindow = window;
    bool capturing = false;
    WARPMEM_TRY(ask_capturing(capturing));
    return cudaStreamSetAttribute(handle, cudaStreamAttributeAccessPolicyWindow, &value);
  }
};

inline cudaError_t get_set_aside(size_t& bytes) { return cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize); }

// Changing the limit waits for the device, so ask first.
inline cudaError_t change_set_aside(size_t bytes) {
  size_t now = 0;
  WARPMEM_TRY(get_set_aside(now));
  return now == bytes ? cudaSuccess : cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, bytes);
}

// One device's pins. Its members need that device to be current, l2_ledgers' mutex, and a relaxed_capture_scope.
class l2_ledger {
 public:
  struct pin {
    stream_name stream;
    cudaAccessPolicyWindow window, earlier_window;
    size_t reserved;        // of the set-aside
    bool is_stale = false;  // released, at a time when its window could not be taken back
  };
  using entry = std::list<pin>::iterator;

  size_t reserved() const { return reserved_; }

  // Grows the set-aside by up to `bytes`, and lowers `bytes` to what it got. `add` or `shrink` must follow.
  cudaError_t grow(size_t& bytes) {
    if (!holds_limit_) WARPMEM_TRY(get_set_aside(original_limit_));
    holds_limit_ = true;
    // The limit is a hint, and MPS fixes it, so go by what is read back.
    size_t limit = 0;
    change_set_aside(max(reserved_ + bytes, original_limit_));
    WARPMEM_TRY(get_set_aside(limit));
    bytes = min(bytes, limit - min(limit, reserved_));
    return cudaSuccess;
  }

  // Shrinks the set-aside to what the pins hold, since an idle one slows other work.
  cudaError_t shrink() {
    if (!holds_limit_) return cudaSuccess;
    if (reserved_ != 0) return change_set_aside(max(reserved_, original_limit_));
    holds_limit_ = false;
    const cudaError_t reset = cudaCtxResetPersistingL2Cache();
    WARPMEM_TRY(change_set_aside(original_limit_));
    return reset;
  }

  cudaError_t add(pin added, entry& where) {
    remove_stale();
    WARPMEM_TRY(added.stream.get_window(added.earlier_window));
    WARPMEM_TRY(added.stream.set_window(added.window));
    reserved_ += added.reserved;
    where = pins_.insert(pins_.end(), added);
    return cudaSuccess;
  }

  cudaError_t remove(entry removed) {
    remove_stale();
    reserved_ -= removed->reserved;
    const cudaError_t restored = restore_window(removed);
    if (restored == cudaErrorStreamCaptureImplicit) {
      removed->is_stale = true;
    } else {
      pins_.erase(removed);
    }
    const cudaError_t shrunk = shrink();
    return restored != cudaSuccess ? restored : shrunk;
  }

 private:
  cudaError_t restore_window(entry removed) {
    // If a newer pin is in force on the stream, that one will restore our earlier window instead of ours.
    for (auto newer = std::next(removed); newer != pins_.end(); ++newer) {
      if (newer->stream == removed->stream) {
        newer->earlier_window = removed->earlier_window;
        return cudaSuccess;
      }
    }
    return removed->stream.set_window(removed->earlier_window);
  }

  void remove_stale() {
    for (auto each = pins_.begin(); each != pins_.end();) {
      bool capturing = false;
      if (!each->is_stale || each->stream.ask_capturing(capturing) != cudaSuccess) {
        ++each;
        continue;
      }
      // The program may have set a window of its own since.
      cudaAccessPolicyWindow now{};
      each->stream.get_window(now);
      const auto is_in_force = [&](const pin& other) {
        return other.stream == each->stream && other.window.base_ptr == now.base_ptr &&
               other.window.num_bytes == now.num_bytes;
      };
      if (std::any_of(each, pins_.end(), is_in_force)) restore_window(each);
      each = pins_.erase(each);
    }
  }

  std::list<pin> pins_;  // oldest first
  size_t reserved_ = 0, original_limit_ = 0;
  bool holds_limit_ = false;
};

struct l2_ledgers {
  std::mutex mutex;
  std::map<int, l2_ledger> by_device;
};

// Never destroyed, so that a pin with static lifetime can still release.
inline l2_ledgers& all_l2_ledgers() {
  static auto* all = new l2_ledgers;
  return *all;
}

}  // namespace detail
WARPMEM_NAMESPACE_END
