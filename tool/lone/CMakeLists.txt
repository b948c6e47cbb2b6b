# The command needs this part too, to find the kernel.
warpmem_module(signature SOURCES signature.cpp LINK warpmem_ptx)
warpmem_module(lone SOURCES argument.cpp LINK warpmem_core warpmem_signature)

add_executable(warpmem_kernel main.cpp)
target_link_libraries(warpmem_kernel PRIVATE warpmem_lone warpmem_support)
warpmem_install_private(warpmem_kernel)
