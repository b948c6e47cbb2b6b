warpmem_test(model_test SOURCES rewrite_test.cpp traffic_test.cpp LINK warpmem_model)
target_compile_definitions(model_test PRIVATE WARPMEM_PTXAS="${CUDAToolkit_BIN_DIR}/ptxas")
