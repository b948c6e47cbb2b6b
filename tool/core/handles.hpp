#pragma once

#include <cstdint>
#include <map>

#include "core/device.hpp"

namespace warpmem::core {

// Objects that the program holds by an opaque pointer. Numbers are not reused, so a stale handle is found out.
template <class Handle, class Object>
class handle_table {
 public:
  Handle add(Object made) {
    const auto handle = reinterpret_cast<Handle>(next_ += 16);
    objects.emplace(handle, std::move(made));
    return handle;
  }
  Object* find(Handle handle) {
    const auto found = objects.find(handle);
    return found != objects.end() ? &found->second : nullptr;
  }
  cudaError_t remove(Handle handle) {
    return objects.erase(handle) != 0 ? cudaSuccess : cudaErrorInvalidResourceHandle;
  }

  std::map<Handle, Object> objects;

 private:
  std::uintptr_t next_ = 0x1000;
};

}  // namespace warpmem::core
