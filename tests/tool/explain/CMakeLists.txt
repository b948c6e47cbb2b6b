find_package(nlohmann_json 3.9 REQUIRED)

set(hardware ${CMAKE_CURRENT_SOURCE_DIR}/../hardware/programs)
set(own assorted branching fragments irregular lanes matrices patterns reductions rewritten varied)
set(from_h200 banks bytes records residency tables)
list(TRANSFORM own REPLACE ".+" "programs/\\0.cu")
list(TRANSFORM from_h200 REPLACE ".+" "${hardware}/\\0.cu")
warpmem_test_program_group(explain SOURCES ${own} ${from_h200} FLAGS -I${hardware} -w)

warpmem_test_program(explain_fixes ${PROJECT_SOURCE_DIR}/benchmarks/explain/fixes.cu -I${PROJECT_SOURCE_DIR}/tool/rules/examples)
target_link_libraries(test_program_explain_fixes PRIVATE warpmem::warpmem)
warpmem_test_program(explain_library programs/library.cu -I${hardware})
set_target_properties(test_program_explain_library PROPERTIES CUDA_ARCHITECTURES "75-virtual;80-virtual;90-virtual")
target_link_libraries(test_program_explain_library PRIVATE warpmem::warpmem)

warpmem_test_program(explain_launches programs/launches.cu)
warpmem_test_program(explain_caches programs/caches.cu)
warpmem_test_program(explain_held_out ${PROJECT_SOURCE_DIR}/benchmarks/explain/accuracy/held_out.cu)

warpmem_test(explain_test
  SOURCES command_test.cpp compare_test.cpp library_test.cpp lone_kernel_test.cpp prediction_test.cpp programs_test.cpp
          report_file_test.cpp supervision_test.cpp
  LINK nlohmann_json::nlohmann_json
  NEEDS warpmem test_program_explain_fixes test_program_explain_launches test_program_explain_library test_program_explain
        test_program_explain_caches test_program_explain_held_out)
# Most of each file's time would go to nlohmann-json.
set_target_properties(explain_test PROPERTIES UNITY_BUILD ON)
