warpmem_module(model SOURCES rewrite.cpp spacing.cpp traffic.cpp LINK warpmem_sass)
target_sources(warpmem_model PRIVATE cache.cpp card.cpp hierarchy.cpp pipeline.cpp time.cpp)

# Each file of cards/ is a name for --gpu.
file(GLOB files CONFIGURE_DEPENDS cards/*.inc)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  string(APPEND cards "{.name = \"${name}\",\n#include \"${file}\"\n},\n")
endforeach()
file(CONFIGURE OUTPUT cards.inc CONTENT "@cards@" @ONLY)
target_include_directories(warpmem_model PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

# Loops over 32 addresses take half the time with the executor's instruction set.
get_target_property(instruction_set warpmem_executor COMPILE_OPTIONS)
list(FILTER instruction_set INCLUDE REGEX "^-march=")
target_compile_options(warpmem_model PRIVATE ${instruction_set})
set(warpmem_instruction_set ${instruction_set} PARENT_SCOPE)
