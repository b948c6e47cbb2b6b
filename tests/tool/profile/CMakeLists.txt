warpmem_test(profile_test SOURCES journal_test.cpp tally_test.cpp LINK warpmem_profile)
set_target_properties(profile_test PROPERTIES UNITY_BUILD ON)
