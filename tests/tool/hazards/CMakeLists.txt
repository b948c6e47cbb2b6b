find_package(nlohmann_json 3.9 REQUIRED)

set(flags -Xcompiler=-g1)
warpmem_test_program(hazard_cases cases.cu ${flags})
warpmem_test(hazards_test SOURCES hazards_test.cpp LINK nlohmann_json::nlohmann_json
             NEEDS warpmem test_program_hazard_cases test_program_algorithms test_program_cooperation
                   test_program_cooperation_debug test_program_language test_program_language_debug)

# The option of warpmem_add_test, and the variable that CI sets.
warpmem_add_test(NAME add_test_checks TARGET test_program_hazard_cases CHECK CHECK_FLAGS --strict ARGS same_value 0)
warpmem_add_test(NAME add_test_checks_on_request TARGET test_program_hazard_cases ARGS tile_loop 1)
set_tests_properties(add_test_checks add_test_checks_on_request PROPERTIES PASS_REGULAR_EXPRESSION "data race"
                     ENVIRONMENT "WARPMEM_EMULATE=1;WARPMEM_CHECK=1")

# `cmake --build BUILD --target check_debug_cases` runs the same mutants built with -G.
warpmem_test_program(hazard_cases_debug cases.cu -G ${flags})
set_target_properties(test_program_hazard_cases_debug PROPERTIES EXCLUDE_FROM_ALL ON)
add_custom_target(check_debug_cases
  COMMAND ${CMAKE_COMMAND} -E env WARPMEM_HAZARD_CASES=hazard_cases_debug $<TARGET_FILE:hazards_test> --gtest_filter=*mutants*
  DEPENDS hazards_test test_program_hazard_cases_debug USES_TERMINAL VERBATIM)
