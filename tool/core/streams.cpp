#include "core/streams.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/capture.hpp"
#include "core/checks.hpp"
#include "core/properties.hpp"

namespace warpmem::core {
namespace {

struct stream_table : handle_table<cudaStream_t, stream> {
  stream* legacy = &create(0, lowest_priority);
  // The latest work of each blocking stream, destroyed or not, that the legacy stream does not yet follow.
  std::map<cudaStream_t, ticket> blocking_work;

  hazards::stream_point blocking_point;  // after all the work of blocking streams
  unsigned numbered = 0;

  stream_table() {
    legacy->is_legacy = true;
    legacy->name = "the default stream";
  }

  stream& create(unsigned flags, int priority) {
    cudaStream_t handle = add({.flags = flags});
    stream& made = *find(handle);
    made.handle = handle;
    set_defaults(made, priority);
    return made;
  }

  static void set_defaults(stream& of, int priority) {
    of.attributes = {{cudaLaunchAttributeAccessPolicyWindow, {}},
                     {cudaLaunchAttributeMemSyncDomainMap, {}},
                     {cudaLaunchAttributeMemSyncDomain, {}}};
    of.attributes[cudaLaunchAttributePriority].priority = std::clamp(priority, highest_priority, lowest_priority);
    // Until a policy is set, the runtime gives all ones, which is none of its names.
    std::memset(&of.attributes[cudaLaunchAttributeSynchronizationPolicy], 0xff, sizeof(cudaSynchronizationPolicy));
  }
};

stream_table& streams() { return global<stream_table>(); }

// The stream outlives its thread, which may still use it from an exit handler.
thread_local stream* per_thread_stream = nullptr;

bool is_valid(const cudaAccessPolicyWindow& window) {
  const auto largest = static_cast<std::size_t>(attribute(cudaDevAttrMaxAccessPolicyWindowSize));
  return window.num_bytes <= largest && window.hitRatio >= 0 && window.hitRatio <= 1 &&
         window.missProp != cudaAccessPropertyPersisting;
}

// For a call that reads or sets a stream's properties.
template <class Body>
cudaError_t with_properties(cudaStream_t handle, const Body& body) {
  return with_stream(handle, [&](stream& found) {
    const cudaError_t status = found.is_legacy ? check_legacy_stream_use() : cudaSuccess;
    return status != cudaSuccess ? status : body(found);
  });
}

// Whether the host may ask how far the stream has come.
cudaError_t check_observable(const stream& target) {
  const cudaError_t status = check_uncaptured(target);
  return status != cudaSuccess ? status : check_unsafe_call();
}

// As work_before(), for the checks.
hazards::stream_point point_before(const stream& target) {
  hazards::stream_point before = target.point;
  if (target.is_blocking()) before.join(streams().legacy->point);
  if (target.is_legacy) before.join(streams().blocking_point);
  return before;
}

void place_for_checks(stream& target, step& what, hazards::stream_point* branch) {
  hazards::stream_point point = branch != nullptr ? *branch : point_before(target);
  if (what.awaits != nullptr) point.join(what.awaits->point);
  point = check_in_order(what, point, {target.name, branch != nullptr});
  if (what.records != nullptr) what.records->point = point;
  if (branch != nullptr) *branch = point;
  point.join(target.point);
  target.point = point;
  if (target.is_blocking()) streams().blocking_point.join(point);
}

void wait_for_stream(const stream& target) {
  const hazards::stream_point awaited = point_before(target);
  wait_for(work_before(target));
  note_wait(awaited);
}

}  // namespace

stream* find_stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return streams().legacy;
  if (handle != cudaStreamPerThread) return streams().find(handle);
  if (per_thread_stream == nullptr) {
    per_thread_stream = &streams().create(0, lowest_priority);
    per_thread_stream->name = "a thread's default stream";
  }
  return per_thread_stream;
}

