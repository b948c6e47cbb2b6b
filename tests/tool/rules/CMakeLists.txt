warpmem_test(rules_test SOURCES findings_test.cpp LINK warpmem_rules)
