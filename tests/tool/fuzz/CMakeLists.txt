add_library(warpmem_fuzz_targets STATIC targets.cpp)
target_link_libraries(warpmem_fuzz_targets PUBLIC warpmem_executor)
target_compile_options(warpmem_fuzz_targets PRIVATE -O0)
warpmem_test(fuzz_corpus_test SOURCES corpus_test.cpp LINK warpmem_fuzz_targets)

# These link only with Clang. docs/architecture-tool.md has the commands.
foreach(format ptx fatbin)
  add_executable(fuzz_${format} EXCLUDE_FROM_ALL entry.cpp)
  target_compile_definitions(fuzz_${format} PRIVATE WARPMEM_FUZZ_TARGET=fuzz_${format})
  target_link_libraries(fuzz_${format} PRIVATE warpmem_fuzz_targets)
  target_link_options(fuzz_${format} PRIVATE -fsanitize=fuzzer)
endforeach()
