# recorded_program(NAME SOURCE [nvcc flags]): a program whose output on a GPU is in ../recorded/NAME.txt.
function(recorded_program name source)
  warpmem_test_program(${name} ../recorded/${source}.cu ${ARGN})
  set(programs ${programs} test_program_${name} PARENT_SCOPE)
endfunction()

foreach(name algorithms argument_checks capture_rules cooperation fusion graph_rules instructions language runtime_calls)
  recorded_program(${name} ${name})
endforeach()
recorded_program(cooperation_debug cooperation -G)
recorded_program(language_debug language -G)
recorded_program(fusion_off fusion -fmad=false)
recorded_program(graph_rules_per_thread graph_rules --default-stream=per-thread)
warpmem_test_program(faults faults.cu)
warpmem_test_program(lifetimes lifetimes.cu)

warpmem_test(runtime_test SOURCES lifetimes_test.cpp programs_test.cpp
             NEEDS warpmem ${programs} test_program_faults test_program_lifetimes)
set_target_properties(runtime_test PROPERTIES UNITY_BUILD ON)
