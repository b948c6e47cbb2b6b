// Scopes for host calls that must leave the rest of the program as it was: its captures, its device and its last error.
#pragma once

#include <cuda_runtime.h>

#include <warpmem/version.cuh>

WARPMEM_NAMESPACE_BEGIN
namespace detail {

// While any stream is captured, allocating, waiting or setting a limit invalidates that capture, unless the calling
// thread is in the relaxed mode. cudaDeviceSynchronize invalidates it in any mode.
class relaxed_capture_scope {
 public:
  relaxed_capture_scope() { cudaThreadExchangeStreamCaptureMode(&other_mode_); }
  ~relaxed_capture_scope() { cudaThreadExchangeStreamCaptureMode(&other_mode_); }
  relaxed_capture_scope(const relaxed_capture_scope&) = delete;
  relaxed_capture_scope& operator=(const relaxed_capture_scope&) = delete;

 private:
  cudaStreamCaptureMode other_mode_ = cudaStreamCaptureModeRelaxed;
};

class device_scope {
 public:
  explicit device_scope(int device) {
    status_ = cudaGetDevice(&earlier_);
    if (status_ != cudaSuccess || earlier_ == device) return;
    status_ = cudaSetDevice(device);
    switched_ = status_ == cudaSuccess;
  }
  ~device_scope() {
    if (switched_) cudaSetDevice(earlier_);
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;

  cudaError_t status() const { return status_; }

 private:
  int earlier_ = 0;
  bool switched_ = false;
  cudaError_t status_;
};

// Keeps errors that are reported in another way from failing the caller's next cudaGetLastError. If that check was
// going to fail anyway, it still does.
class last_error_scope {
 public:
  last_error_scope() = default;
  ~last_error_scope() {
    if (was_clear_) cudaGetLastError();
  }
  last_error_scope(const last_error_scope&) = delete;
  last_error_scope& operator=(const last_error_scope&) = delete;

 private:
  bool was_clear_ = cudaPeekAtLastError() == cudaSuccess;
};

}  // namespace detail
WARPMEM_NAMESPACE_END
