warpmem_module(
  profile
  SOURCES journal.cpp kernel_plan.cpp recorder.cpp records.cpp regrouper.cpp result.cpp summary.cpp tally.cpp worker.cpp
  LINK warpmem_model warpmem_process)
