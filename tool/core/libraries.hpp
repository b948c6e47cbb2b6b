// Device code that a program loads while it runs. The driver's modules and libraries are both this.
#pragma once

#include <cuda.h>

#include "core/modules.hpp"

namespace warpmem::core {

// An image has no stated size. Throws call_error, whose reason the command has printed.
sass::device_code read_code(const void* image);
sass::device_code read_code(std::string_view image);
sass::device_code read_code_file(const char* path);
// Says what this thread's next cubin was made from. That PTX has the columns that the cubin's copy lacks.
void offer_source(std::string ptx, std::string ptxas);
// An image that read_code() takes, and nothing else can.
std::string private_image(const sass::device_code& code);

cudaError_t load_library(CUlibrary* made, const void* image);
cudaError_t load_library_file(CUlibrary* made, const char* path);
cudaError_t unload_library(CUlibrary handle);

// A kernel's handle serves as a CUkernel, a CUfunction and a cudaKernel_t.
cudaError_t get_kernel(CUkernel* found, CUlibrary handle, const char* name);
cudaError_t get_kernel_count(unsigned* count, CUlibrary handle);
cudaError_t list_kernels(CUkernel* kernels, unsigned capacity, CUlibrary handle);
cudaError_t get_library_of(CUlibrary* found, const void* kernel_handle);
// Either result may be null.
cudaError_t get_variable(void** address, std::size_t* size, CUlibrary handle, const char* name);

// For the runtime, whose handles are the addresses of the host's stubs.
void register_kernel(const void* handle, core::kernel made);
// Null if there is none.
core::kernel* find_kernel(const void* handle);

}  // namespace warpmem::core