cudaError_t check_open(const stream& target) {
  if (is_in_host_function()) return cudaErrorNotPermitted;
  if (target.is_capturing() && target.captured.within->is_invalidated) return cudaErrorStreamCaptureInvalidated;
  return target.is_legacy ? check_legacy_stream_use() : cudaSuccess;
}

cudaError_t check_uncaptured(const stream& target) {
  return target.is_capturing() ? invalidate(*target.captured.within, cudaErrorStreamCaptureUnsupported)
                               : check_open(target);
}

std::vector<ticket> work_before(const stream& target) {
  if (is_idle()) return {};
  std::vector<ticket> before = {target.last};
  if (target.is_blocking()) before.push_back(streams().legacy->last);
  if (!target.is_legacy) return before;
  for (const auto& [handle, last] : streams().blocking_work) before.push_back(last);
  return before;
}

ticket enqueue(stream& target, step what, hazards::stream_point* branch) {
  if (checks() != nullptr) place_for_checks(target, what, branch);
  std::vector<ticket> before = work_before(target);
  if (what.awaits != nullptr) before.push_back(what.awaits->reached);
  const std::shared_ptr<event_record> record = std::move(what.records);
  target.last = schedule(std::move(what), std::move(before));
  if (record != nullptr) record->reached = target.last;
  if (target.is_legacy || is_idle()) streams().blocking_work.clear();
  if (target.is_blocking() && target.last != nullptr) streams().blocking_work[target.handle] = target.last;
  return target.last;
}

cudaError_t submit(cudaStream_t handle, operation what) {
  return with_stream(handle, [&](stream& target) {
    if (const cudaError_t status = check_open(target); status != cudaSuccess) return status;
    if (target.is_capturing()) return capture_work(target, std::move(what));
    ticket first_host_function;
    const bool has_branches = what.type == cudaGraphNodeTypeGraph && checks() != nullptr;
    std::vector<hazards::stream_point> branches(has_branches ? what.steps.size() : 0, point_before(target));
    for (step& each : what.steps) {
      hazards::stream_point* branch = has_branches ? &branches[&each - what.steps.data()] : nullptr;
      for (std::size_t i = 0; has_branches && i < each.follows.size(); ++i) branch->follow(branches[each.follows[i]]);
      const bool is_first = each.is_host_function && first_host_function == nullptr;
      const ticket made = enqueue(target, std::move(each), branch);
      if (is_first) first_host_function = made;
    }
    give_head_start(first_host_function);
    return cudaSuccess;
  });
}

cudaError_t submit_uncapturable(cudaStream_t handle, operation what) {
  const cudaError_t status = with_stream(handle, check_uncaptured);
  return status != cudaSuccess ? status : submit(handle, std::move(what));
}

cudaError_t refuse_work(cudaStream_t handle, cudaError_t error) {
  const stream* target = find_stream(handle);
  return target != nullptr && target->is_capturing() ? invalidate(*target->captured.within, error) : error;
}

