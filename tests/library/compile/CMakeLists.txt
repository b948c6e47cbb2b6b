# Tests of what the compiler makes of the library. They need no GPU and no emulator.

# Each public header must compile alone. The device pass is enough to show that, and takes half the time.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.cuh)
list(FILTER headers EXCLUDE REGEX "/include/warpmem/detail/.+/")
set(nvcc ${CMAKE_CUDA_COMPILER} -std=c++17 --extended-lambda -I${PROJECT_SOURCE_DIR}/include)
add_test(NAME slips COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/slips.sh ${CMAKE_CURRENT_SOURCE_DIR}/slips.cu ${nvcc})
add_test(NAME headers_alone COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/headers_alone.sh "${headers}" ${nvcc})
add_test(NAME wrong_types COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/wrong_types.sh ${CMAKE_CURRENT_SOURCE_DIR}/wrong_types.cu ${nvcc})
add_test(NAME instructions COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/instructions.sh ${CMAKE_CURRENT_SOURCE_DIR}/every_call.cu ${nvcc})

# Two translation units, one in each standard, that use the same calls.
add_library(every_call_cxx20 OBJECT every_call.cu)
target_compile_definitions(every_call_cxx20 PRIVATE EVERY_CALL=second_unit)
add_executable(every_call every_call.cu)
target_link_libraries(every_call PRIVATE every_call_cxx20 warpmem::warpmem)
target_link_libraries(every_call_cxx20 PRIVATE warpmem::warpmem)
set_target_properties(every_call_cxx20 PROPERTIES CUDA_STANDARD 20 CUDA_ARCHITECTURES 75-virtual)
set_target_properties(every_call PROPERTIES CUDA_ARCHITECTURES 75-virtual)

add_executable(nvrtc_test nvrtc_test.cpp)
target_link_libraries(nvrtc_test PRIVATE CUDA::nvrtc GTest::gtest_main)
list(GET CUDAToolkit_INCLUDE_DIRS 0 toolkit_include)
target_compile_definitions(nvrtc_test PRIVATE LIBRARY_INCLUDE="${PROJECT_SOURCE_DIR}/include" TOOLKIT_INCLUDE="${toolkit_include}")
add_test(NAME nvrtc COMMAND nvrtc_test)
