warpmem_test(ptx_test SOURCES fatbin_test.cpp module_test.cpp LINK warpmem_ptx)
