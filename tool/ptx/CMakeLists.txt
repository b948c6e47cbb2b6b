find_path(WARPMEM_ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_path(WARPMEM_LZ4_INCLUDE_DIR lz4.h REQUIRED)
find_library(WARPMEM_ZSTD_LIBRARY zstd REQUIRED)
find_library(WARPMEM_LZ4_LIBRARY lz4 REQUIRED)

warpmem_module(ptx
  SOURCES expression.cpp fatbin.cpp lexer.cpp module.cpp parse_body.cpp parse_declarations.cpp syntax.cpp
  LINK ${WARPMEM_ZSTD_LIBRARY} ${WARPMEM_LZ4_LIBRARY})
target_include_directories(warpmem_ptx SYSTEM PUBLIC ${WARPMEM_ZSTD_INCLUDE_DIR} ${WARPMEM_LZ4_INCLUDE_DIR})
set_target_properties(warpmem_ptx PROPERTIES UNITY_BUILD ON)
