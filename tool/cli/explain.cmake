warpmem_module(lone_kernel SOURCES kernel_argument.cpp kernel_signature.cpp LINK warpmem_ptx warpmem_process fmt::fmt)
target_sources(warpmem PRIVATE explain.cpp lone_kernel.cpp)
target_link_libraries(warpmem PRIVATE warpmem_executor warpmem_lone_kernel warpmem_render)
