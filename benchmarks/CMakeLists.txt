set(WARPMEM_BENCH_TABLE "" CACHE STRING "Rows;columns;entry bytes of the one table shape to compare")
option(WARPMEM_BENCH_SWEEP "Add transform at every record size from 1 to 256" OFF)

# The peers take minutes to compile, so this is built only when asked for.
add_executable(warpmem_bench EXCLUDE_FROM_ALL harness.cu layouts.cu main.cu moves.cu residency.cu tables.cu transform.cu)
foreach(name columns crc finite hash interleaved lengths shapes steps sums)
  target_sources(warpmem_bench PRIVATE sequences/${name}.cu)
endforeach()
target_include_directories(warpmem_bench PRIVATE .)
target_link_libraries(warpmem_bench PRIVATE warpmem_example_support)

find_path(WARPMEM_NPP_INCLUDE nppi_color_conversion.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(WARPMEM_NPP_INCLUDE AND TARGET CUDA::nppicc AND TARGET CUDA::nppidei)
  target_sources(warpmem_bench PRIVATE images.cu)
  target_link_libraries(warpmem_bench PRIVATE CUDA::nppicc CUDA::nppidei)
endif()

# nvCOMP's wheel unpacks into the Python environment.
find_package(Python3 QUIET COMPONENTS Interpreter)
find_package(nvcomp QUIET CONFIG HINTS ${Python3_SITELIB}/nvidia/libnvcomp/lib64/cmake/nvcomp)
if(TARGET nvcomp::nvcomp AND nvcomp_VERSION VERSION_GREATER_EQUAL 5)
  set_property(SOURCE sequences/crc.cu APPEND PROPERTY COMPILE_DEFINITIONS WARPMEM_HAS_NVCOMP)
  target_link_libraries(warpmem_bench PRIVATE nvcomp::nvcomp)
endif()

if(WARPMEM_BENCH_TABLE)
  set(table_macros ROWS COLUMNS ENTRY)
  foreach(name value IN ZIP_LISTS table_macros WARPMEM_BENCH_TABLE)
    set_property(SOURCE tables.cu APPEND PROPERTY COMPILE_DEFINITIONS WARPMEM_TABLE_${name}=${value})
  endforeach()
endif()

if(WARPMEM_BENCH_SWEEP)
  foreach(first RANGE 1 256 8)
    add_library(warpmem_sweep_${first} OBJECT EXCLUDE_FROM_ALL sweep.cu)
    target_compile_definitions(warpmem_sweep_${first} PRIVATE WARPMEM_SWEEP_FIRST=${first})
    target_link_libraries(warpmem_sweep_${first} PRIVATE warpmem_example_support)
    target_link_libraries(warpmem_bench PRIVATE warpmem_sweep_${first})
  endforeach()
endif()

add_subdirectory(explain)
