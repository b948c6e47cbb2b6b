warpmem_test(run_command_test SOURCES run_test.cpp NEEDS warpmem test_program_faults)
