add_library(warpmem_test_support STATIC command.cpp)
target_include_directories(warpmem_test_support PUBLIC ..)
target_link_libraries(warpmem_test_support PUBLIC warpmem_support GTest::gmock GTest::gtest_main)
target_compile_definitions(warpmem_test_support PUBLIC WARPMEM_TOOL="$<TARGET_FILE:warpmem>"
                           WARPMEM_PROGRAMS="${PROJECT_BINARY_DIR}/test-programs" WARPMEM_SOURCES="${PROJECT_SOURCE_DIR}")
target_compile_definitions(warpmem_test_support PUBLIC WARPMEM_CUDA_VERSION="${CUDAToolkit_VERSION}"
                           WARPMEM_NVCC="${CMAKE_CUDA_COMPILER}")
# Test code gains nothing from optimisation, and compiles in half the time without it.
target_compile_options(warpmem_test_support PUBLIC -O0)
target_precompile_headers(warpmem_test_support PRIVATE <gmock/gmock.h> <algorithm> <filesystem> <fstream> <span>
                                                       <fmt/format.h>)

# warpmem_test(NAME SOURCES ... [LINK targets] [NEEDS targets]): a GoogleTest program, with one CTest test for each case.
function(warpmem_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LINK;NEEDS")
  add_executable(${name} ${test_SOURCES})
  target_link_libraries(${name} PRIVATE warpmem_test_support ${test_LINK})
  target_precompile_headers(${name} REUSE_FROM warpmem_test_support)
  if(test_NEEDS)
    add_dependencies(${name} ${test_NEEDS})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
endfunction()

# warpmem_test_program(NAME SOURCE [nvcc flags]): a CUDA program for tests to run, as target test_program_NAME. It holds
# sm_90 PTX alone, with the assertions and line table that `warpmem run FILE.cu` would give it. Its host code
# is not optimised.
function(warpmem_test_program name source)
  add_executable(test_program_${name} ${source})
  set_target_properties(test_program_${name} PROPERTIES OUTPUT_NAME ${name} CUDA_ARCHITECTURES 90-virtual
                                                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  target_compile_options(test_program_${name} PRIVATE -UNDEBUG -Xcompiler=-O0 $<$<NOT:$<IN_LIST:-G,${ARGN}>>:-lineinfo>
                                                      ${ARGN})
endfunction()

# warpmem_test_program_group(GROUP SOURCES ... [FLAGS nvcc flags]): the same for several programs, each of whose main()
# takes and returns nothing. The toolkit's headers are most of a small program's time to compile, so they become one
# source with a namespace for each, and one executable that has a link for each, named like its source.
function(warpmem_test_program_group group)
  cmake_parse_arguments(PARSE_ARGV 1 group "" "" "SOURCES;FLAGS")
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  foreach(source IN LISTS group_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM name)
    file(STRINGS ${source} includes REGEX "^#include ")
    list(APPEND all_includes ${includes})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    string(APPEND programs "namespace program_${name} {\n#include \"${source}\"\n}\n")
    string(APPEND calls "  if (name == \"${group}_${name}\") return program_${name}::run_program(), 0;\n")
    file(CREATE_LINK ${group} ${PROJECT_BINARY_DIR}/test-programs/${group}_${name} SYMBOLIC)
  endforeach()
  list(JOIN all_includes "\n" all_includes)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/group.cu.in ${group}.cu @ONLY)
  warpmem_test_program(${group} ${CMAKE_CURRENT_BINARY_DIR}/${group}.cu ${group_FLAGS})
endfunction()
