warpmem_test(executor_test SOURCES checks_test.cpp half_test.cpp memory_test.cpp results_test.cpp scheduling_test.cpp
             LINK warpmem_executor)
set_target_properties(executor_test PROPERTIES UNITY_BUILD ON)
