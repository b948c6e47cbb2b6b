find_package(CLI11 REQUIRED)

warpmem_module(lone_kernel SOURCES kernel_argument.cpp kernel_signature.cpp LINK warpmem_ptx warpmem_support fmt::fmt)

add_executable(warpmem elf.cpp explain.cpp lone_kernel.cpp main.cpp nvcc.cpp program.cpp)
target_link_libraries(warpmem PRIVATE warpmem_executor warpmem_lone_kernel warpmem_support warpmem_render CLI11::CLI11)
target_compile_definitions(warpmem PRIVATE WARPMEM_VERSION="${PROJECT_VERSION}"
                                           $<TARGET_PROPERTY:warpmem_executor,INTERFACE_COMPILE_DEFINITIONS>)
# Optimising CLI11 takes most of a minute and gains nothing.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The command looks for its runtime in ../lib/warpmem, so a prefix can be moved.
add_dependencies(warpmem warpmem_cudart12 warpmem_cudart13)
# It offers ../include to the sources that it compiles.
if(NOT EXISTS ${PROJECT_BINARY_DIR}/include/warpmem)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/warpmem ${PROJECT_BINARY_DIR}/include/warpmem SYMBOLIC)
endif()
add_executable(warpmem::tool ALIAS warpmem)
add_custom_target(warpmem_tool DEPENDS warpmem)
set_target_properties(warpmem PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS warpmem RUNTIME DESTINATION bin)
