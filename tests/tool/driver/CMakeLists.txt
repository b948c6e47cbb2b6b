find_package(Threads REQUIRED)

# driver_program(NAME LIBRARIES...): a program with no device code of its own, from NAME.cpp.
function(driver_program name)
  add_executable(test_program_driver_${name} ${name}.cpp)
  # The toolkit's stub of the driver is only for linking, and must not be in the program's search path.
  cmake_path(GET CUDA_cudart_LIBRARY PARENT_PATH libraries)
  set_target_properties(test_program_driver_${name} PROPERTIES OUTPUT_NAME driver_${name} BUILD_WITH_INSTALL_RPATH ON
                        INSTALL_RPATH ${libraries} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  target_compile_options(test_program_driver_${name} PRIVATE -O0)
  target_link_libraries(test_program_driver_${name} PRIVATE CUDA::cuda_driver ${ARGN})
endfunction()

driver_program(calls Threads::Threads ${CMAKE_DL_LIBS})
driver_program(uses CUDA::cudart CUDA::nvrtc)
# For a toolkit that lacks these libraries, CMake may find those of another. Only its own headers tell.
find_file(cublas_header cublas_v2.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
find_file(curand_header curand.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
if(cublas_header AND curand_header)
  target_link_libraries(test_program_driver_uses PRIVATE CUDA::cublas CUDA::curand)
  target_compile_definitions(test_program_driver_uses PRIVATE WARPMEM_HAS_CLOSED_LIBRARIES)
endif()

warpmem_test(driver_test SOURCES driver_test.cpp NEEDS warpmem test_program_driver_calls test_program_driver_uses)
