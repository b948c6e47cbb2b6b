# The package's tests, on the build's own python/warpmem. Each needs a Python that `./dev test` makes.
function(package_test name environment)
  set(python ${PROJECT_BINARY_DIR}/${environment}/bin/python)
  add_test(NAME package_${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
           COMMAND sh -c [[test -x "$2" || { echo "skipped: there is no $2"; exit 77; }; exec "$0" "$@"]]
                   $<TARGET_FILE:warpmem> run ${python} -- -m pytest -q -rs -p no:cacheprovider ${ARGN})
  set(variables PYTHONPATH=${PROJECT_BINARY_DIR}/python WARPMEM_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache
                PYTHONPYCACHEPREFIX=${PROJECT_BINARY_DIR}/bytecode)
  set_tests_properties(package_${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT "${variables}")
endfunction()

package_test(plain python-tests --ignore libraries_test.py)
package_test(torch python-torch libraries_test.py)
# They share the kernels that they compile.
set_tests_properties(package_plain PROPERTIES COST 1000)
set_tests_properties(package_torch PROPERTIES DEPENDS package_plain)
