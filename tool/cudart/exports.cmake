# Generates, from the toolkit, the parts of the runtime that are lists of names.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)

find_file(WARPMEM_DRIVER_TYPES driver_types.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED NO_CACHE)
file(READ ${WARPMEM_DRIVER_TYPES} header)
string(REGEX MATCHALL "\n +cuda(Success|Error[A-Za-z0-9]+) *=" errors "${header}")
list(TRANSFORM errors REPLACE "\n +([A-Za-z0-9]+) *=" "{\\1, \"\\1\"},\n")
list(JOIN errors "" errors)
file(CONFIGURE OUTPUT ${generated}/error_names.inc CONTENT "${errors}")

# Every call of the real runtime must exist, or a program that only mentions it would not start.
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${CUDA_cudart_LIBRARY} OUTPUT_VARIABLE symbols
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL " _*cuda[A-Za-z0-9_]+" names "${symbols}")
list(TRANSFORM names STRIP)
# Those that only one of CUDA 12 and 13 has.
list(APPEND names
  __cudaGetProcAddress __cudaLaunchKernel_ptsz cudaDeviceGetHostAtomicCapabilities cudaDeviceGetP2PAtomicCapabilities
  cudaGraphAddDependencies_v2 cudaGraphAddNode_v2 cudaGraphGetEdges_v2 cudaGraphNodeGetDependencies_v2
  cudaGraphNodeGetDependentNodes_v2 cudaGraphRemoveDependencies_v2 cudaLaunchCooperativeKernelMultiDevice
  cudaMemDiscardAndPrefetchBatchAsync_ptsz cudaMemDiscardBatchAsync_ptsz cudaMemGetDefaultMemPool cudaMemGetMemPool
  cudaMemPrefetchAsync_v2_ptsz cudaMemPrefetchBatchAsync_ptsz cudaMemSetMemPool cudaSignalExternalSemaphoresAsync_v2_ptsz
  cudaStreamGetCaptureInfo_v2_ptsz cudaStreamGetCaptureInfo_v3_ptsz cudaStreamUpdateCaptureDependencies_v2_ptsz
  cudaThreadExit cudaThreadGetCacheConfig cudaThreadGetLimit cudaThreadSetCacheConfig cudaThreadSetLimit
  cudaWaitExternalSemaphoresAsync_v2_ptsz)
list(REMOVE_DUPLICATES names)

list(TRANSFORM names REPLACE ".+" "WARPMEM_CALL(\\0)\n")
list(JOIN names "" names)
file(CONFIGURE OUTPUT ${generated}/call_names.inc CONTENT "${names}")
