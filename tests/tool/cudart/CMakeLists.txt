# recorded_program(NAME SOURCE [nvcc flags]): a program whose output on a GPU is in ../recorded/NAME.txt.
function(recorded_program name source)
  warpmem_test_program(${name} ../recorded/${source}.cu ${ARGN})
  set(programs ${programs} test_program_${name} PARENT_SCOPE)
endfunction()

# generated_program(NAME FIRST_SEED COUNT [nvcc flags]): the same for random kernels. The seeds are those of record.sh.
find_package(Python3 COMPONENTS Interpreter)
function(generated_program name first_seed count)
  set(recorded ${CMAKE_CURRENT_SOURCE_DIR}/../recorded)
  add_custom_command(OUTPUT ${name}.cu DEPENDS ${recorded}/generate_kernels.py
                     COMMAND Python3::Interpreter ${recorded}/generate_kernels.py ${first_seed} ${count} ${name}.cu)
  warpmem_test_program(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu -I${recorded} ${ARGN})
  set(programs ${programs} test_program_${name} PARENT_SCOPE)
endfunction()

foreach(name algorithms argument_checks capture_rules cooperation fusion graph_rules instructions language runtime_calls)
  recorded_program(${name} ${name})
endforeach()
recorded_program(cooperation_debug cooperation -G)
recorded_program(language_debug language -G)
recorded_program(fusion_off fusion -fmad=false)
recorded_program(graph_rules_per_thread graph_rules --default-stream=per-thread)
if(Python3_FOUND)
  generated_program(generated 0 60)
  generated_program(generated_unfused 3000 24 -fmad=false)
endif()
warpmem_test_program(faults faults.cu)
warpmem_test_program(lifetimes lifetimes.cu)

warpmem_test(runtime_test SOURCES lifetimes_test.cpp programs_test.cpp
             NEEDS warpmem ${programs} test_program_faults test_program_lifetimes)
target_compile_definitions(runtime_test PRIVATE WARPMEM_HAS_PYTHON=$<BOOL:${Python3_FOUND}>)
set_target_properties(runtime_test PROPERTIES UNITY_BUILD ON)
