warpmem_test(lone_test SOURCES argument_test.cpp LINK warpmem_lone)
