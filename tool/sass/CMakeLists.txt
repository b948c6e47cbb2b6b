warpmem_module(sass SOURCES cubin.cpp footprint.cpp isolate.cpp line_table.cpp ptxas.cpp
               LINK warpmem_ptx warpmem_support)
