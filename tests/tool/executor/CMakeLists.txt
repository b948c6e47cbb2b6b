warpmem_test(executor_test SOURCES checks_test.cpp half_test.cpp scheduling_test.cpp LINK warpmem_executor)
