find_package(Python3 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  add_test(NAME examples COMMAND echo "skipped: the examples' tests need Python")
  set_tests_properties(examples PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
  return()
endif()

set(tool "")
if(TARGET warpmem::tool)
  set(tool $<TARGET_FILE:warpmem::tool>)
endif()
add_test(NAME examples COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/examples_test.py
                               ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} "${tool}")
set_tests_properties(examples PROPERTIES SKIP_RETURN_CODE 77)
