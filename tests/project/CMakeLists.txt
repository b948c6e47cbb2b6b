# The ways in which another project takes warpmem.
add_test(NAME adoption COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/adoption.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
                               ${CMAKE_CUDA_COMPILER})
set_tests_properties(adoption PROPERTIES SKIP_RETURN_CODE 77)
