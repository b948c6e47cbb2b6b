warpmem_module(sass SOURCES call_sites.cpp cubin.cpp embedded_ptx.cpp footprint.cpp image.cpp isolate.cpp
                            line_program.cpp line_table.cpp ptxas.cpp
               LINK warpmem_ptx warpmem_support)
