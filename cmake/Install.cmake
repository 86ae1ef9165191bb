# Installs the program, and the operator library with its headers, a CMake package and a pkg-config file.
# The prefix can be moved afterwards. It keeps pointing at the PETSc and MPI that the library was built with.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set_target_properties(curlew curlew_operators PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}"
                                                         INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS curlew curlew_operators)
install(DIRECTORY operators/include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

# What a user's program needs beside the library, as lists for CMake and as flags for pkg-config.
set(public_includes ${PETSC_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS})
set(public_libraries ${PETSC_LINK_LIBRARIES} ${MPI_C_LIBRARIES})
list(REMOVE_DUPLICATES public_includes)
foreach(folder IN LISTS public_includes)
  string(APPEND public_cflags " -I${folder}")
endforeach()
foreach(library IN LISTS public_libraries)
  cmake_path(GET library PARENT_PATH folder)
  string(APPEND public_ldflags " ${library} -Wl,-rpath,${folder}")
endforeach()

configure_file(cmake/CurlewConfig.cmake.in package/CurlewConfig.cmake @ONLY)
configure_file(cmake/curlew.pc.in package/curlew.pc @ONLY)
write_basic_package_version_file(package/CurlewConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES "${PROJECT_BINARY_DIR}/package/CurlewConfig.cmake"
              "${PROJECT_BINARY_DIR}/package/CurlewConfigVersion.cmake"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/Curlew")
install(FILES "${PROJECT_BINARY_DIR}/package/curlew.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
