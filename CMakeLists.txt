cmake_minimum_required(VERSION 3.25)
project(warpmem VERSION 0.1.0 DESCRIPTION "Awkward CUDA access patterns at the speed of memory" LANGUAGES CXX)

option(WARPMEM_BUILD_TOOL "Build the warpmem command" ${PROJECT_IS_TOP_LEVEL})
option(WARPMEM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WARPMEM_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(WARPMEM_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(WARPMEM_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)

add_library(warpmem_headers INTERFACE)
add_library(warpmem::warpmem ALIAS warpmem_headers)
set_target_properties(warpmem_headers PROPERTIES EXPORT_NAME warpmem)
target_include_directories(warpmem_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                     $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(warpmem_headers INTERFACE cuda_std_17)
target_compile_options(warpmem_headers INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)

if(NOT (WARPMEM_BUILD_TOOL OR WARPMEM_BUILD_TESTS OR WARPMEM_BUILD_EXAMPLES OR WARPMEM_BUILD_BENCHMARKS))
  return()
endif()

include(cmake/development.cmake)

if(WARPMEM_BUILD_TOOL)
  add_subdirectory(tool)
endif()
if(WARPMEM_BUILD_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  if(WARPMEM_BUILD_TOOL)
    add_subdirectory(tests/tool)
  endif()
endif()
