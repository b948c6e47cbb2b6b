warpmem_test(model_test SOURCES memory_test.cpp rewrite_test.cpp traffic_test.cpp LINK warpmem_model)
set_target_properties(model_test PROPERTIES UNITY_BUILD ON)
# In a conda environment, only nvcc's real folder has ptxas.
file(REAL_PATH ${CUDAToolkit_NVCC_EXECUTABLE} nvcc)
cmake_path(GET nvcc PARENT_PATH nvcc_folder)
find_program(WARPMEM_PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} ${nvcc_folder} REQUIRED)
target_compile_definitions(model_test PRIVATE WARPMEM_PTXAS="${WARPMEM_PTXAS}")
