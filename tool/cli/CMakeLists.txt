add_executable(warpmem commands.cpp hazard_log.cpp host_lines.cpp lone_kernel.cpp main.cpp nvcc.cpp nvcc_flags.cpp
                       program.cpp python_advice.cpp report_file.cpp stand_ins.cpp supervisor.cpp suppressions.cpp)
target_sources(warpmem PRIVATE explain.cpp explain_commands.cpp)
target_link_libraries(warpmem PRIVATE warpmem_signature warpmem_render CLI11::CLI11)
target_compile_definitions(warpmem PRIVATE WARPMEM_VERSION="${PROJECT_VERSION}"
                                           $<TARGET_PROPERTY:warpmem_executor,INTERFACE_COMPILE_DEFINITIONS>)

# The command looks for its runtime in ../lib/warpmem, so a prefix can be moved.
add_dependencies(warpmem warpmem_cudart12 warpmem_cudart13 warpmem_driver warpmem_kernel)
# It offers ../include to the sources that it compiles.
if(NOT EXISTS ${PROJECT_BINARY_DIR}/include/warpmem)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/warpmem ${PROJECT_BINARY_DIR}/include/warpmem SYMBOLIC)
endif()
# Its hooks for Python go beside the runtime.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpmem)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/hooks ${PROJECT_BINARY_DIR}/lib/warpmem/python SYMBOLIC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/python/hooks/ DESTINATION lib/warpmem/python PATTERN __pycache__ EXCLUDE)
add_executable(warpmem::tool ALIAS warpmem)
add_custom_target(warpmem_tool DEPENDS warpmem)
set_target_properties(warpmem PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(SKBUILD)
  set_target_properties(warpmem PROPERTIES INSTALL_RPATH $ORIGIN/../lib/warpmem)
  target_link_options(warpmem PRIVATE LINKER:--disable-new-dtags)
endif()
install(TARGETS warpmem RUNTIME DESTINATION bin)
