warpmem_module(sass SOURCES cubin.cpp isolate.cpp line_table.cpp LINK warpmem_ptx warpmem_support)
