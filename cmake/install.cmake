# The headers, the CMake package and the archives. The tool installs itself.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/warpmem)
configure_package_config_file(cmake/warpmem-config.cmake.in warpmem-config.cmake INSTALL_DESTINATION ${package_dir}
                              PATH_VARS CMAKE_INSTALL_BINDIR)
# Every release keeps the interface of those before it.
write_basic_package_version_file(warpmem-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

install(DIRECTORY include/warpmem TYPE INCLUDE)
install(TARGETS warpmem_headers EXPORT warpmem-targets)
install(EXPORT warpmem-targets NAMESPACE warpmem:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/warpmem-config.cmake ${PROJECT_BINARY_DIR}/warpmem-config-version.cmake
              cmake/add-test.cmake cmake/gpu-or-emulator.sh DESTINATION ${package_dir})
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The warpmem maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ${WARPMEM_BUILD_TOOL})
include(CPack)
