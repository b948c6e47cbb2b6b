warpmem_module(model SOURCES cubin.cpp rewrite.cpp spacing.cpp traffic.cpp LINK warpmem_ptx)
