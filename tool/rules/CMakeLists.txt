# `warpmem rules NAME` prints examples/NAME.cuh, which the tests check and the benchmarks time.
set(rules bank-conflict contended-atomic divergent-constant idle-lanes local-memory misaligned-access narrow-access
          repeated-access scattered-access sequential-per-thread small-blocks strided-access struct-access)
foreach(rule IN LISTS rules)
  string(REPLACE - _ file ${rule})
  list(APPEND rule_sources ${file}.cpp)
  file(READ examples/${file}.cuh example)
  string(APPEND examples "{\"${rule}\", R\"cuda(${example})cuda\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS examples/${file}.cuh)
endforeach()
file(CONFIGURE OUTPUT examples.inc CONTENT "@examples@" @ONLY)

warpmem_module(rules SOURCES findings.cpp gain.cpp padding.cpp rule.cpp sources.cpp ${rule_sources} LINK warpmem_profile)
target_include_directories(warpmem_rules PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
