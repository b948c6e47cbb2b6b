find_package(Threads REQUIRED)
add_executable(test_program_driver_calls calls.cpp)
foreach(name driver_calls)
  set_target_properties(test_program_${name} PROPERTIES OUTPUT_NAME ${name} SKIP_BUILD_RPATH ON
                                                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  target_compile_options(test_program_${name} PRIVATE -O0)
  target_link_libraries(test_program_${name} PRIVATE CUDA::cuda_driver Threads::Threads ${CMAKE_DL_LIBS})
endforeach()
