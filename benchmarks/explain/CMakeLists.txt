# `./dev build` builds these. explain_thresholds and explain_fixes need a GPU. overhead.sh runs explain_overhead under the tool.
foreach(name fixes overhead thresholds)
  add_executable(explain_${name} EXCLUDE_FROM_ALL ${name}.cu)
endforeach()
target_link_libraries(explain_fixes PRIVATE warpmem::warpmem)
target_include_directories(explain_fixes PRIVATE ${PROJECT_SOURCE_DIR}/tool/rules/examples)
target_compile_options(explain_fixes PRIVATE -lineinfo)
target_compile_options(explain_overhead PRIVATE -lineinfo)
