warpmem_test(ptx_test SOURCES module_test.cpp LINK warpmem_ptx)
