find_package(nlohmann_json 3.9 REQUIRED)

set(hardware ${CMAKE_CURRENT_SOURCE_DIR}/../hardware/programs)
foreach(name assorted branching irregular lanes matrices patterns reductions rewritten varied)
  warpmem_test_program(explain_${name} programs/${name}.cu -I${hardware} -w)
  list(APPEND programs test_program_explain_${name})
endforeach()
foreach(name banks bytes records residency tables)
  warpmem_test_program(explain_${name} ${hardware}/${name}.cu -w)
  list(APPEND programs test_program_explain_${name})
endforeach()
warpmem_test_program(explain_fixes ${PROJECT_SOURCE_DIR}/benchmarks/explain/fixes.cu -I${PROJECT_SOURCE_DIR}/tool/rules/examples)
target_link_libraries(test_program_explain_fixes PRIVATE warpmem::warpmem)
warpmem_test_program(explain_library programs/library.cu -I${hardware})
set_target_properties(test_program_explain_library PROPERTIES CUDA_ARCHITECTURES "75-virtual;80-virtual;90-virtual")
target_link_libraries(test_program_explain_library PRIVATE warpmem::warpmem)

warpmem_test_program(explain_launches programs/launches.cu)

warpmem_test(explain_test
  SOURCES command_test.cpp library_test.cpp lone_kernel_test.cpp programs_test.cpp report_file_test.cpp supervision_test.cpp
  LINK nlohmann_json::nlohmann_json
  NEEDS warpmem test_program_explain_fixes test_program_explain_launches test_program_explain_library ${programs})
# Most of each file's time would go to nlohmann-json.
set_target_properties(explain_test PROPERTIES UNITY_BUILD ON)
