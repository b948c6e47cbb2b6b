# Tensor cores and tensor copies, against what an H100 printed.
foreach(name fragments pipelines products tensor_copies tensor_maps warpgroups)
  warpmem_test_program(${name} programs/${name}.cu)
  set_target_properties(test_program_${name} PROPERTIES CUDA_ARCHITECTURES 90a-virtual)
  list(APPEND matrix_programs test_program_${name})
endforeach()
foreach(name pipelines tensor_copies tensor_maps)
  target_link_libraries(test_program_${name} PRIVATE CUDA::cuda_driver)
  # The toolkit's stub is only for linking.
  set_target_properties(test_program_${name} PROPERTIES SKIP_BUILD_RPATH ON)
endforeach()

warpmem_test(matrix_test SOURCES events_test.cpp faults_test.cpp programs_test.cpp LINK warpmem_executor
             NEEDS warpmem_tool ${matrix_programs})
set_target_properties(matrix_test PROPERTIES UNITY_BUILD ON)
