find_package(cereal REQUIRED)
find_path(WARPMEM_ELF_INCLUDE_DIR gelf.h REQUIRED)
find_library(WARPMEM_ELF_LIBRARY elf REQUIRED)

warpmem_module(support SOURCES channel.cpp descendants.cpp elf.cpp files.cpp printable.cpp process.cpp
               LINK cereal::cereal ${WARPMEM_ELF_LIBRARY})
target_include_directories(warpmem_support SYSTEM PUBLIC ${WARPMEM_ELF_INCLUDE_DIR})
