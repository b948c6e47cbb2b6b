# The package's one native library. It uses none of Python's headers, and ctypes loads it.
add_library(warpmem_plans MODULE native/capsules.cpp native/decode.cpp native/plans.cpp native/run.cpp)
target_include_directories(warpmem_plans PRIVATE .)
target_link_libraries(warpmem_plans PRIVATE warpmem_ptx CUDA::cuda_driver)
target_compile_options(warpmem_plans PRIVATE -frounding-math -ffp-contract=off $<$<CONFIG:Release>:-O2>)
target_link_options(warpmem_plans PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)
set_source_files_properties(native/decode.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
# With no path of its own, it can never find the toolkit's stub of the driver.
set_target_properties(warpmem_plans PROPERTIES CXX_VISIBILITY_PRESET hidden SKIP_BUILD_RPATH ON
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/warpmem)

if(SKBUILD)
  install(TARGETS warpmem_plans LIBRARY DESTINATION lib/warpmem)
  # It carries the shared libraries that not every Linux has. A wheel holds no links, so each is a file under its soname.
  install(CODE [[
    file(GET_RUNTIME_DEPENDENCIES RESOLVED_DEPENDENCIES_VAR carried LIBRARIES $<TARGET_FILE:warpmem_core>
         PRE_EXCLUDE_REGEXES "^(ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|stdc\\+\\+|z))\\.so")
    foreach(library IN LISTS carried)
      cmake_path(GET library FILENAME soname)
      file(COPY_FILE ${library} ${CMAKE_INSTALL_PREFIX}/lib/warpmem/${soname})
    endforeach()]])
  return()
endif()

# In a wheel, the package's folder is the prefix. Links make the build's python/warpmem look the same.
set(package ${CMAKE_CURRENT_BINARY_DIR}/warpmem)
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS warpmem/*.py warpmem/py.typed warpmem/cuda)
foreach(source IN LISTS sources ITEMS ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib ${PROJECT_SOURCE_DIR}/include)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
