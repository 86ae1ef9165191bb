find_package(PkgConfig REQUIRED)
find_package(MPI REQUIRED COMPONENTS C)
pkg_check_modules(PETSC REQUIRED IMPORTED_TARGET PETSc>=3.25)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
find_package(LAPACK REQUIRED)
find_package(CUDAToolkit 12.8)

add_library(curlew_petsc INTERFACE)
target_link_libraries(curlew_petsc INTERFACE PkgConfig::PETSC MPI::MPI_C LAPACK::LAPACK m)
