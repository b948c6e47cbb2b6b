warpmem_module(executor
  SOURCES
    access.cpp async_copies.cpp block.cpp data_type.cpp device.cpp launch.cpp memory.cpp opcodes.cpp report.cpp warp.cpp
    lowering/builder.cpp lowering/control_flow.cpp lowering/fusion.cpp lowering/local_objects.cpp
    lowering/lower_kernel.cpp lowering/registers.cpp
    instructions/async_copy.cpp instructions/atomic.cpp instructions/bits.cpp instructions/compare.cpp
    instructions/control.cpp instructions/convert.cpp instructions/float.cpp instructions/half.cpp
    instructions/integer.cpp instructions/load_store.cpp instructions/move.cpp instructions/packed_integer.cpp
    instructions/soft_float.cpp instructions/special_registers.cpp instructions/synchronize.cpp
    instructions/system_calls.cpp instructions/texture.cpp
  LINK warpmem_ptx Threads::Threads)

# A register is read as whatever type an instruction names, and only the executor decides what is fused.
target_compile_options(warpmem_executor PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)

option(WARPMEM_USE_AVX2 "On x86-64, build the executor for processors with AVX2 and FMA" ON)
if(WARPMEM_USE_AVX2 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(warpmem_executor PRIVATE -march=x86-64-v3)
  target_compile_definitions(warpmem_executor INTERFACE WARPMEM_USE_AVX2)
endif()
