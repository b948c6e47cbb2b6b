set(machine
  access.cpp async_copies.cpp barriers.cpp block.cpp collectives.cpp data_type.cpp gathering.cpp jumps.cpp launch.cpp
  mbarriers.cpp memory.cpp observer_list.cpp report.cpp tensor_map.cpp warp.cpp)
set(lowering control_flow.cpp fusion.cpp loaded_module.cpp local_objects.cpp lower_kernel.cpp registers.cpp uses.cpp)
set(instructions
  async_copy.cpp atomic.cpp bits.cpp compare.cpp control.cpp convert.cpp float.cpp half.cpp hints.cpp integer.cpp
  load_store.cpp move.cpp opcodes.cpp packed_integer.cpp soft_float.cpp special_registers.cpp synchronize.cpp
  system_calls.cpp texture.cpp)
set(matrices
  bulk_conversions.cpp fragments.cpp matrix_arithmetic.cpp matrix_moves.cpp mma.cpp tensor_copy.cpp tensor_map_updates.cpp
  wgmma.cpp)
list(TRANSFORM matrices PREPEND instructions/)
foreach(layer machine lowering instructions)
  list(TRANSFORM ${layer} PREPEND ${layer}/)
endforeach()

# Lowering runs once for each kernel, so it does not repay -O3. The builder has handlers, which do.
add_library(warpmem_lowering OBJECT device.cpp ${lowering})
target_link_libraries(warpmem_lowering PRIVATE warpmem_ptx)
target_compile_options(warpmem_lowering PRIVATE $<$<CONFIG:Release>:-O1>)
warpmem_module(executor SOURCES ${machine} lowering/builder.cpp ${instructions} ${matrices} $<TARGET_OBJECTS:warpmem_lowering>
               LINK warpmem_ptx Threads::Threads)

# Each layer is compiled as one unit, since its files would spend most of their time on the same headers. So the
# private names of a layer's files must differ.
set_source_files_properties(${machine} lowering/builder.cpp PROPERTIES UNITY_GROUP machine)
set_source_files_properties(${instructions} PROPERTIES UNITY_GROUP instructions)
set_source_files_properties(${matrices} PROPERTIES UNITY_GROUP matrices)
set_target_properties(warpmem_executor PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_target_properties(warpmem_lowering PROPERTIES UNITY_BUILD ON)

# A register is read as whatever type an instruction names, and only the executor decides what is fused.
target_compile_options(warpmem_executor PRIVATE -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math)

option(WARPMEM_USE_AVX2 "On x86-64, build the executor for processors with AVX2 and FMA" ON)
if(WARPMEM_USE_AVX2 AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(warpmem_executor PRIVATE -march=x86-64-v3)
  target_compile_definitions(warpmem_executor INTERFACE WARPMEM_USE_AVX2)
endif()
