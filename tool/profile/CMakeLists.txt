warpmem_module(
  profile
  SOURCES journal.cpp kernel_plan.cpp recorder.cpp records.cpp regrouper.cpp result.cpp summary.cpp tally.cpp worker.cpp
  LINK warpmem_model warpmem_support)
set_source_files_properties(regrouper.cpp tally.cpp worker.cpp PROPERTIES COMPILE_OPTIONS "${warpmem_instruction_set};$<$<CONFIG:Release>:-O3>"
                            SKIP_PRECOMPILE_HEADERS ON)
