warpmem_test(run_command_test SOURCES run_test.cpp NEEDS warpmem test_program_faults)
target_compile_definitions(run_command_test PRIVATE WARPMEM_NVCC="${CMAKE_CUDA_COMPILER}")
