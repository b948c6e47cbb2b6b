# The host code here only reads files and checks results.
set(CMAKE_CUDA_FLAGS_RELEASE "-O1 -DNDEBUG")
add_compile_options($<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>)
link_libraries(warpmem_example_support)
add_custom_target(examples)

# Each example is a whole program. These two are built alone, so that `./dev demo` starts soon.
foreach(name hash_lines own_kernel)
  add_executable(${name} ${name}.cu)
  add_dependencies(examples ${name})
endforeach()

# The toolkit's headers are most of an example's time to compile, so the others are compiled in groups. Each program
# is then its group, and a main that calls its own.
function(example_group group)
  set(text "")
  foreach(name IN LISTS ARGN)
    string(APPEND text "#define main ${name}_main\n#include \"${name}.cu\"\n#undef main\n")
    file(CONFIGURE OUTPUT ${name}_main.cpp CONTENT
         "int @name@_main(int, char**);\nint main(int argc, char** argv) { return @name@_main(argc, argv); }\n")
    add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}_main.cpp)
    target_link_libraries(${name} PRIVATE ${group})
    add_dependencies(examples ${name})
  endforeach()
  file(CONFIGURE OUTPUT ${group}.cu CONTENT "${text}")
  add_library(${group} STATIC ${CMAKE_CURRENT_BINARY_DIR}/${group}.cu)
endfunction()

example_group(sequence_examples check_utf8 crc_file crc_lines csv_fields filter_signals jagged_sums)

example_group(reshaping_examples csv_column escape_json grep_lines recipes)

set(record_examples coefficients dequantise keep_in_l2 move_mesh upper_case)
find_path(WARPMEM_STB_INCLUDE stb_image.h PATH_SUFFIXES stb)
if(WARPMEM_STB_INCLUDE)
  example_group(record_examples ${record_examples} convert_photo)
  target_sources(record_examples PRIVATE support/image.cpp)
  target_include_directories(record_examples SYSTEM PRIVATE ${WARPMEM_STB_INCLUDE})
  set_source_files_properties(support/image.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
else()
  message(STATUS "stb_image.h was not found (Debian: libstb-dev), so the example convert_photo is left out")
  example_group(record_examples ${record_examples})
endif()
