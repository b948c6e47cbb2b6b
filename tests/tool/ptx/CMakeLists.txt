warpmem_test(ptx_test SOURCES fatbin_test.cpp module_test.cpp LINK warpmem_ptx)
set_target_properties(ptx_test PROPERTIES UNITY_BUILD ON)
