#include "core/libraries.hpp"

#include <fmt/format.h>

#include <fstream>
#include <utility>

#include "core/command.hpp"
#include "core/handles.hpp"
#include "support/files.hpp"
#include "support/serial.hpp"

namespace warpmem::core {
namespace {

constexpr std::string_view private_magic = "warpmem linked code\n";

// What nvcc wraps around a fatbin in a program.
struct wrapped_fatbin {
  static constexpr std::string_view magic = "\xb1\x43\x62\x46";
  std::uint64_t magic_and_version;
  const void* fatbin;
};

struct library {
  module* code = nullptr;
  std::map<std::string, CUkernel> kernels{};
};

struct library_table : handle_table<CUlibrary, library> {
  // These outlive their handles, since a graph or a stream may still hold a launch.
  std::deque<module> modules;
  std::deque<core::kernel> kernels;
  std::map<const void*, core::kernel*> kernels_by_handle;
};

library_table& libraries() { return global<library_table>(); }

struct offered_source {
  std::string ptx, ptxas;
};
thread_local std::unique_ptr<offered_source> offered;

// The memory that can be read from an address on, which bounds what a damaged header can reach.
std::string_view readable_from(const void* start) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  std::uintptr_t end = address;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* rest = nullptr;
    const std::uintptr_t first = std::strtoull(line.c_str(), &rest, 16), last = std::strtoull(rest + 1, &rest, 16);
    if (first <= end && end < last && rest[1] == 'r') end = last;
  }
  return {static_cast<const char*>(start), end - address};
}

[[noreturn]] void refuse_image(cudaError_t status, const std::string& reason) {
  tell_command(support::warning{"device code could not be loaded: " + reason});
  throw call_error{status, reason};
}

[[noreturn]] void refuse_image(const sass::image_error& error) {
  using enum sass::image_error::cause;
  if (error.why == no_ptx) throw executor::unsupported(error.what());
  refuse_image(error.why == damaged       ? cudaErrorInvalidKernelImage
               : error.why == newer_cubin ? cudaErrorNoKernelImageForDevice
                                          : cudaErrorInvalidPtx,
               error.what());
}

cudaError_t add_library(CUlibrary* made, sass::device_code code) {
  library_table& all = libraries();
  library added{&all.modules.emplace_back(std::move(code))};
  for (const ptx::module& unit : added.code->load().units()) {
    for (const std::string& name : unit.kernel_names()) {
      core::kernel* each = &all.kernels.emplace_back(core::kernel{added.code, name, {}});
      all.kernels_by_handle[each] = each;
      added.kernels.emplace(name, reinterpret_cast<CUkernel>(each));
    }
  }
  return give(made, all.add(std::move(added)));
}

template <class Body>
cudaError_t with_library(CUlibrary handle, const Body& body) {
  library* found = libraries().find(handle);
  return found != nullptr ? body(*found) : cudaErrorInvalidResourceHandle;
}

}  // namespace

sass::device_code read_code(const void* image) {
  const std::string_view bytes = readable_from(image);
  if (!bytes.starts_with(wrapped_fatbin::magic) || bytes.size() < sizeof(wrapped_fatbin)) return read_code(bytes);
  return read_code(readable_from(static_cast<const wrapped_fatbin*>(image)->fatbin));
}

sass::device_code read_code(std::string_view image) {
  if (image.starts_with(private_magic)) {
    image.remove_prefix(private_magic.size());
    std::size_t size = 0;
    image.remove_prefix(image.copy(reinterpret_cast<char*>(&size), sizeof size));
    if (auto code = support::from_bytes<sass::device_code>(std::string(image.substr(0, size)))) return *code;
  }
  const offered_source source = offered != nullptr ? *std::exchange(offered, nullptr) : offered_source{};
  try {
    const unsigned device = state().gpu.architecture;
    sass::device_code code = sass::read_image(image, device, source.ptx);
    code.ptxas = source.ptxas;
    if (code.foreign_architecture == 0) return code;
    refuse_image(cudaErrorNoKernelImageForDevice,
                 fmt::format("its machine code is for sm_{0}, which sm_{1} cannot run. Use --arch sm_{0}",
                             code.foreign_architecture, device));
  } catch (const sass::image_error& error) {
    refuse_image(error);
  }
}

sass::device_code read_code_file(const char* path) {
  if (!std::ifstream(path)) throw call_error{cudaErrorFileNotFound, fmt::format("{} cannot be read", path)};
  return read_code(support::contents_of(path));
}

void offer_source(std::string ptx, std::string ptxas) {
  offered = ptx.empty() ? nullptr : std::make_unique<offered_source>(offered_source{std::move(ptx), std::move(ptxas)});
}

std::string private_image(const sass::device_code& code) {
  const std::string bytes = support::to_bytes(code);
  const std::size_t size = bytes.size();
  return std::string(private_magic).append(reinterpret_cast<const char*>(&size), sizeof size) + bytes;
}

cudaError_t load_library(CUlibrary* made, const void* image) {
  return made != nullptr && image != nullptr ? add_library(made, read_code(image)) : cudaErrorInvalidValue;
}

cudaError_t load_library_file(CUlibrary* made, const char* path) {
  return made != nullptr && path != nullptr ? add_library(made, read_code_file(path)) : cudaErrorInvalidValue;
}

cudaError_t unload_library(CUlibrary handle) {
  return with_library(handle, [&](const library& found) {
    for (const auto& [name, each] : found.kernels) libraries().kernels_by_handle.erase(each);
    return libraries().remove(handle);
  });
}

cudaError_t get_kernel(CUkernel* found, CUlibrary handle, const char* name) {
  if (name == nullptr) return cudaErrorInvalidValue;
  return with_library(handle, [&](const library& owner) {
    return owner.kernels.contains(name) ? give(found, owner.kernels.at(name)) : cudaErrorSymbolNotFound;
  });
}

cudaError_t get_kernel_count(unsigned* count, CUlibrary handle) {
  return with_library(handle, [&](const library& owner) { return give(count, owner.kernels.size()); });
}

cudaError_t list_kernels(CUkernel* kernels, unsigned capacity, CUlibrary handle) {
  if (kernels == nullptr) return cudaErrorInvalidValue;
  return with_library(handle, [&](const library& owner) {
    unsigned count = 0;
    for (const auto& [name, each] : owner.kernels) {
      if (count < capacity) kernels[count++] = each;
    }
    return cudaSuccess;
  });
}

cudaError_t get_library_of(CUlibrary* found, const void* kernel_handle) {
  const core::kernel* asked = find_kernel(kernel_handle);
  for (const auto& [handle, each] : libraries().objects) {
    if (asked != nullptr && asked->owner == each.code) return give(found, handle);
  }
  return cudaErrorInvalidResourceHandle;
}

cudaError_t get_variable(void** address, std::size_t* size, CUlibrary handle, const char* name) {
  if (name == nullptr || (address == nullptr && size == nullptr)) return cudaErrorInvalidValue;
  return with_library(handle, [&](const library& owner) {
    const executor::allocation* found = owner.code->load().variable(name);
    if (found == nullptr) return cudaErrorSymbolNotFound;
    give(address, reinterpret_cast<void*>(found->address));
    give(size, found->size);
    return cudaSuccess;
  });
}

void register_kernel(const void* handle, core::kernel made) {
  libraries().kernels_by_handle[handle] = &libraries().kernels.emplace_back(std::move(made));
}

core::kernel* find_kernel(const void* handle) {
  const auto found = libraries().kernels_by_handle.find(handle);
  return found != libraries().kernels_by_handle.end() ? found->second : nullptr;
}

}  // namespace warpmem::core
