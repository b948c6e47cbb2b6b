# Each needs a Python that has its packages, and is skipped without. `./dev test` makes those.
foreach(pair triton:python-tests numba:python-tests torch:python-torch)
  string(REPLACE ":" ";" pair ${pair})
  list(GET pair 0 name)
  list(GET pair 1 environment)
  add_test(NAME python_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND sh -c [[test -x "$0" || { echo "skipped: there is no $0"; exit 77; }; exec "$0" "$@"]]
                   ${PROJECT_BINARY_DIR}/${environment}/bin/python -m pytest -q -p no:cacheprovider ${name}_test.py)
  set(variables WARPMEM=$<TARGET_FILE:warpmem> TRITON_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/triton
                PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/bytecode)
  set_tests_properties(python_${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT "${variables}")
endforeach()
