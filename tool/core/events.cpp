#include "core/events.hpp"

#include <chrono>
#include <optional>

#include "core/capture.hpp"
#include "core/checks.hpp"

namespace warpmem::core {
namespace {

struct event {
  unsigned flags = 0;
  std::shared_ptr<event_record> last = std::make_shared<event_record>();
  std::optional<std::chrono::steady_clock::time_point> time{};
  capture_point captured{};  // if that is where it was last recorded
};

using event_table = handle_table<cudaEvent_t, event>;

template <class Body>
cudaError_t with_event(cudaEvent_t handle, const Body& body) {
  event* found = global<event_table>().find(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidResourceHandle;
}

step record_step(cudaEvent_t handle, const event& recorded) {
  const work stamp = [handle] {
    event* found = global<event_table>().find(handle);
    if (found == nullptr) return;
    found->time = std::chrono::steady_clock::now();
    // A graph's record replaces a place in a capture that is over.
    if (found->captured.within != nullptr && found->captured.within->has_ended()) found->captured = {};
  };
  return {.run = stamp, .records = recorded.last};
}

step wait_step(const event& awaited) {
  return {.run = [] {}, .awaits = awaited.last};
}

// A place in a capture is never reached, even once the graph runs.
cudaError_t check_not_captured(const event& asked) {
  const capture* within = asked.captured.within.get();
  if (within == nullptr) return cudaSuccess;
  return within->has_ended() ? cudaErrorInvalidValue : cudaErrorCapturedEvent;
}

cudaError_t check_observable(const event& asked) {
  const cudaError_t status = check_not_captured(asked);
  if (status == cudaErrorCapturedEvent) return invalidate(*asked.captured.within, status);
  return status != cudaSuccess ? status : check_unsafe_call();
}

}  // namespace

cudaError_t create_event(cudaEvent_t* made, unsigned flags) {
  constexpr unsigned known = cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess;
  const bool times_across_processes = (flags & cudaEventInterprocess) != 0 && (flags & cudaEventDisableTiming) == 0;
  if (made == nullptr || (flags & ~known) != 0 || times_across_processes) return cudaErrorInvalidValue;
  return give(made, global<event_table>().add({flags}));
}

cudaError_t destroy_event(cudaEvent_t handle) { return global<event_table>().remove(handle); }

cudaError_t record_event(cudaEvent_t handle, cudaStream_t in, unsigned flags) {
  if (flags > cudaEventRecordExternal) return cudaErrorInvalidValue;
  return with_event(handle, [&](event& recorded) {
    return with_stream(in, [&](stream& target) {
      if (const cudaError_t status = check_open(target); status != cudaSuccess) return status;
      if (flags == cudaEventRecordExternal) {
        if (!target.is_capturing()) return cudaErrorIllegalState;
        return capture_work(target, {cudaGraphNodeTypeEventRecord, {record_step(handle, recorded)}});
      }
      recorded.captured = target.captured;
      if (!target.is_capturing()) enqueue(target, record_step(handle, recorded));
      return cudaSuccess;
    });
  });
}

cudaError_t wait_for_event(cudaStream_t in, cudaEvent_t handle, unsigned flags) {
  if (flags > cudaEventWaitExternal) return cudaErrorInvalidValue;
  return with_event(handle, [&](const event& awaited) {
    return with_stream(in, [&](stream& waiting) {
      if (const cudaError_t status = check_open(waiting); status != cudaSuccess) return status;
      if (flags == cudaEventWaitExternal) {
        if (!waiting.is_capturing()) return cudaErrorIllegalState;
        return capture_work(waiting, {cudaGraphNodeTypeWaitEvent, {wait_step(awaited)}});
      }
      if (awaited.captured.within != nullptr) return follow_captured(waiting, awaited.captured);
      if (waiting.is_capturing()) {
        const bool was_recorded = awaited.time || awaited.last->reached != nullptr;
        return was_recorded ? refuse_work(in, cudaErrorStreamCaptureIsolation) : cudaSuccess;
      }
      enqueue(waiting, wait_step(awaited));
      return cudaSuccess;
    });
  });
}

cudaError_t synchronize_event(cudaEvent_t handle) {
  return with_event(handle, [](const event& awaited) {
    const cudaError_t status = check_observable(awaited);
    if (status != cudaSuccess) return status;
    const event_record last = *awaited.last;
    wait_for({last.reached});
    note_wait(last.point);
    return status;
  });
}

cudaError_t query_event(cudaEvent_t handle) {
  return with_event(handle, [](const event& asked) {
    if (const cudaError_t status = check_observable(asked); status != cudaSuccess) return status;
    flush_printed();
    if (!has_ended(asked.last->reached)) return cudaErrorNotReady;
    note_wait(asked.last->point);
    return cudaSuccess;
  });
}

cudaError_t elapsed_time(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return with_event(start, [&](const event& first) {
    return with_event(end, [&](const event& last) {
      for (const event* each : {&first, &last}) {
        if (const cudaError_t status = check_not_captured(*each); status != cudaSuccess) return status;
      }
      if (((first.flags | last.flags) & cudaEventDisableTiming) != 0) return cudaErrorInvalidResourceHandle;
      if (!has_ended(first.last->reached) || !has_ended(last.last->reached)) return cudaErrorNotReady;
      if (!first.time || !last.time) return cudaErrorInvalidResourceHandle;
      return give(milliseconds, std::chrono::duration<float, std::milli>(*last.time - *first.time).count());
    });
  });
}

}  // namespace warpmem::core
