# `cmake --build BUILD --target bench_run` measures the executor against its targets.
warpmem_test_program(run_speed run_speed.cu)
add_custom_target(bench_run
  COMMAND ${CMAKE_COMMAND} -E echo "One host thread:"
  COMMAND warpmem run --threads 1 $<TARGET_FILE:test_program_run_speed>
  COMMAND ${CMAKE_COMMAND} -E echo "All cores:"
  COMMAND warpmem run $<TARGET_FILE:test_program_run_speed>
  USES_TERMINAL VERBATIM)
