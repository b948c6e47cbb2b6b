warpmem_module(support SOURCES process.cpp)
