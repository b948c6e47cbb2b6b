find_package(Python3 COMPONENTS Interpreter)

# warpmem_python_test(NAME SCRIPT [ARGS...]): a script that exits with 77 is skipped, as all are without Python.
function(warpmem_python_test name)
  if(Python3_FOUND)
    add_test(NAME ${name} COMMAND ${Python3_EXECUTABLE} -B ${ARGN})
  else()
    add_test(NAME ${name} COMMAND sh -c "echo 'skipped: this test needs Python'; exit 77")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()
