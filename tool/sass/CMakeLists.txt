warpmem_module(sass SOURCES cubin.cpp embedded_ptx.cpp footprint.cpp image.cpp isolate.cpp line_program.cpp
                            line_table.cpp ptxas.cpp triton_lines.cpp
               LINK warpmem_ptx warpmem_support)
