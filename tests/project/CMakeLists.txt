# The ways in which another project takes warpmem.
add_test(NAME adoption COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/adoption.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}
                               ${CMAKE_CUDA_COMPILER})
set_tests_properties(adoption PROPERTIES SKIP_RETURN_CODE 77)

# The device pass checks the host's code too, in a third of the time of a whole compile.
add_test(NAME released_names COMMAND ${CMAKE_CUDA_COMPILER} -std=c++17 -arch=sm_90 -Werror all-warnings -ptx -o /dev/null
                                     -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/released_names.cu)

foreach(name figures layers released_includes tidy)
  warpmem_python_test(${name} ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
endforeach()
