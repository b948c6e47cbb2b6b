// Modules and libraries, which are one thing here. Their options only affect speed, apart from the log.
#include "core/libraries.hpp"
#include "driver/jit_log.hpp"

using namespace warpmem;
using namespace warpmem::driver;

namespace {

CUlibrary library_of(CUmodule module) { return reinterpret_cast<CUlibrary>(module); }
CUlibrary* library_of(CUmodule* module) { return reinterpret_cast<CUlibrary*>(module); }

}  // namespace

CUresult cuLibraryLoadData(CUlibrary* made, const void* image, CUjit_option* options, void** values, unsigned count,
                           CUlibraryOption*, void**, unsigned) {
  return without_context(
      [&] { return jit_log(count, options, values).record([&] { return core::load_library(made, image); }); });
}

CUresult cuLibraryLoadFromFile(CUlibrary* made, const char* path, CUjit_option* options, void** values, unsigned count,
                               CUlibraryOption*, void**, unsigned) {
  return without_context(
      [&] { return jit_log(count, options, values).record([&] { return core::load_library_file(made, path); }); });
}

CUresult cuLibraryUnload(CUlibrary library) { return without_context(core::unload_library, library); }

CUresult cuLibraryGetKernel(CUkernel* found, CUlibrary library, const char* name) {
  return without_context(core::get_kernel, found, library, name);
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return without_context(core::get_kernel_count, count, library);
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned capacity, CUlibrary library) {
  return without_context(core::list_kernels, kernels, capacity, library);
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, std::size_t* size, CUlibrary library, const char* name) {
  return in_context(core::get_variable, as_pointer(address), size, library, name);
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, std::size_t* size, CUlibrary library, const char* name) {
  return without_context(core::get_variable, as_pointer(address), size, library, name);
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return in_context([&] {
    unsigned count = 0;
    const cudaError_t status = core::get_kernel_count(&count, library);
    return status != cudaSuccess ? status : give(library_of(module), library);
  });
}

WARPMEM_EXPORT CUresult cuKernelGetLibrary(CUlibrary* library, CUkernel kernel) {
  return without_context(core::get_library_of, library, kernel);
}

CUresult cuModuleLoadDataEx(CUmodule* made, const void* image, unsigned count, CUjit_option* options, void** values) {
  return in_context([&] {
    return jit_log(count, options, values).record([&] { return core::load_library(library_of(made), image); });
  });
}

CUresult cuModuleLoadData(CUmodule* made, const void* image) {
  return cuModuleLoadDataEx(made, image, 0, nullptr, nullptr);
}

CUresult cuModuleLoadFatBinary(CUmodule* made, const void* image) { return cuModuleLoadData(made, image); }

CUresult cuModuleLoad(CUmodule* made, const char* path) {
  return in_context(core::load_library_file, library_of(made), path);
}

CUresult cuModuleUnload(CUmodule module) { return cuLibraryUnload(library_of(module)); }

CUresult cuModuleGetFunction(CUfunction* found, CUmodule module, const char* name) {
  return cuLibraryGetKernel(reinterpret_cast<CUkernel*>(found), library_of(module), name);
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return cuLibraryGetKernelCount(count, library_of(module));
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned capacity, CUmodule module) {
  return cuLibraryEnumerateKernels(reinterpret_cast<CUkernel*>(functions), capacity, library_of(module));
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, std::size_t* size, CUmodule module, const char* name) {
  return cuLibraryGetManaged(address, size, library_of(module), name);
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return without_context([&] { return give(mode, CU_MODULE_LAZY_LOADING); });
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) {
  return without_context(core::get_library_of, library_of(module), function);
}
