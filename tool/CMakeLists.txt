# One target for each module, in the order of their dependencies.
include(${PROJECT_SOURCE_DIR}/cmake/tool-libraries.cmake)

# The modules end up in core, a shared library. Its version script says what it exports.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees an overlap or an overflow in "literal" + std::string.
  add_compile_options(-Wno-restrict -Wno-stringop-overflow -Wno-array-bounds)
endif()

# Parsing the standard library would otherwise be a third of the build.
set(common_headers <algorithm> <array> <charconv> <chrono> <deque> <filesystem> <fstream> <functional> <map> <memory>
                   <optional> <set> <span> <sstream> <string> <vector> <fmt/format.h>)

# Puts core or a door in lib/warpmem, in the build and in a prefix, where each finds the others beside it.
function(warpmem_install_private target)
  set(folder lib/warpmem)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder}
    BUILD_RPATH_USE_ORIGIN ON INSTALL_RPATH "$ORIGIN" INSTALL_RPATH_USE_LINK_PATH ON DEFINE_SYMBOL "")
  # With RPATH, and not RUNPATH, the loader searches the program's own folders too. Otherwise a preloaded door would
  # force the system's C++ library on a conda environment, whose packages need their newer one.
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)
  install(TARGETS ${target} LIBRARY DESTINATION ${folder} RUNTIME DESTINATION ${folder})
endfunction()

function(warpmem_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;LINK")
  add_library(warpmem_${name} STATIC ${module_SOURCES})
  target_include_directories(warpmem_${name} PUBLIC ${PROJECT_SOURCE_DIR}/tool)
  target_link_libraries(warpmem_${name} PUBLIC ${warpmem_fmt} ${module_LINK})
endfunction()

# Writes FILE, which has MACRO(name) for each export of LIBRARY that matches PATTERN, and for each further name. A door
# must define all of them, or a program that only mentions one would not start.
function(warpmem_list_exports file macro library pattern)
  cmake_parse_arguments(PARSE_ARGV 4 list "" "EXCEPT" "")
  execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${library} OUTPUT_VARIABLE symbols
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " ${pattern}[A-Za-z0-9_]+" names "${symbols}")
  list(TRANSFORM names STRIP)
  if(list_EXCEPT)
    list(FILTER names EXCLUDE REGEX "${list_EXCEPT}")
  endif()
  list(APPEND names ${list_UNPARSED_ARGUMENTS})
  list(REMOVE_DUPLICATES names)
  list(TRANSFORM names REPLACE ".+" "${macro}(\\0)\n")
  list(JOIN names "" names)
  file(CONFIGURE OUTPUT ${file} CONTENT "${names}")
endfunction()

# Writes FILE, which has {NAME, "NAME"} for each enumerator of a toolkit's HEADER that matches PATTERN.
function(warpmem_list_errors file header pattern)
  find_file(path ${header} PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED NO_CACHE)
  file(READ ${path} text)
  string(REGEX MATCHALL "\n +${pattern} *=" errors "${text}")
  list(TRANSFORM errors REPLACE "\n +([A-Za-z0-9_]+) *=" "{\\1, \"\\1\"},\n")
  list(JOIN errors "" errors)
  file(CONFIGURE OUTPUT ${file} CONTENT "${errors}")
endfunction()

foreach(module support ptx sass executor model profile hazards rules render core cudart driver lone cli)
  add_subdirectory(${module})
endforeach()

# Only the executor and the counting run long enough to repay -O3, which takes twice as long to compile. The rest
# shares a precompiled header, which serves only code with its own flags.
target_precompile_headers(warpmem_support PRIVATE ${common_headers})
target_compile_options(warpmem_support PRIVATE $<$<CONFIG:Release>:-O1>)
foreach(target sass profile hazards rules render core cudart cudart12 cudart13 driver signature lone)
  target_precompile_headers(warpmem_${target} REUSE_FROM warpmem_support)
  target_compile_options(warpmem_${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
# These two only read a command line and pass it on.
foreach(target warpmem_kernel warpmem)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O0>)
endforeach()
target_compile_options(warpmem_ptx PRIVATE $<$<CONFIG:Release>:-O2>)

# The files of a module instantiate the same templates, so they compile faster as one.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(warpmem_support warpmem_sass warpmem_model warpmem_profile warpmem_hazards
                        warpmem_hazards_hot warpmem_rules
                        warpmem_render warpmem_core warpmem_cudart warpmem_driver warpmem
                        PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
