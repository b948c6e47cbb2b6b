# What runs for each access repays optimisation. The rest runs once for a kernel, a transfer or a report.
set(hot
  block_checks.cpp block_copies.cpp block_order.cpp block_products.cpp flags.cpp launch_checks.cpp lock_checks.cpp
  matrix_values.cpp memory_marks.cpp pending_products.cpp race_finder.cpp record.cpp taint.cpp value_tracker.cpp vector_clock.cpp)
add_library(warpmem_hazards_hot OBJECT ${hot})
target_link_libraries(warpmem_hazards_hot PRIVATE warpmem_ptx)
target_compile_options(warpmem_hazards_hot PRIVATE ${warpmem_instruction_set} -fno-strict-aliasing $<$<CONFIG:Release>:-O2 -ftree-vectorize>)

warpmem_module(
  hazards
  SOURCES advice.cpp allocation_shadow.cpp budget.cpp checker.cpp context.cpp host_guard.cpp kernel_facts.cpp places.cpp
          reporter.cpp stream_order.cpp transfer_checks.cpp value_flow.cpp value_uses.cpp
          $<TARGET_OBJECTS:warpmem_hazards_hot>
  LINK warpmem_ptx warpmem_support ${CMAKE_DL_LIBS})
