# `cmake --build BUILD --target bench_run` measures the executor against its targets.
warpmem_test_program(run_speed run_speed.cu)
add_custom_target(bench_run
  COMMAND ${CMAKE_COMMAND} -E echo "One host thread:"
  COMMAND warpmem run --threads 1 $<TARGET_FILE:test_program_run_speed>
  COMMAND ${CMAKE_COMMAND} -E echo "All cores:"
  COMMAND warpmem run $<TARGET_FILE:test_program_run_speed>
  USES_TERMINAL VERBATIM)

# `bench_check` does the same for the checks.
find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
  warpmem_test_program(check_speed check_speed.cu)
  set_target_properties(test_program_check_speed PROPERTIES EXCLUDE_FROM_ALL ON)
  add_custom_target(bench_check
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_speed.py $<TARGET_FILE:warpmem>
            $<TARGET_FILE:test_program_check_speed>
    USES_TERMINAL VERBATIM)
endif()
