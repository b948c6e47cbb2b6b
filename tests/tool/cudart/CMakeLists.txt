foreach(name algorithms cooperation fusion instructions language runtime_calls)
  warpmem_test_program(${name} ../recorded/${name}.cu)
  list(APPEND programs test_program_${name})
endforeach()
foreach(name cooperation language)
  warpmem_test_program(${name}_debug ../recorded/${name}.cu -G)
  list(APPEND programs test_program_${name}_debug)
endforeach()
warpmem_test_program(runtime_calls_per_thread ../recorded/runtime_calls.cu --default-stream=per-thread)
warpmem_test_program(fusion_off ../recorded/fusion.cu -fmad=false)
warpmem_test_program(faults faults.cu)

warpmem_test(runtime_test SOURCES programs_test.cpp
             NEEDS warpmem ${programs} test_program_runtime_calls_per_thread test_program_fusion_off test_program_faults)
