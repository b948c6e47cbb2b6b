#include "core/contexts.hpp"

#include "core/handles.hpp"
#include "core/properties.hpp"

namespace warpmem::core {
namespace {

// Each context has whether it is active.
struct context_table : handle_table<CUcontext, bool> {
  CUcontext primary = add(false);
  unsigned primary_references = 0;
  bool is_initialised = false;
  bool has_runtime = false;  // which keeps a reference for good
};

context_table& contexts() { return global<context_table>(); }

// Not a vector, since programs call CUDA after a thread's objects have been destroyed.
thread_local std::array<CUcontext, 256> context_stack;
thread_local std::size_t context_depth = 0;

// The contexts share their memory, so it goes with the last of them.
cudaError_t reset_if_unused() {
  return contexts().objects.size() == 1 && !is_primary_context_active() ? reset_device() : cudaSuccess;
}

}  // namespace

cudaError_t initialise_driver(unsigned flags) {
  return flags == 0 ? give(&contexts().is_initialised, true) : cudaErrorInvalidValue;
}

cudaError_t check_initialised() { return contexts().is_initialised ? cudaSuccess : cudaErrorInitializationError; }

cudaError_t check_context(CUcontext context) {
  if (context == nullptr) return cudaErrorDeviceUninitialized;
  const bool* is_active = contexts().find(context);
  return is_active != nullptr && *is_active ? cudaSuccess : cudaErrorContextIsDestroyed;
}

CUcontext primary_context() { return contexts().primary; }

CUcontext current_context() { return context_depth != 0 ? context_stack[context_depth - 1] : nullptr; }

void bind_primary_context() {
  context_table& all = contexts();
  all.is_initialised = all.has_runtime = *all.find(all.primary) = true;
  if (context_depth == 0) push_context(all.primary);
}

cudaError_t retain_primary_context(CUcontext* context) {
  if (context == nullptr) return cudaErrorInvalidValue;
  ++contexts().primary_references;
  *contexts().find(primary_context()) = true;
  return give(context, primary_context());
}

cudaError_t release_primary_context() {
  context_table& all = contexts();
  if (all.primary_references == 0) return all.has_runtime ? cudaSuccess : cudaErrorDeviceUninitialized;
  return --all.primary_references == 0 && !all.has_runtime ? reset_primary_context() : cudaSuccess;
}

cudaError_t reset_primary_context() {
  *contexts().find(primary_context()) = false;
  return reset_if_unused();
}

bool is_primary_context_active() { return *contexts().find(primary_context()); }

cudaError_t create_context(CUcontext* made) {
  return made != nullptr ? push_context(*made = contexts().add(true)) : cudaErrorInvalidValue;
}

cudaError_t destroy_context(CUcontext context) {
  if (context == nullptr) return cudaErrorInvalidValue;
  if (context == primary_context() || contexts().remove(context) != cudaSuccess) return cudaErrorDeviceUninitialized;
  if (context == current_context()) --context_depth;
  return reset_if_unused();
}

cudaError_t push_context(CUcontext context) {
  if (context == nullptr) return cudaErrorInvalidValue;
  if (contexts().find(context) == nullptr) return cudaErrorDeviceUninitialized;
  if (context_depth == context_stack.size()) stop_unsupported_call("cuCtxPushCurrent on a stack of 256 contexts");
  return give(&context_stack[context_depth++], context);
}

cudaError_t pop_context(CUcontext* popped) {
  give(popped, current_context());
  if (context_depth == 0) return cudaErrorDeviceUninitialized;
  --context_depth;
  return cudaSuccess;
}

cudaError_t set_current_context(CUcontext context) {
  if (context != nullptr && contexts().find(context) == nullptr) return cudaErrorDeviceUninitialized;
  pop_context(nullptr);
  return context != nullptr ? push_context(context) : cudaSuccess;
}

}  // namespace warpmem::core
