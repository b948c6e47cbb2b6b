#include "cudart/registry.hpp"

#include <link.h>

#include "cudart/call.hpp"

namespace warpmem::cudart {
namespace {

using core::global;

// What nvcc passes to __cudaRegisterFatBinary.
struct fatbin_wrapper {
  int magic;
  int version;  // 2 for the result of linking relocatable device code
  const std::byte* fatbin;
  const std::byte* const* linked_from;  // ends in null
};

struct binary {
  core::module code;
  std::vector<std::pair<void**, std::string>> managed_variables;
};

struct registry {
  std::deque<binary> binaries;
  std::map<const void*, std::pair<binary*, std::string>> variables;
};

// From an address to the end of the loaded segment that holds it, which bounds what a damaged header can reach.
std::span<const std::byte> rest_of_segment(const std::byte* start) {
  std::span<const std::byte> result(start, 0);
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* data) {
        auto& found = *static_cast<std::span<const std::byte>*>(data);
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          const std::uintptr_t offset =
              reinterpret_cast<std::uintptr_t>(found.data()) - object->dlpi_addr - segment.p_vaddr;
          if (segment.p_type == PT_LOAD && offset < segment.p_memsz) found = {found.data(), segment.p_memsz - offset};
        }
        return found.empty() ? 0 : 1;
      },
      &result);
  return result;
}

std::vector<std::span<const std::byte>> fatbins_of(const fatbin_wrapper& wrapper) {
  std::vector fatbins{rest_of_segment(wrapper.fatbin)};
  if (wrapper.version != 2) return fatbins;
  for (const auto* each = wrapper.linked_from; *each != nullptr; ++each) fatbins.push_back(rest_of_segment(*each));
  return fatbins;
}

binary& binary_of(void** handle) { return *reinterpret_cast<binary*>(handle); }

}  // namespace

const executor::allocation* find_variable(const void* symbol) {
  const auto& variables = global<registry>().variables;
  if (const auto found = variables.find(symbol); found != variables.end()) {
    return found->second.first->code.load().variable(found->second.second);
  }
  // The host's name for a managed variable is the variable itself.
  const executor::allocation* managed = core::state().device.memory().find(reinterpret_cast<std::uint64_t>(symbol));
  return managed != nullptr && managed->host == symbol && !managed->name.empty() ? managed : nullptr;
}

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's generated code calls these names

WARPMEM_EXPORT void** __cudaRegisterFatBinary(void* wrapper) {
  binary* made = nullptr;
  core::enter([&] {
    made = &global<registry>().binaries.emplace_back(
        binary{core::module(fatbins_of(*static_cast<const fatbin_wrapper*>(wrapper))), {}});
    return cudaSuccess;
  });
  return reinterpret_cast<void**>(made);
}

WARPMEM_EXPORT void __cudaRegisterFatBinaryEnd(void**) {}
WARPMEM_EXPORT void __cudaUnregisterFatBinary(void**) {}
WARPMEM_EXPORT void __cudaRegisterHostVar(void**, const char*, char*, std::size_t) {}
WARPMEM_EXPORT void __cudaRegisterUnifiedTable(void**, void*, void*, void*, void*) {}

WARPMEM_EXPORT void __cudaRegisterFunction(void** handle, const char* stub, char*, const char* name, int, void*, void*,
                                           void*, void*, int*) {
  core::enter([&] {
    core::register_kernel(stub, {&binary_of(handle).code, name, {}, -1});
    return cudaSuccess;
  });
}

WARPMEM_EXPORT void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, std::size_t, int,
                                      int) {
  core::enter([&] {
    global<registry>().variables[shadow] = {&binary_of(handle), name};
    return cudaSuccess;
  });
}

WARPMEM_EXPORT void __cudaRegisterManagedVar(void** handle, void** pointer, char*, const char* name, int, std::size_t,
                                             int, int) {
  binary_of(handle).managed_variables.emplace_back(pointer, name);
}

// Called before the host first touches a managed variable.
WARPMEM_EXPORT char __cudaInitModule(void** handle) {
  api([&] {
    binary& owner = binary_of(handle);
    for (const auto& [pointer, name] : owner.managed_variables) {
      if (const executor::allocation* variable = owner.code.load().variable(name)) *pointer = variable->host;
    }
    return cudaSuccess;
  });
  return 1;
}

WARPMEM_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return give(kernel, static_cast<cudaKernel_t>(const_cast<void*>(stub)));
}

// NOLINTEND(bugprone-reserved-identifier)

}  // namespace warpmem::cudart
