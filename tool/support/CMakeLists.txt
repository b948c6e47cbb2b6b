warpmem_module(support SOURCES channel.cpp descendants.cpp elf.cpp files.cpp printable.cpp process.cpp
               LINK cereal::cereal warpmem_elf_library)
