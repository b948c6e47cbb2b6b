// NVIDIA's libraries that bypass the runtime, by the start of their file's name and of their functions' names.
#pragma once

#include "support/failure.hpp"

namespace warpmem::cli {

struct closed_library {
  std::string_view file_prefix, symbol_prefix, name;

  [[noreturn]] void refuse() const {
    throw support::failure("the program uses " + std::string(name) +
                               ", which is closed and talks to the GPU's driver directly, so it cannot be emulated",
                           support::exit_status::unsupported);
  }
};

inline constexpr closed_library closed_libraries[] = {
    {"libcublas", "cublas", "cuBLAS"},
    {"libcufft", "cufft", "cuFFT"},
    {"libcurand", "curand", "cuRAND's host API"},
    {"libcusolver", "cusolver", "cuSOLVER"},
    {"libcusparse", "cusparse", "cuSPARSE"},
    {"libcudnn", "cudnn", "cuDNN"},
    {"libnccl", "nccl", "NCCL"},
    {"libnpp", "npp", "NPP"},
    {"libnvjpeg", "nvjpeg", "nvJPEG"},
    {"libcutensor", "cutensor", "cuTENSOR"},
    {"libcuda.so", "cuInit", "the CUDA driver API"},
};

}  // namespace warpmem::cli
