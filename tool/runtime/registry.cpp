#include "runtime/registry.hpp"

#include <link.h>

#include "runtime/fatbin.hpp"

namespace warpmem::runtime {

// What nvcc passes to __cudaRegisterFatBinary.
struct fatbin_wrapper {
  int magic;
  int version;  // 2 for the result of linking relocatable device code
  const std::byte* fatbin;
  const std::byte* const* linked_from;  // ends in null
};

struct binary {
  const fatbin_wrapper* wrapper = nullptr;
  executor::loaded_module* module = nullptr;
  std::vector<std::pair<void**, std::string>> managed_variables;

  executor::loaded_module& load();
};

namespace {

struct registry {
  std::deque<binary> binaries;
  std::map<const void*, registered_kernel> kernels;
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

binary& binary_of(void** handle) { return *reinterpret_cast<binary*>(handle); }

}  // namespace

executor::loaded_module& binary::load() {
  if (module != nullptr) return *module;
  std::vector<const std::byte*> fatbins{wrapper->fatbin};
  for (const auto* each = wrapper->linked_from; wrapper->version == 2 && *each != nullptr; ++each)
    fatbins.push_back(*each);

  std::vector<std::string> texts;
  unsigned built_for = 90;
  bool allows_fusion = true;
  for (const std::byte* each : fatbins) {
    const std::vector<fatbin_entry> entries = read_fatbin(rest_of_segment(each));
    if (const fatbin_entry* chosen = choose_ptx(entries, state().architecture)) {
      texts.push_back(extract_text(*chosen));
      allows_fusion &= chosen->allows_fusion;
    }
    if (!entries.empty()) built_for = entries.back().architecture;
  }
  if (texts.empty()) {
    const std::string number = std::to_string(built_for);
    throw executor::unsupported("the program has machine code but no PTX. Rebuild it with -arch=sm_" + number +
                                ", or add -gencode arch=compute_" + number + ",code=compute_" + number +
                                " (with CMake: CMAKE_CUDA_ARCHITECTURES=" + number + ", with no -real)");
  }
  module = &state().device.load(std::move(texts));
  module->allows_fusion = allows_fusion;
  for (const auto& [pointer, name] : managed_variables) {
    if (const executor::allocation* variable = module->variable(name)) *pointer = variable->host;
  }
  return *module;
}

const executor::kernel& registered_kernel::code() const { return owner->load().kernel(name); }

registered_kernel* find_kernel(const void* function) {
  auto& kernels = global<registry>().kernels;
  const auto found = kernels.find(function);
  return found != kernels.end() ? &found->second : nullptr;
}

const executor::allocation* find_variable(const void* symbol) {
  const auto& variables = global<registry>().variables;
  if (const auto found = variables.find(symbol); found != variables.end()) {
    return found->second.first->load().variable(found->second.second);
  }
  // The host's name for a managed variable is the variable itself.
  const executor::allocation* managed = state().device.memory().find(reinterpret_cast<std::uint64_t>(symbol));
  return managed != nullptr && managed->host == symbol && !managed->name.empty() ? managed : nullptr;
}

// NOLINTBEGIN(bugprone-reserved-identifier): nvcc's generated code calls these names

WARPMEM_EXPORT void** __cudaRegisterFatBinary(void* wrapper) {
  binary* made = nullptr;
  api([&] {
    made = &global<registry>().binaries.emplace_back();
    made->wrapper = static_cast<const fatbin_wrapper*>(wrapper);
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
  api([&] {
    global<registry>().kernels[stub] = {&binary_of(handle), name, {}, -1};
    return cudaSuccess;
  });
}

WARPMEM_EXPORT void __cudaRegisterVar(void** handle, char* shadow, char*, const char* name, int, std::size_t, int,
                                      int) {
  api([&] {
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
    binary_of(handle).load();
    return cudaSuccess;
  });
  return 1;
}

WARPMEM_EXPORT cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  return give(kernel, static_cast<cudaKernel_t>(const_cast<void*>(stub)));
}

// NOLINTEND(bugprone-reserved-identifier)

}  // namespace warpmem::runtime
