add_test(NAME install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check.sh" "${PROJECT_BINARY_DIR}" "${CMAKE_INSTALL_LIBDIR}")
set_property(TEST install PROPERTY ENVIRONMENT "CMAKE=${CMAKE_COMMAND}" "CPACK=${CMAKE_CPACK_COMMAND}"
                                               "PKG_CONFIG=${PKG_CONFIG_EXECUTABLE}" "MPIEXEC=${MPIEXEC_EXECUTABLE}"
                                               "CC=${CMAKE_C_COMPILER}" "CFLAGS=${CMAKE_C_FLAGS}")
set_tests_properties(install PROPERTIES PROCESSORS 2 TIMEOUT 900 COST 50)
