warpmem_module(model SOURCES rewrite.cpp spacing.cpp traffic.cpp LINK warpmem_sass)

# Loops over 32 addresses take half the time with the executor's instruction set.
get_target_property(instruction_set warpmem_executor COMPILE_OPTIONS)
list(FILTER instruction_set INCLUDE REGEX "^-march=")
target_compile_options(warpmem_model PRIVATE ${instruction_set})
set(warpmem_instruction_set ${instruction_set} PARENT_SCOPE)
