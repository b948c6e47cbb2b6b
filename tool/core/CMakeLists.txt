add_library(warpmem_core SHARED
  capture.cpp checks.cpp command.cpp contexts.cpp copies.cpp device.cpp error_texts.cpp events.cpp execution.cpp
  graphs.cpp host_faults.cpp kernels.cpp launches.cpp libraries.cpp memory.cpp modules.cpp pools.cpp properties.cpp
  schedule.cpp streams.cpp tensor_maps.cpp textures.cpp)

# One shared library, so that all the doors of a process open onto one device. It is loaded into other people's
# programs, so it exports nothing but the tool's own names.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: _ZN7warpmem*; _ZNK7warpmem*; local: *; };\n")
target_link_libraries(warpmem_core PRIVATE warpmem_executor warpmem_hazards warpmem_profile)
target_include_directories(warpmem_core PUBLIC ${PROJECT_SOURCE_DIR}/tool)
target_include_directories(warpmem_core SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_options(warpmem_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map
                    LINKER:-Bsymbolic LINKER:--no-undefined)
warpmem_install_private(warpmem_core)
