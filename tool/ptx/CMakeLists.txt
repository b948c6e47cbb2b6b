warpmem_module(ptx
  SOURCES expression.cpp fatbin.cpp lexer.cpp module.cpp parse_body.cpp parse_declarations.cpp syntax.cpp
  LINK warpmem_lz4_library warpmem_zstd_library)
set_target_properties(warpmem_ptx PROPERTIES UNITY_BUILD ON)
