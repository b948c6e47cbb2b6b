warpmem_module(
  profile
  SOURCES demands.cpp journal.cpp kernel_plan.cpp recorder.cpp records.cpp result.cpp summary.cpp
          timing_plan.cpp $<TARGET_OBJECTS:warpmem_counting>
  LINK warpmem_model warpmem_support)

# What runs for each access is one unit of its own, with more optimisation.
add_library(warpmem_counting OBJECT regrouper.cpp replay.cpp tally.cpp tracer.cpp worker.cpp)
target_link_libraries(warpmem_counting PRIVATE warpmem_model)
target_compile_options(warpmem_counting PRIVATE ${warpmem_instruction_set})
set_target_properties(warpmem_counting PROPERTIES UNITY_BUILD ON)
