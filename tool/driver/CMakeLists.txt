set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
warpmem_list_errors(${generated}/result_names.inc cuda.h "CUDA_(SUCCESS|ERROR_[A-Z0-9_]+)")
warpmem_list_exports(${generated}/driver_names.inc WARPMEM_CALL ${CUDA_cuda_driver_LIBRARY} "cu[A-Z]")

add_library(warpmem_driver MODULE
  compilers.cpp contexts.cpp copies.cpp devices.cpp entry_points.cpp graphs.cpp kernels.cpp linking.cpp memory.cpp
  modules.cpp pointers.cpp python.cpp static_runtime.cpp streams.cpp unsupported_calls.cpp user_objects.cpp)
# It defines weakly what the other files define.
set_source_files_properties(unsupported_calls.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A cuBLAS handle can be stood in for only if each call that takes one is known, so the toolkit must have cuBLAS. Calls
# that take none are left to the real library.
if(CUDA_cublas_LIBRARY)
  target_sources(warpmem_driver PRIVATE cublas.cpp)
  warpmem_list_exports(${generated}/cublas_names.inc WARPMEM_CUBLAS_CALL ${CUDA_cublas_LIBRARY} cublas
    cublasLtMatmul cublasLtMatmulAlgoCheck cublasLtMatmulAlgoGetHeuristic cublasLtMatmulAlgoGetIds
    cublasLtMatmulAlgoInit cublasLtMatrixTransform
    EXCEPT "^cublas(Xt|Logger|[GS]etLogger|GetStatus|GetProperty|GetCudartVersion|Xerbla|[GS]etEnvironment)")
else()
  file(CONFIGURE OUTPUT ${generated}/cublas_names.inc CONTENT "")
endif()

target_include_directories(warpmem_driver SYSTEM PRIVATE ${generated})
target_link_libraries(warpmem_driver PRIVATE warpmem_core ${warpmem_fmt} ${CMAKE_DL_LIBS})
# As for the runtime, the file has a name of its own and the real driver's soname.
file(CONFIGURE OUTPUT ${generated}/exports.map
     CONTENT "{ global: cu*; nvrtc*; nvJitLink*; __nvJitLink*; warpmem_*; local: *; };\n")
target_link_options(warpmem_driver PRIVATE LINKER:-soname,libcuda.so.1 LINKER:--version-script=${generated}/exports.map
                    LINKER:-Bsymbolic LINKER:--no-undefined)
warpmem_install_private(warpmem_driver)
