find_path(WARPMEM_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_path(WARPMEM_LZ4_INCLUDE_DIR lz4.h REQUIRED)
find_library(WARPMEM_ZSTD_LIBRARY zstd REQUIRED)
find_library(WARPMEM_LZ4_LIBRARY lz4 REQUIRED)
warpmem_module(fatbin SOURCES fatbin.cpp LINK ${WARPMEM_ZSTD_LIBRARY} ${WARPMEM_LZ4_LIBRARY})
target_include_directories(warpmem_fatbin SYSTEM PUBLIC ${WARPMEM_ZSTD_INCLUDE_DIR} ${WARPMEM_LZ4_INCLUDE_DIR})

include(exports.cmake)

add_library(warpmem_runtime OBJECT allocation.cpp copies.cpp errors.cpp graphs.cpp launches.cpp properties.cpp registry.cpp state.cpp streams.cpp unsupported_calls.cpp)
target_include_directories(warpmem_runtime SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} PRIVATE ${generated})
target_link_libraries(warpmem_runtime PUBLIC warpmem_executor warpmem_fatbin warpmem_profile)

# The file has a name of its own, so that nothing finds it by accident, and the real runtime's soname and symbol
# version, so that once it is preloaded the real one is not loaded.
foreach(major 12 13)
  set(target warpmem_cudart${major})
  file(CONFIGURE OUTPUT ${generated}/exports${major}.map
       CONTENT "libcudart.so.${major} { global: cuda*; __cuda*; local: *; };\n")
  add_library(${target} MODULE versioned.cpp)
  target_compile_definitions(${target} PRIVATE WARPMEM_CUDA_MAJOR=${major})
  target_link_libraries(${target} PRIVATE warpmem_runtime)
  target_link_options(${target} PRIVATE ${generated}/aliases.ld LINKER:-soname,libcudart.so.${major}
                      LINKER:--version-script=${generated}/exports${major}.map LINKER:-Bsymbolic LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpmem
                                             INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS ${target} LIBRARY DESTINATION lib/warpmem)
endforeach()
