# One target for each module, in the order of their dependencies.
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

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
  install(TARGETS ${target} LIBRARY DESTINATION ${folder} RUNTIME DESTINATION ${folder})
endfunction()

function(warpmem_module name)
  cmake_parse_arguments(PARSE_ARGV 1 module "" "" "SOURCES;LINK")
  add_library(warpmem_${name} STATIC ${module_SOURCES})
  target_include_directories(warpmem_${name} PUBLIC ${PROJECT_SOURCE_DIR}/tool)
  target_link_libraries(warpmem_${name} PUBLIC fmt::fmt ${module_LINK})
endfunction()

foreach(module support ptx sass executor model profile hazards rules render core cudart lone cli)
  add_subdirectory(${module})
endforeach()

# Only the executor and the counting run long enough to repay -O3, which takes twice as long to compile. The rest
# shares a precompiled header, which serves only code with its own flags.
target_precompile_headers(warpmem_support PRIVATE ${common_headers})
target_compile_options(warpmem_support PRIVATE $<$<CONFIG:Release>:-O1>)
foreach(target sass profile hazards rules render core cudart cudart12 cudart13 signature lone)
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
                        warpmem_render warpmem_core warpmem_cudart warpmem
                        PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
