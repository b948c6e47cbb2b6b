# warpmem_add_test(NAME name TARGET target [ARCH sm_90] [CHECK [CHECK_FLAGS ...]] [ARGS ...])
#
# Registers a CUDA program as a test that runs on the GPU if there is one, and else under `warpmem run`. It links the
# target to the shared CUDA runtime, which that needs. The target must embed PTX for ARCH or older, as
# CUDA_ARCHITECTURES does unless a number ends in -real. Where the tool is not built, the test just runs the program.
#
# With CHECK it runs under `warpmem check`, beside a GPU too. Where the tool is not built, that test is disabled.
function(warpmem_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "CHECK" "NAME;TARGET;ARCH" "CHECK_FLAGS;ARGS")
  if(NOT test_NAME OR NOT TARGET "${test_TARGET}" OR test_UNPARSED_ARGUMENTS OR (test_CHECK_FLAGS AND NOT test_CHECK))
    message(FATAL_ERROR
            "usage: warpmem_add_test(NAME name TARGET target [ARCH sm_90] [CHECK [CHECK_FLAGS ...]] [ARGS ...])")
  endif()
  if(NOT test_ARCH)
    set(test_ARCH sm_90)
  endif()
  set(tool "")
  if(TARGET warpmem::tool)
    set(tool $<TARGET_FILE:warpmem::tool>)
  endif()
  set_target_properties(${test_TARGET} PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  if(test_CHECK AND tool)
    add_test(NAME ${test_NAME} COMMAND ${tool} check --arch ${test_ARCH} ${test_CHECK_FLAGS}
                                       $<TARGET_FILE:${test_TARGET}> -- ${test_ARGS})
    return()
  endif()
  add_test(NAME ${test_NAME} COMMAND sh ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/gpu-or-emulator.sh "${tool}" ${test_ARCH}
                                     $<TARGET_FILE:${test_TARGET}> ${test_ARGS})
  if(test_CHECK)
    set_tests_properties(${test_NAME} PROPERTIES DISABLED ON)
  endif()
endfunction()
