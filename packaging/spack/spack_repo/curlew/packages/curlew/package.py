from pathlib import Path

from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage

from spack.package import *


class Curlew(CMakePackage, CudaPackage):
    """High-order finite elements for Poisson and Maxwell problems, with fused matrix-free operators on PETSc."""

    # Curlew has no public address, so Spack clones the checkout that holds this file.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("BSD-2-Clause")

    version("main", branch="main")

    # The CPU backend compiles its kernels at run time, with the cc that is then on PATH.
    depends_on("c", type="build")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("cmocka", type="test")
    depends_on("python@3.10:", type="test")

    depends_on("mpi")
    depends_on("blas")
    depends_on("lapack")
    depends_on("jansson")
    depends_on("libyaml")
    depends_on("petsc@3.25: +mpi +shared +double ~complex +ptscotch")
    depends_on("petsc ~cuda", when="~cuda")

    with when("+cuda"):
        depends_on("cxx", type="build")
        depends_on("cuda@12.8:")
        depends_on("petsc +cuda")
        for arch in CudaPackage.cuda_arch_values:
            depends_on(f"petsc cuda_arch={arch}", when=f"cuda_arch={arch}")

    def cmake_args(self):
        return [
            self.define("BUILD_TESTING", self.run_tests),
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define("CMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit", self.spec.satisfies("~cuda")),
        ]
