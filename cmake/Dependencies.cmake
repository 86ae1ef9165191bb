# PETSc is found by pkg-config, CMAKE_PREFIX_PATH or PETSC_DIR. MPI and LAPACK must be the ones that it was built with.
find_package(PkgConfig REQUIRED)
if(DEFINED ENV{PETSC_DIR})
  list(APPEND CMAKE_PREFIX_PATH "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}" "$ENV{PETSC_DIR}")
endif()
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.25)
find_package(CUDAToolkit 12.8)

file(READ "${PETSC_PREFIX}/include/petscconf.h" petsc_features)
if(petsc_features MATCHES "PETSC_USE_COMPLEX " OR NOT petsc_features MATCHES "PETSC_USE_REAL_DOUBLE ")
  message(FATAL_ERROR "Curlew needs real double-precision scalars, which the PETSc in ${PETSC_PREFIX} does not have.")
endif()
if(NOT petsc_features MATCHES "PETSC_HAVE_(PTSCOTCH|PARMETIS|CHACO) ")
  message(WARNING "The PETSc in ${PETSC_PREFIX} has no graph partitioner. Configure it with PT-Scotch or ParMETIS.")
endif()

# Gives the words of one of the make variables that PETSc records.
function(curlew_petsc_variable name result)
  file(STRINGS "${PETSC_PREFIX}/lib/petsc/conf/petscvariables" line REGEX "^${name} = " LIMIT_COUNT 1)
  string(REPLACE "${name} = " "" line "${line}")
  separate_arguments(words UNIX_COMMAND "${line}")
  set(${result} "${words}" PARENT_SCOPE)
endfunction()

curlew_petsc_variable(BLASLAPACK_LIB petsc_lapack)
curlew_petsc_variable(CC petsc_compiler)
curlew_petsc_variable(MPIEXEC petsc_launcher)
if(petsc_compiler MATCHES "^([^;]*mpi[^/;]*)$")
  find_program(MPI_C_COMPILER "${CMAKE_MATCH_1}" HINTS "${PETSC_PREFIX}/bin")
endif()
if(petsc_launcher MATCHES "^([^;]+)")
  find_program(MPIEXEC_EXECUTABLE "${CMAKE_MATCH_1}" HINTS "${PETSC_PREFIX}/bin")
endif()
find_package(MPI REQUIRED COMPONENTS C)
find_package(OpenMP REQUIRED COMPONENTS C)
# By its flag, since the compiler's path would conflict with that of a newer copy beside PETSc.
set_target_properties(OpenMP::OpenMP_C PROPERTIES INTERFACE_LINK_LIBRARIES "${OpenMP_C_FLAGS}")

# Headers beside PETSc's and MPI's hide the system's, so the libraries must come from there too.
list(APPEND CMAKE_PREFIX_PATH "${PETSC_PREFIX}" "${MPI_C_HEADER_DIR}/..")
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)

add_library(curlew_petsc INTERFACE)
target_link_libraries(curlew_petsc INTERFACE PkgConfig::PETSC MPI::MPI_C OpenMP::OpenMP_C "-L${PETSC_LIBDIR}" ${petsc_lapack} m)
