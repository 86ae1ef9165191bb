# Installs the program and its manual, and the library with its headers, a CMake package and a pkg-config file. The
# prefix can be moved afterwards. It keeps pointing at the PETSc and MPI that the library was built with.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# One shared library holds all layers, and shows only the names of the public headers.
add_library(curlew_library SHARED)
foreach(layer elements operators mesh forms solvers)
  target_sources(curlew_library PRIVATE $<TARGET_OBJECTS:curlew_${layer}>)
endforeach()
target_link_libraries(curlew_library PRIVATE curlew_solvers)
target_include_directories(curlew_library INTERFACE $<TARGET_PROPERTY:curlew_solvers,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_options(curlew_library PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
set_target_properties(curlew_library PROPERTIES OUTPUT_NAME curlew)
file(CREATE_LINK libcurlew.so "${PROJECT_BINARY_DIR}/libcurlew_operators.so" SYMBOLIC) # the name of the first release

file(RELATIVE_PATH lib_to_include "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
set_target_properties(curlew curlew_library PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS curlew curlew_library)
install(FILES "${PROJECT_BINARY_DIR}/libcurlew_operators.so" TYPE LIB)
file(GLOB headers CONFIGURE_DEPENDS operators/include/curlew/*.h mesh/include/curlew/*.h forms/include/curlew/*.h
     solvers/include/curlew/*.h)
install(FILES ${headers} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/curlew")
install(FILES LICENSE README.md DESTINATION "${CMAKE_INSTALL_DATADIR}/curlew")
install(DIRECTORY docs examples jobs qfunctions DESTINATION "${CMAKE_INSTALL_DATADIR}/curlew" USE_SOURCE_PERMISSIONS
        REGEX "/(__pycache__|build|\\.gitattributes)$" EXCLUDE)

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

# `cpack` puts the same files in an archive.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME "curlew-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME "curlew-${PROJECT_VERSION}")
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|results|[.](deps|git|[a-z]+_cache))(/|$)"
                              "^${PROJECT_BINARY_DIR}/" /__pycache__/ [.]p?vtu$)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
