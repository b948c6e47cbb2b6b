warpmem_module(ptx SOURCES lexer.cpp module.cpp parse_body.cpp parse_declarations.cpp syntax.cpp LINK fmt::fmt)
