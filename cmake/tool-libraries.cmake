# The libraries that the tool is built with. A wheel must need none of them from the system. It links them statically
# where it can, since the tool is loaded into programs that may have other releases of them, and carries the rest.
find_package(Threads REQUIRED)
find_package(cereal QUIET)
find_package(CLI11 QUIET)
find_package(fmt QUIET)
find_package(nlohmann_json 3.9 QUIET)

set(missing)
foreach(pair cereal:libcereal-dev CLI11:libcli11-dev fmt:libfmt-dev nlohmann_json:nlohmann-json3-dev)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair package)
  if(NOT ${package}_FOUND)
    list(APPEND missing ${pair})
  endif()
endforeach()

# Makes the target warpmem_NAME_library.
function(warpmem_find_library name header debian_package)
  string(TOUPPER WARPMEM_${name} variable)
  find_path(${variable}_INCLUDE_DIR ${header})
  if(SKBUILD AND NOT name STREQUAL elf) # a static libelf cannot go into a shared library
    set(static lib${name}.a)
  endif()
  find_library(${variable}_LIBRARY NAMES ${static} ${name})
  if(NOT ${variable}_INCLUDE_DIR OR NOT ${variable}_LIBRARY)
    set(missing ${missing} ${debian_package} PARENT_SCOPE)
  endif()
  add_library(warpmem_${name}_library INTERFACE IMPORTED)
  target_include_directories(warpmem_${name}_library INTERFACE ${${variable}_INCLUDE_DIR})
  target_link_libraries(warpmem_${name}_library INTERFACE ${${variable}_LIBRARY})
endfunction()

warpmem_find_library(elf gelf.h libelf-dev)
warpmem_find_library(lz4 lz4.h liblz4-dev)
warpmem_find_library(zstd zstd.h libzstd-dev)
if(SKBUILD)
  set(warpmem_fmt fmt::fmt-header-only)
else()
  set(warpmem_fmt fmt::fmt)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "The warpmem tool needs libraries that were not found. On Debian or Ubuntu, run:\n"
                      "  sudo apt-get install ${missing}\n"
                      "To build only the C++ library, configure with -DWARPMEM_BUILD_TOOL=OFF.")
endif()
