warpmem_test(profile_test SOURCES tally_test.cpp LINK warpmem_profile)
