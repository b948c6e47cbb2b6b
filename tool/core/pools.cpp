#include "core/pools.hpp"

#include <cstring>

#include "core/capture.hpp"
#include "core/checks.hpp"
#include "core/memory.hpp"

namespace warpmem::core {
namespace {

struct pool {
  std::size_t max_bytes = SIZE_MAX;
  executor::memory_kind kind = executor::memory_kind::device;
  std::size_t bytes_in_use = 0, most_bytes_in_use = 0;
  std::map<cudaMemPoolAttr, std::uint64_t> attributes = {{cudaMemPoolReuseFollowEventDependencies, 1},
                                                         {cudaMemPoolReuseAllowOpportunistic, 1},
                                                         {cudaMemPoolReuseAllowInternalDependencies, 1},
                                                         {cudaMemPoolAttrReleaseThreshold, 0}};
};

struct pooled_allocation {
  cudaMemPool_t from = nullptr;  // null for one that a capture made, which belongs to its graph
  std::size_t size = 0;
  executor::memory_kind kind = executor::memory_kind::device;
};

struct pool_table : handle_table<cudaMemPool_t, pool> {
  std::map<executor::memory_kind, cudaMemPool_t> defaults;
  std::map<const void*, pooled_allocation> allocations;
};

pool_table& pools() { return global<pool_table>(); }

template <class Body>
cudaError_t with_pool(cudaMemPool_t handle, const Body& body) {
  pool* found = pools().find(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidValue;
}

std::size_t size_of(cudaMemPoolAttr name) {
  return name < cudaMemPoolAttrReleaseThreshold ? sizeof(int) : sizeof(std::uint64_t);
}

// Outside a capture, these calls may have to wait for the device.
cudaError_t check_takes_memory_work(const stream& target) {
  const cudaError_t status = check_open(target);
  return status != cudaSuccess || target.is_capturing() ? status : check_unsafe_call();
}

bool is_peak(cudaMemPoolAttr name) {
  return name == cudaMemPoolAttrUsedMemHigh || name == cudaMemPoolAttrReservedMemHigh;
}

// Nothing if the device has no such memory.
std::optional<executor::memory_kind> kind_of(cudaMemAllocationType type, cudaMemLocation where) {
  constexpr int managed_type = 2;  // new in CUDA 13
  if (where.type == cudaMemLocationTypeDevice && where.id != 0) return std::nullopt;
  if (static_cast<int>(type) == managed_type) return executor::memory_kind::managed;
  if (type != cudaMemAllocationTypePinned || where.type == cudaMemLocationTypeInvalid) return std::nullopt;
  return where.type == cudaMemLocationTypeDevice ? executor::memory_kind::device : executor::memory_kind::pinned;
}

}  // namespace

cudaMemPool_t default_pool(executor::memory_kind kind) {
  cudaMemPool_t& known = pools().defaults[kind];
  return known != nullptr ? known : known = pools().add({SIZE_MAX, kind});
}

cudaError_t get_default_pool(cudaMemPool_t* found, cudaMemAllocationType type, cudaMemLocation where) {
  const std::optional<executor::memory_kind> kind = kind_of(type, where);
  return kind ? give(found, default_pool(*kind)) : cudaErrorInvalidValue;
}

cudaError_t create_pool(cudaMemPool_t* made, const cudaMemPoolProps* properties) {
  if (made == nullptr || properties == nullptr) return cudaErrorInvalidValue;
  const std::optional<executor::memory_kind> kind = kind_of(properties->allocType, properties->location);
  if (!kind) return cudaErrorInvalidValue;
  return give(made, pools().add({properties->maxSize != 0 ? properties->maxSize : SIZE_MAX, *kind}));
}

cudaError_t destroy_pool(cudaMemPool_t handle) {
  return with_pool(handle, [&](const pool& found) {
    return handle != default_pool(found.kind) ? pools().remove(handle) : cudaErrorInvalidValue;
  });
}

cudaError_t trim_pool(cudaMemPool_t handle) {
  return with_pool(handle, [](const pool&) { return cudaSuccess; });
}

cudaError_t set_pool_attribute(cudaMemPool_t handle, cudaMemPoolAttr name, const void* value) {
  return with_pool(handle, [&](pool& found) {
    if (value == nullptr) return cudaErrorInvalidValue;
    if (is_peak(name)) return give(&found.most_bytes_in_use, found.bytes_in_use);
    std::memcpy(&found.attributes[name], value, size_of(name));
    return cudaSuccess;
  });
}

cudaError_t get_pool_attribute(cudaMemPool_t handle, cudaMemPoolAttr name, void* value) {
  return with_pool(handle, [&](const pool& found) {
    if (name > cudaMemPoolAttrReleaseThreshold && name <= cudaMemPoolAttrUsedMemHigh) {
      return give(static_cast<std::uint64_t*>(value), is_peak(name) ? found.most_bytes_in_use : found.bytes_in_use);
    }
    if (value == nullptr || !found.attributes.contains(name)) return cudaErrorInvalidValue;
    std::memcpy(value, &found.attributes.at(name), size_of(name));
    return cudaSuccess;
  });
}

// Under capture, the memory is made at once and stays, so that every launch of the graph finds it at one address.
cudaError_t allocate_in_stream(void** pointer, std::size_t size, cudaMemPool_t from, cudaStream_t in) {
  return with_pool(from, [&](pool& source) {
    return with_stream(in, [&](stream& target) {
      if (const cudaError_t status = check_takes_memory_work(target); status != cudaSuccess) return status;
      if (size > source.max_bytes - source.bytes_in_use) return cudaErrorMemoryAllocation;
      const cudaError_t status = allocate(pointer, size, source.kind);
      if (status != cudaSuccess || size == 0) return status;
      pools().allocations[*pointer] = {target.is_capturing() ? nullptr : from, size, source.kind};
      if (target.is_capturing()) return capture_work(target, {cudaGraphNodeTypeMemAlloc});
      source.bytes_in_use += size;
      source.most_bytes_in_use = std::max(source.most_bytes_in_use, source.bytes_in_use);
      if (hazards::checker* active = checks()) {
        enqueue(target, {[active, address = reinterpret_cast<std::uint64_t>(*pointer)] {
                  active->allocate_in_stream(address);
                }});
      }
      return cudaSuccess;
    });
  });
}

cudaError_t free_in_stream(void* pointer, cudaStream_t in) {
  if (pointer == nullptr) return cudaSuccess;
  return with_stream(in, [&](stream& target) {
    if (const cudaError_t status = check_takes_memory_work(target); status != cudaSuccess) return status;
    const auto kind = is_from_pool(pointer) ? pools().allocations[pointer].kind : executor::memory_kind::device;
    if (!is_freeable(pointer, kind)) {
      return is_freeable(pointer, executor::memory_kind::managed) ? cudaErrorNotSupported : cudaErrorInvalidValue;
    }
    if (!target.is_capturing()) {
      return_to_pool(pointer);
      enqueue(target, {[pointer, kind] {
                if (hazards::checker* active = checks())
                  active->free_in_stream(reinterpret_cast<std::uint64_t>(pointer), "cudaFreeAsync");
                release(pointer, kind);
              }});
      return cudaSuccess;
    }
    const auto found = pools().allocations.find(pointer);
    const bool belongs_to_graph = found != pools().allocations.end() && found->second.from == nullptr;
    return belongs_to_graph ? capture_work(target, {cudaGraphNodeTypeMemFree}) : cudaErrorInvalidValue;
  });
}

bool is_from_pool(const void* pointer) { return pools().allocations.contains(pointer); }

void return_to_pool(const void* pointer) {
  const auto entry = pools().allocations.extract(pointer);
  pool* owner = entry ? pools().find(entry.mapped().from) : nullptr;
  if (owner != nullptr) owner->bytes_in_use -= entry.mapped().size;
}

void empty_pools() {
  while (!pools().allocations.empty()) return_to_pool(pools().allocations.begin()->first);
}

}  // namespace warpmem::core
