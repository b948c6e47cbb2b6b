# The host code here only checks results, and optimising it would take longer than running it.
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG")

set(device_tests
    block/table_test.cu block/tile_test.cu device/move_test.cu device/sequences_test.cu device/steps_test.cu
    device/transform_test.cu thread/thread_test.cu warp/warp_test.cu device/residency_test.cu)

# The same device tests, built for each path. They hold only PTX, which a newer GPU compiles when it loads them, so any
# GPU runs every path up to its own.
function(library_tests name arch)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE .)
  target_link_libraries(${name} PRIVATE warpmem::warpmem GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE WARPMEM_TEST_ARCH=${arch})
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES ${arch}-virtual)
  warpmem_add_test(NAME ${name} TARGET ${name} ARCH sm_${arch})
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU: run this under|this GPU is too old")
endfunction()

library_tests(library_sm75 75 ${device_tests})
library_tests(library_sm80 80 ${device_tests})
library_tests(library_sm90 90 ${device_tests} device/contract_test.cu)

library_tests(library_debug 90 device/contract_test.cu block/tile_test.cu thread/thread_test.cu warp/warp_test.cu)
target_compile_options(library_debug PRIVATE -G)

add_subdirectory(compile)
