# One target for each module, in the order of their dependencies.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# The modules end up in the stand-in runtime, a shared library that is loaded into other people's programs.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

function(warpmem_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;LINK")
  add_library(warpmem_${name} STATIC ${module_SOURCES})
  target_include_directories(warpmem_${name} PUBLIC ${PROJECT_SOURCE_DIR}/tool)
  target_link_libraries(warpmem_${name} PUBLIC ${module_LINK})
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees an overlap in "literal" + std::string.
    target_compile_options(warpmem_${name} PUBLIC $<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
  endif()
endfunction()

warpmem_module(process SOURCES cli/process.cpp)
foreach(module ptx executor model profile rules render runtime cli)
  add_subdirectory(${module})
endforeach()
