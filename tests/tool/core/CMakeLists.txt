# With machine code to read, and with PTX that ptxas must compile for the device first.
warpmem_test_program(resources resources.cu)
set_target_properties(test_program_resources PROPERTIES CUDA_ARCHITECTURES 90)
warpmem_test_program(resources_ptx resources.cu)

warpmem_test(core_test SOURCES resources_test.cpp NEEDS warpmem test_program_resources test_program_resources_ptx)
