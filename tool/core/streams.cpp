#include "core/streams.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "core/properties.hpp"

namespace warpmem::core {
namespace {

struct event {
  unsigned flags = 0;
  std::optional<std::chrono::steady_clock::time_point> time;
  std::shared_ptr<capture> captured_by;
};

using stream_table = handle_table<cudaStream_t, stream>;
using event_table = handle_table<cudaEvent_t, event>;

thread_local cudaStreamCaptureMode thread_mode = cudaStreamCaptureModeGlobal;
thread_local stream per_thread_stream;
const void* this_thread() { return &thread_mode; }

struct active_captures : std::map<capture*, cudaGraph_t> {};

bool is_legacy(cudaStream_t handle) { return handle == nullptr || handle == cudaStreamLegacy; }

template <class Body>
cudaError_t with_stream(cudaStream_t handle, const Body& body) {
  stream* found = find_stream(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidResourceHandle;
}

template <class Body>
cudaError_t with_event(cudaEvent_t handle, const Body& body) {
  event* found = global<event_table>().find(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidResourceHandle;
}

cudaError_t wait_for(stream& waited) {
  if (waited.is_capturing()) {
    waited.captured_by->is_invalidated = true;
    return cudaErrorStreamCaptureUnsupported;
  }
  flush_printed();
  return cudaSuccess;
}

}  // namespace

stream* find_stream(cudaStream_t handle) {
  if (is_legacy(handle)) return &global<stream>();
  return handle == cudaStreamPerThread ? &per_thread_stream : global<stream_table>().find(handle);
}

cudaError_t submit(cudaStream_t handle, cudaGraphNodeType type, work task) {
  stream* target = find_stream(handle);
  if (target == nullptr) return cudaErrorInvalidResourceHandle;
  if (target->is_capturing()) {
    if (target->captured_by->is_invalidated) return cudaErrorStreamCaptureInvalidated;
    target->captured_by->into->nodes.push_back({type, std::move(task)});
    return cudaSuccess;
  }
  // The legacy stream waits for every blocking stream, which a capture cannot express.
  for (const auto& [each, made] : global<active_captures>()) {
    const stream* origin = find_stream(each->origin);
    if (!is_legacy(handle) || origin == nullptr || (origin->flags & cudaStreamNonBlocking) != 0) continue;
    each->is_invalidated = true;
    return cudaErrorStreamCaptureImplicit;
  }
  task();
  return cudaSuccess;
}

cudaError_t check_not_capturing() {
  for (const auto& [each, made] : global<active_captures>()) {
    const bool concerns_us =
        each->thread == this_thread() || std::max(each->mode, thread_mode) == cudaStreamCaptureModeGlobal;
    if (!concerns_us || std::max(each->mode, thread_mode) == cudaStreamCaptureModeRelaxed) continue;
    each->is_invalidated = true;
    return cudaErrorStreamCaptureUnsupported;
  }
  return cudaSuccess;
}

cudaError_t synchronize() {
  flush_printed();
  return check_not_capturing();
}

cudaError_t get_capture_info(cudaStream_t handle, cudaStreamCaptureStatus* status, unsigned long long* id,
                             cudaGraph_t* captured) {
  return with_stream(handle, [&](const stream& found) {
    if (!found.is_capturing()) return give(status, cudaStreamCaptureStatusNone);
    give(id, found.captured_by->id);
    give(captured, global<active_captures>().at(found.captured_by.get()));
    return give(status,
                found.captured_by->is_invalidated ? cudaStreamCaptureStatusInvalidated : cudaStreamCaptureStatusActive);
  });
}

cudaError_t create_stream(cudaStream_t* made, unsigned flags, int priority) {
  if (made == nullptr || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
  *made = global<stream_table>().add({flags, std::clamp(priority, -5, 0), 0, {}, {}});
  find_stream(*made)->id = reinterpret_cast<std::uintptr_t>(*made);
  return cudaSuccess;
}

cudaError_t destroy_stream(cudaStream_t handle) {
  return with_stream(handle, [&](stream& found) {
    if (found.is_capturing() && found.captured_by->origin == handle) {
      found.captured_by->has_ended = true;
      global<active_captures>().erase(found.captured_by.get());
    }
    return global<stream_table>().remove(handle);
  });
}

cudaError_t synchronize_stream(cudaStream_t handle) { return with_stream(handle, wait_for); }

cudaError_t query_stream(cudaStream_t handle) { return with_stream(handle, wait_for); }

cudaError_t get_stream_flags(cudaStream_t handle, unsigned* flags) {
  return with_stream(handle, [&](const stream& found) { return give(flags, found.flags); });
}

cudaError_t get_stream_priority(cudaStream_t handle, int* priority) {
  return with_stream(handle, [&](const stream& found) { return give(priority, found.priority); });
}

cudaError_t get_stream_id(cudaStream_t handle, unsigned long long* id) {
  return with_stream(handle, [&](const stream& found) { return give(id, found.id); });
}

cudaError_t get_stream_device(cudaStream_t handle, int* device) {
  return with_stream(handle, [&](const stream&) { return give(device, 0); });
}

cudaError_t set_stream_attribute(cudaStream_t handle, cudaStreamAttrID name, const cudaStreamAttrValue* value) {
  return with_stream(handle, [&](stream& found) {
    if (value == nullptr) return cudaErrorInvalidValue;
    if (name == cudaStreamAttributeAccessPolicyWindow) {
      const cudaAccessPolicyWindow& window = value->accessPolicyWindow;
      const int largest = attribute(cudaDevAttrMaxAccessPolicyWindowSize);
      if (window.num_bytes > static_cast<std::size_t>(largest) || !(window.hitRatio >= 0 && window.hitRatio <= 1) ||
          window.missProp == cudaAccessPropertyPersisting) {
        return cudaErrorInvalidValue;
      }
    }
    found.attributes[name] = *value;
    return cudaSuccess;
  });
}

cudaError_t get_stream_attribute(cudaStream_t handle, cudaStreamAttrID name, cudaStreamAttrValue* value) {
  return with_stream(handle, [&](stream& found) { return give(value, found.attributes[name]); });
}

cudaError_t copy_stream_attributes(cudaStream_t to, cudaStream_t from) {
  return with_stream(from, [&](const stream& source) {
    return with_stream(to, [&](stream& target) { return give(&target.attributes, source.attributes); });
  });
}

cudaError_t attach_memory(cudaStream_t handle) {
  return with_stream(handle, [](const stream&) { return cudaSuccess; });
}

cudaError_t launch_host_function(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return submit(handle, cudaGraphNodeTypeHost, [=] { flush_printed(), function(data); });
}

cudaError_t add_callback(cudaStream_t handle, void (*function)(cudaStream_t, cudaError_t, void*), void* data) {
  return submit(handle, cudaGraphNodeTypeHost, [=] { flush_printed(), function(handle, cudaSuccess, data); });
}

cudaError_t begin_capture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  return with_stream(handle, [&](stream& found) {
    if (is_legacy(handle)) return cudaErrorStreamCaptureUnsupported;
    if (found.is_capturing()) return cudaErrorIllegalState;
    cudaGraph_t made = global<graph_table>().add({});
    found.captured_by = std::make_shared<capture>(
        capture{global<graph_table>().find(made), handle, mode, reinterpret_cast<std::uintptr_t>(made), this_thread()});
    global<active_captures>()[found.captured_by.get()] = made;
    return cudaSuccess;
  });
}

cudaError_t end_capture(cudaStream_t handle, cudaGraph_t* made) {
  return with_stream(handle, [&](stream& found) {
    if (!found.is_capturing()) return cudaErrorIllegalState;
    capture& ended = *found.captured_by;
    if (ended.origin != handle) return cudaErrorStreamCaptureUnmatched;
    ended.has_ended = true;
    cudaGraph_t result = global<active_captures>().extract(&ended).mapped();
    if (!ended.is_invalidated) return give(made, result);
    global<graph_table>().remove(result);
    give(made, nullptr);
    return cudaErrorStreamCaptureInvalidated;
  });
}

cudaError_t exchange_capture_mode(cudaStreamCaptureMode* mode) {
  return mode != nullptr ? give(mode, std::exchange(thread_mode, *mode)) : cudaErrorInvalidValue;
}

cudaError_t create_event(cudaEvent_t* made, unsigned flags) {
  return give(made, global<event_table>().add({flags, {}, {}}));
}

cudaError_t destroy_event(cudaEvent_t handle) { return global<event_table>().remove(handle); }

cudaError_t record_event(cudaEvent_t handle, cudaStream_t in, unsigned flags) {
  return with_event(handle, [&](event& recorded) {
    const stream* owner = find_stream(in);
    const bool marks_capture = owner != nullptr && owner->is_capturing() && flags != cudaEventRecordExternal;
    recorded.captured_by = marks_capture ? owner->captured_by : nullptr;
    if (marks_capture) return cudaSuccess;
    return submit(in, cudaGraphNodeTypeEventRecord, [handle] {
      if (event* found = global<event_table>().find(handle)) found->time = std::chrono::steady_clock::now();
    });
  });
}

cudaError_t synchronize_event(cudaEvent_t handle) {
  return with_event(handle, [](const event&) { return flush_printed(), cudaSuccess; });
}

// A stream that waits for a captured event joins that capture.
cudaError_t wait_for_event(cudaStream_t handle, cudaEvent_t awaited) {
  return with_event(awaited, [&](const event& source) {
    return with_stream(handle, [&](stream& waiting) {
      if (!source.captured_by || source.captured_by->has_ended) return cudaSuccess;
      if (is_legacy(handle)) return cudaErrorStreamCaptureImplicit;
      if (waiting.is_capturing() && waiting.captured_by != source.captured_by) return cudaErrorStreamCaptureMerge;
      return give(&waiting.captured_by, source.captured_by);
    });
  });
}

cudaError_t elapsed_time(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  return with_event(start, [&](const event& first) {
    return with_event(end, [&](const event& last) {
      if (!first.time || !last.time || ((first.flags | last.flags) & cudaEventDisableTiming) != 0) {
        return cudaErrorInvalidResourceHandle;
      }
      return give(milliseconds, std::chrono::duration<float, std::milli>(*last.time - *first.time).count());
    });
  });
}

}  // namespace warpmem::core
