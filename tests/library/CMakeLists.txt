# The host code here only checks results, and optimising it would take longer than running it.
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG")

# The toolkit's headers take a third of each file's time, so files are compiled together.
function(together name)
  list(TRANSFORM ARGN REPLACE "(.+)" "#include \"\\1\"" OUTPUT_VARIABLE lines)
  list(JOIN lines "\n" text)
  file(CONFIGURE OUTPUT ${name}.cu CONTENT "${text}\n")
  set(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cu PARENT_SCOPE)
endfunction()

set(primitives block/tile_test.cu thread/thread_test.cu warp/warp_test.cu)
set(sequences device/sequences_test.cu device/shapes_test.cu device/steps_test.cu)
together(staged device/residency_test.cu ${sequences} device/table_sizes_test.cu device/transform_test.cu)
together(others ${primitives} block/table_test.cu device/move_test.cu)
together(primitives ${primitives})
# The older architectures differ in how tiles are copied and in their cache hints, which these reach.
together(older ${primitives} device/residency_test.cu device/sequences_test.cu device/transform_test.cu)
# These differ between architectures only in copies that the others test.
together(once device/contract_test.cu device/parts_test.cu device/placements_test.cu device/plan_test.cu)
# These also run without bulk copies, on some turns.
together(reshaping device/copy_rows_test.cu device/expand_test.cu device/select_test.cu)

add_library(per_thread_stream OBJECT device/per_thread_stream.cu)
target_link_libraries(per_thread_stream PRIVATE warpmem::warpmem)
target_compile_options(per_thread_stream PRIVATE --default-stream=per-thread)
set_target_properties(per_thread_stream PROPERTIES CUDA_ARCHITECTURES 75-virtual)

# The same device tests, built for each path. They hold only PTX, which a newer GPU compiles when it loads them, so any
# GPU runs every path up to its own.
function(library_tests name arch)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/examples)
  target_link_libraries(${name} PRIVATE warpmem::warpmem per_thread_stream GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE WARPMEM_TEST_ARCH=${arch})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES ${arch}-virtual)
  warpmem_add_test(NAME ${name} TARGET ${name} ARCH sm_${arch} ARGS ${test_arguments})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU: run this under|this GPU is too old")
endfunction()

if(WARPMEM_WIDE_TESTS)
  library_tests(library_sm75 75 ${staged} ${others})
  library_tests(library_sm80 80 ${staged} ${primitives})  # tables and moves compile as they do for sm_90
  set(debugged device/contract_test.cu)
else()
  library_tests(library_sm75 75 ${older})
  library_tests(library_sm80 80 ${older})
endif()
library_tests(library_sm90 90 ${staged} ${others} ${once})
library_tests(library_reshaping 90 ${reshaping})

set(test_arguments --gtest_filter=-*huge_arrays*)  # minutes, without optimisation
library_tests(library_debug 90 ${primitives} ${debugged})
target_compile_options(library_debug PRIVATE -G)

add_subdirectory(compile)
