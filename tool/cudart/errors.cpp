#include <utility>

#include "core/error_texts.hpp"
#include "cudart/api.hpp"

using namespace warpmem::cudart;

namespace {

constexpr std::pair<cudaError_t, const char*> names[] = {
#include "error_names.inc"
};

}  // namespace

cudaError_t& warpmem::cudart::last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error(); }

const char* cudaGetErrorName(cudaError_t error) {
  for (const auto& [code, name] : names) {
    if (code == error) return name;
  }
  return "unrecognized error code";
}

const char* cudaGetErrorString(cudaError_t error) {
  const char* text = warpmem::core::error_text(error);
  return text != nullptr ? text : cudaGetErrorName(error);
}
