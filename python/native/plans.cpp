// The functions that the package calls to load and run plans, whose requests go to the driver.
#include <cuda.h>

#include <memory>

#include "native/scalar_code.hpp"
#include "warpmem/cuda/requests.h"

using namespace warpmem::python;

namespace {

// Any other negative result of warpmem_run_plan is a CUresult.
constexpr std::int64_t internal_error = INT32_MIN;

thread_local std::string last_error;

// Lets a message's word pass as whatever the driver's function takes.
struct argument {
  std::uint64_t word;

  template <class T>
  operator T() const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(word);
    } else {
      return static_cast<T>(word);
    }
  }
};

CUresult answer(const std::uint64_t* message) {
  const auto at = [&](int index) { return argument{message[1 + index]}; };
  switch (static_cast<request>(message[0])) {
    case request::device_attribute: {
      CUdevice device = 0;
      const CUresult status = cuCtxGetDevice(&device);
      return status != CUDA_SUCCESS ? status : cuDeviceGetAttribute(at(0), at(1), device);
    }
    case request::kernel_attribute:
      return cuFuncGetAttribute(at(0), at(1), at(2));
    case request::set_kernel_attribute:
      return cuFuncSetAttribute(at(0), at(1), at(2));
    case request::stream_attribute:
      return cuStreamGetAttribute(at(0), at(1), at(2));
    case request::fill:
      return cuMemsetD8Async(at(0), at(1), at(2), at(3));
    case request::launch:
      return cuLaunchKernel(at(0), at(1), 1, 1, at(2), 1, 1, at(3), at(4), at(5), nullptr);
    default:
      return CUDA_ERROR_NOT_SUPPORTED;
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* warpmem_last_error() { return last_error.c_str(); }

// Null after an error. A plan is never freed, and neither is its module.
const scalar_code* warpmem_load_plan(const char* ptx, const char* entry, CUmodule module) {
  const auto find_kernel = [&](const std::string& name) {
    CUfunction kernel = nullptr;
    const CUresult status = cuModuleGetFunction(&kernel, module, name.c_str());
    if (status != CUDA_SUCCESS) throw std::runtime_error("CUDA error " + std::to_string(status) + " loading " + name);
    return reinterpret_cast<std::uint64_t>(kernel);
  };
  try {
    return new scalar_code(decode(warpmem::ptx::module(ptx), entry, find_kernel));
  } catch (const std::exception& error) {
    last_error = error.what();
    return nullptr;
  }
}

// 0 once the work is issued. A positive result is the scratch memory to give it, and a negative one an error.
std::int64_t warpmem_run_plan(const scalar_code* plan, const std::byte* arguments, std::size_t size) {
  std::int64_t result = -CUDA_ERROR_UNKNOWN;
  try {
    run(*plan, {arguments, size}, [&](std::uint64_t* message) {
      if (static_cast<request>(message[0]) == request::report) {
        result = static_cast<std::int64_t>(message[1] != 0 ? 0 - message[1] : message[2]);
      } else {
        message[0] = answer(message);
      }
    });
  } catch (const std::exception& error) {
    last_error = error.what();
    return internal_error;
  }
  return result;
}
}
#pragma GCC visibility pop
