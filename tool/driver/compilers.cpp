// NVRTC and nvJitLink keep the PTX in their cubins only with -lineinfo, so these stand in front of them and add it.
#include <dlfcn.h>

#include <algorithm>

#include "driver/api.hpp"
#include "support/failure.hpp"

namespace {

// The real library may have been opened privately, where RTLD_NEXT does not reach.
template <class Function>
Function* real_function(const char* name, const std::string& library) {
  void* found = dlsym(RTLD_NEXT, name);
  for (const char* major : {".so.13", ".so.12"}) {
    void* opened = found == nullptr ? dlopen((library + major).c_str(), RTLD_LAZY | RTLD_NOLOAD) : nullptr;
    if (opened != nullptr) found = dlsym(opened, name);
  }
  if (found == nullptr) warpmem::core::stop_process(warpmem::support::exit_status::error, library + " is not loaded");
  return reinterpret_cast<Function*>(found);
}

std::vector<const char*> with_line_info(const char* const* options, std::size_t count) {
  std::vector<const char*> all(options, options + count);
  const auto keeps_ptx = [](const char* option) {
    constexpr std::string_view flags[] = {"-lineinfo", "--generate-line-info", "-G", "--device-debug", "-g"};
    return option != nullptr && std::ranges::count(flags, option) != 0;
  };
  if (std::ranges::none_of(all, keeps_ptx)) all.push_back("-lineinfo");
  return all;
}

int create_link(const char* name, void* made, std::uint32_t count, const char** options) {
  auto* real = real_function<int(void*, std::uint32_t, const char**)>(name, "libnvJitLink");
  if (options == nullptr) return real(made, count, options);
  std::vector<const char*> all = with_line_info(options, count);
  return real(made, static_cast<std::uint32_t>(all.size()), all.data());
}

}  // namespace

WARPMEM_EXPORT int nvrtcCompileProgram(void* program, int count, const char* const* options) {
  auto* real = real_function<int(void*, int, const char* const*)>("nvrtcCompileProgram", "libnvrtc");
  if (count < 0 || (count > 0 && options == nullptr)) return real(program, count, options);
  const std::vector<const char*> all = with_line_info(options, count);
  return real(program, static_cast<int>(all.size()), all.data());
}

#define WARPMEM_CREATE_LINK(name)                                                  \
  WARPMEM_EXPORT int name(void* made, std::uint32_t count, const char** options) { \
    return create_link(#name, made, count, options);                               \
  }
// Its header calls a name that has the toolkit's version in it.
#define WARPMEM_CREATE_LINKS(minor)                 \
  WARPMEM_CREATE_LINK(__nvJitLinkCreate_12_##minor) \
  WARPMEM_CREATE_LINK(__nvJitLinkCreate_13_##minor)

// NOLINTBEGIN(bugprone-reserved-identifier)
WARPMEM_CREATE_LINK(nvJitLinkCreate)
WARPMEM_CREATE_LINKS(0)
WARPMEM_CREATE_LINKS(1)
WARPMEM_CREATE_LINKS(2)
WARPMEM_CREATE_LINKS(3)
WARPMEM_CREATE_LINKS(4)
WARPMEM_CREATE_LINKS(5)
WARPMEM_CREATE_LINKS(6)
WARPMEM_CREATE_LINKS(7)
WARPMEM_CREATE_LINKS(8)
WARPMEM_CREATE_LINKS(9)
// NOLINTEND(bugprone-reserved-identifier)
