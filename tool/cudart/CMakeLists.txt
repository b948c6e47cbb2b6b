include(exports.cmake)

add_library(warpmem_cudart OBJECT
  copies.cpp device.cpp driver_calls.cpp errors.cpp graphs.cpp launches.cpp memory.cpp registry.cpp streams.cpp unsupported_calls.cpp)
target_include_directories(warpmem_cudart SYSTEM PRIVATE ${generated})
target_link_libraries(warpmem_cudart PUBLIC warpmem_core ${warpmem_fmt})
# It defines weakly what the other files define.
set_source_files_properties(unsupported_calls.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The file has a name of its own, so that nothing finds it by accident, and the real runtime's soname and symbol
# version, so that once it is preloaded the real one is not loaded.
foreach(major 12 13)
  set(target warpmem_cudart${major})
  file(CONFIGURE OUTPUT ${generated}/exports${major}.map
       CONTENT "libcudart.so.${major} { global: cuda*; __cuda*; local: *; };\n")
  add_library(${target} MODULE versioned.cpp)
  target_compile_definitions(${target} PRIVATE WARPMEM_CUDA_MAJOR=${major})
  target_link_libraries(${target} PRIVATE warpmem_cudart)
  target_link_options(${target} PRIVATE LINKER:-soname,libcudart.so.${major}
                      LINKER:--version-script=${generated}/exports${major}.map LINKER:-Bsymbolic LINKER:--no-undefined)
  warpmem_install_private(${target})
endforeach()
