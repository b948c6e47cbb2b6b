set(WARPMEM_BENCH_TABLE "" CACHE STRING "Rows;columns;entry bytes of the one table shape to compare")
option(WARPMEM_BENCH_SWEEP "Add transform at every record size from 1 to 256" OFF)

add_executable(warpmem_bench harness.cu main.cu moves.cu residency.cu sequences.cu shapes.cu tables.cu transform.cu)
target_link_libraries(warpmem_bench PRIVATE warpmem_support)

if(WARPMEM_BENCH_TABLE)
  set(table_macros ROWS COLUMNS ENTRY)
  foreach(name value IN ZIP_LISTS table_macros WARPMEM_BENCH_TABLE)
    set_property(SOURCE tables.cu APPEND PROPERTY COMPILE_DEFINITIONS WARPMEM_TABLE_${name}=${value})
  endforeach()
endif()

if(WARPMEM_BENCH_SWEEP)
  foreach(first RANGE 1 256 8)
    add_library(warpmem_sweep_${first} OBJECT sweep.cu)
    target_compile_definitions(warpmem_sweep_${first} PRIVATE WARPMEM_SWEEP_FIRST=${first})
    target_link_libraries(warpmem_sweep_${first} PRIVATE warpmem_support)
    target_link_libraries(warpmem_bench PRIVATE warpmem_sweep_${first})
  endforeach()
endif()

add_subdirectory(explain)
