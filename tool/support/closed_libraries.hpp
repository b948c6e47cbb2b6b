// What bypasses the stand-ins: NVIDIA's closed libraries, and a runtime that is linked statically.
#pragma once

#include <string>
#include <string_view>

namespace warpmem::support {

struct closed_library {
  std::string_view prefix;  // of its functions' names, and of its file's name after "lib"
  const char* name;
};

inline constexpr closed_library closed_libraries[] = {
    {"cublas", "cuBLAS"},     {"cufft", "cuFFT"},       {"curand", "cuRAND's host API"},
    {"cusolver", "cuSOLVER"}, {"cusparse", "cuSPARSE"}, {"cudnn", "cuDNN"},
    {"nccl", "NCCL"},         {"npp", "NPP"},           {"nvjpeg", "nvJPEG"},
    {"cutensor", "cuTENSOR"},
};

inline std::string static_runtime_message(const std::string& file) {
  const std::string cause = file + " has the CUDA runtime linked statically, so warpmem cannot stand in for it. ";
  const std::string lone = "give a kernel's source, in a .cu file, to `warpmem explain --kernel`";
  if (file.find(".cpython-") != std::string::npos || file.find(".abi3.") != std::string::npos) {
    return cause + "CuPy and cuda.bindings.runtime are built so. Rebuild the module with -cudart shared, or " + lone;
  }
  return cause +
         "Rebuild it:\n"
         "  nvcc:   add -cudart shared\n"
         "  Make:   NVCC_APPEND_FLAGS='-cudart shared -lineinfo' make -B\n"
         "  CMake:  cmake -B build -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared -DCMAKE_CUDA_FLAGS=-lineinfo\n"
         "Or " +
         lone;
}

}  // namespace warpmem::support