cudaError_t create_stream(cudaStream_t* made, unsigned flags, int priority) {
  if (made == nullptr || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
  stream& created = streams().create(flags, priority);
  created.name = "stream " + std::to_string(++streams().numbered);
  return give(made, created.handle);
}

cudaError_t destroy_stream(cudaStream_t handle) {
  stream* found = streams().find(handle);
  if (found == nullptr) return cudaErrorInvalidResourceHandle;
  leave_capture(*found);
  return streams().remove(handle);
}

// A GPU's streams are gone after a reset. Here they stay, as if new.
void reset_streams() {
  for (auto& [handle, each] : streams().objects) {
    leave_capture(each);
    stream_table::set_defaults(each, lowest_priority);
  }
}

cudaError_t synchronize() {
  if (is_in_host_function()) return cudaErrorNotPermitted;
  const cudaError_t status = check_no_capture();
  if (status == cudaSuccess) wait_for_all();
  return status;
}

cudaError_t synchronize_stream(cudaStream_t handle) {
  return with_stream(handle, [](const stream& found) {
    const cudaError_t status = check_observable(found);
    if (status == cudaSuccess) wait_for_stream(found);
    return status;
  });
}

cudaError_t finish_stream(cudaStream_t handle, bool is_promised) {
  return with_stream(handle, [&](const stream& found) {
    is_promised ? wait_for_stream(found) : wait_for(work_before(found));
    return cudaSuccess;
  });
}

void note_finished(cudaStream_t handle) {
  if (const stream* found = find_stream(handle); found != nullptr && !found->is_capturing())
    note_wait(point_before(*found));
}

cudaError_t query_stream(cudaStream_t handle) {
  return with_stream(handle, [](const stream& found) {
    if (const cudaError_t status = check_observable(found); status != cudaSuccess) return status;
    flush_printed();
    if (!std::ranges::all_of(work_before(found), has_ended)) return cudaErrorNotReady;
    note_wait(point_before(found));
    return cudaSuccess;
  });
}

cudaError_t get_stream_flags(cudaStream_t handle, unsigned* flags) {
  return with_properties(handle, [&](const stream& found) {
    return found.is_capturing() ? check_uncaptured(found) : give(flags, found.flags);
  });
}

cudaError_t get_stream_priority(cudaStream_t handle, int* priority) {
  return with_properties(handle, [&](const stream& found) {
    return give(priority, found.attributes.at(cudaLaunchAttributePriority).priority);
  });
}

cudaError_t get_stream_id(cudaStream_t handle, unsigned long long* id) {
  return with_properties(handle, [&](const stream& found) {
    return found.is_capturing() ? check_uncaptured(found) : give(id, reinterpret_cast<std::uintptr_t>(found.handle));
  });
}

cudaError_t get_stream_device(cudaStream_t handle, int* device) {
  return with_properties(handle, [&](const stream&) { return give(device, 0); });
}

cudaError_t set_stream_attribute(cudaStream_t handle, cudaStreamAttrID name, const cudaStreamAttrValue* value) {
  return with_properties(handle, [&](stream& found) {
    if (value == nullptr || !found.attributes.contains(name)) return cudaErrorInvalidValue;
    if (name == cudaLaunchAttributeAccessPolicyWindow && !is_valid(value->accessPolicyWindow)) {
      return cudaErrorInvalidValue;
    }
    cudaStreamAttrValue& kept = found.attributes[name] = *value;
    if (name == cudaLaunchAttributePriority)
      kept.priority = std::clamp(kept.priority, highest_priority, lowest_priority);
    return cudaSuccess;
  });
}

cudaError_t get_stream_attribute(cudaStream_t handle, cudaStreamAttrID name, cudaStreamAttrValue* value) {
  return with_properties(handle, [&](const stream& found) {
    return found.attributes.contains(name) ? give(value, found.attributes.at(name)) : cudaErrorInvalidValue;
  });
}

cudaError_t copy_stream_attributes(cudaStream_t to, cudaStream_t from) {
  return with_properties(from, [&](const stream& source) {
    return with_properties(to, [&](stream& target) { return give(&target.attributes, source.attributes); });
  });
}

cudaError_t launch_host_function(cudaStream_t handle, cudaHostFn_t function, void* data) {
  if (function == nullptr) return cudaErrorInvalidValue;
  return submit(handle, operation::of(cudaGraphNodeTypeHost, [=] { function(data); }));
}

cudaError_t add_callback(cudaStream_t handle, void (*function)(cudaStream_t, cudaError_t, void*), void* data,
                         unsigned flags) {
  if (function == nullptr || flags != 0) return cudaErrorInvalidValue;
  return submit_uncapturable(handle,
                             operation::of(cudaGraphNodeTypeHost, [=] { function(handle, cudaSuccess, data); }));
}

}  // namespace warpmem::core
