# Generates, from the toolkit, the parts of the runtime that are lists of names.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

warpmem_list_errors(${generated}/error_names.inc driver_types.h "cuda(Success|Error[A-Za-z0-9]+)")

# The names here are those that only one of CUDA 12 and 13 has.
warpmem_list_exports(${generated}/call_names.inc WARPMEM_CALL ${CUDA_cudart_LIBRARY} "_*cuda"
  __cudaGetProcAddress __cudaLaunchKernel_ptsz cudaDeviceGetHostAtomicCapabilities cudaDeviceGetP2PAtomicCapabilities
  cudaGraphAddDependencies_v2 cudaGraphAddNode_v2 cudaGraphGetEdges_v2 cudaGraphNodeGetDependencies_v2
  cudaGraphNodeGetDependentNodes_v2 cudaGraphRemoveDependencies_v2 cudaLaunchCooperativeKernelMultiDevice
  cudaMemDiscardAndPrefetchBatchAsync_ptsz cudaMemDiscardBatchAsync_ptsz cudaMemGetDefaultMemPool cudaMemGetMemPool
  cudaMemPrefetchAsync_v2_ptsz cudaMemPrefetchBatchAsync_ptsz cudaMemSetMemPool cudaSignalExternalSemaphoresAsync_v2_ptsz
  cudaStreamGetCaptureInfo_v2_ptsz cudaStreamGetCaptureInfo_v3_ptsz cudaStreamUpdateCaptureDependencies_v2_ptsz
  cudaThreadExit cudaThreadGetCacheConfig cudaThreadGetLimit cudaThreadSetCacheConfig cudaThreadSetLimit
  cudaWaitExternalSemaphoresAsync_v2_ptsz)
