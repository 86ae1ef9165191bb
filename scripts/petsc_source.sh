# shellcheck shell=bash disable=SC2154
# Builds PETSc from its makers' source release, with CUDA if $route is cuda.

petsc_sha256=00ac91c7ae96eae6a39d7380c7e869c1c7ddbc0c64a23a0b5fd3442227c7cdb9
petsc_source=$deps/petsc-$petsc_version

# The release is the source package `petsc` of pip's index. `pip download` would start to build it, so pip only
# supplies the address.
fetch_petsc() {
  local archive=$petsc_source.tar.gz address
  if [[ ! -f $archive ]]; then
    address=$(python3 -m pip index versions -vv petsc | grep -Eo "https?://[^ ]*/petsc-$petsc_version\.tar\.gz") ||
      { echo "pip found no release of PETSc $petsc_version. Fetch it elsewhere and save it as $archive." && false; }
    curl --fail --location --silent --show-error --retry 3 --output "$archive.part" "${address%%$'\n'*}"
    mv "$archive.part" "$archive"
  fi
  sha256sum --check <<<"$petsc_sha256  $archive" || { echo "Delete that file to fetch it again." && false; }
  rm -rf "$petsc_source"
  tar -xzf "$archive" -C "$deps" --no-same-owner
}

use_conda_libraries() {
  local packages=(mpich libblas liblapack 'libptscotch=*=int32*' zlib)
  if [[ $route == cuda ]]; then packages+=(cuda-nvml-dev); fi
  use_environment "libraries-$route" "MPICH, BLAS and PT-Scotch" "${packages[@]}"
  # The wrappers would otherwise look for conda's own compilers.
  export MPICH_CC=${CC:-cc} MPICH_CXX=${CXX:-c++}
  options+=(--with-blaslapack-lib="-L$libraries/lib -llapack -lblas" --with-ptscotch-dir="$libraries")
}

# Debian's PT-Scotch fits only Debian's default MPI. For any other, PETSc builds its own.
use_system_libraries() {
  require_system mpicc mpiexec
  if [[ $(command -v mpicc) -ef /usr/bin/mpicc && -f /usr/include/scotch/ptscotch.h ]]; then
    options+=(--with-ptscotch-include=/usr/include/scotch
      --with-ptscotch-lib="-lptscotch -lptscotcherr -lscotch -lscotcherr")
  else
    options+=(--download-ptscotch)
  fi
}

# Some toolkits come without NVML, so conda-forge's stands behind the toolkit's own.
use_cuda() {
  have nvcc || fail "a CUDA build needs the CUDA Toolkit; put its nvcc on PATH"
  local toolkit nvml stubs
  toolkit=$(dirname "$(dirname "$(realpath "$(command -v nvcc)")")")
  stubs=$toolkit/lib64/stubs
  options+=(--with-cuda=1 --with-cudac=nvcc --with-cxx=mpicxx CXXOPTFLAGS=-O2 CUDAOPTFLAGS=-O2)
  if [[ -f $toolkit/include/cuda.h && ! -f $toolkit/include/nvml.h ]]; then
    nvml=$(compgen -G "$libraries/targets/*/include") || fail "the toolkit in $toolkit lacks NVML; install cuda-nvml-dev"
    options+=(--with-cuda-include="[$toolkit/include,$toolkit/include/cccl,$nvml]"
      --with-cuda-lib="-L$toolkit/lib64 -lcudart -lnvtx3interop -lcufft -lcublas -lcusparse -lcusolver -lcurand \
-L$stubs -lcuda -L$libraries/lib/stubs -lnvidia-ml")
  fi
  # With a GPU, PETSc asks it for its architecture.
  if [[ -n ${CURLEW_CUDA_ARCH:-} ]]; then
    options+=(--with-cuda-arch="$CURLEW_CUDA_ARCH")
  elif ! have_gpu && ! finished "$name-configure"; then
    say "there is no GPU here to ask, so this build is for compute capability 90 (H100, H200) and later"
    say "for an older card, interrupt it now and set CURLEW_CUDA_ARCH, as in CURLEW_CUDA_ARCH=80 for an A100"
    options+=(--with-cuda-arch=90)
  fi
  have_gpu || use_driver_stubs "$stubs" "$libraries/lib/stubs"
}

# PETSc cannot be linked or started without the driver's libraries. Their stubs let it run on the CPU.
use_driver_stubs() {
  local folder name
  mkdir -p "$deps/stubs"
  for name in libcuda.so libnvidia-ml.so; do
    for folder; do
      if [[ -f $folder/$name && ! -e $deps/stubs/$name.1 ]]; then ln -sf "$folder/$name" "$deps/stubs/$name.1"; fi
    done
  done
  export LD_LIBRARY_PATH=$deps/stubs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

in_petsc_source() (
  cd "$petsc_source" && PETSC_DIR=$petsc_source PETSC_ARCH=arch-$route "$@"
)

compile_petsc() {
  # A killed compiler can leave an empty object that make takes for a finished one.
  find "$petsc_source/arch-$route" -name '*.o' -empty -delete
  in_petsc_source make MAKE_NP="$jobs" all
  in_petsc_source make install
}

use_source_build() {
  local name=petsc-$petsc_version-$route libraries=$deps/libraries-$route extra
  local options=(--prefix="$deps/$name" --with-cc=mpicc --with-fc=0 --with-x=0 --with-debugging=0 COPTFLAGS=-O2)
  if finished "libraries-$route" || { [[ $conda != none ]] && ! finished "$name-configure"; }; then
    use_conda_libraries
  else
    use_system_libraries
  fi
  if [[ $route == cuda ]]; then use_cuda; else options+=(--with-cxx=0); fi
  read -ra extra <<<"${CURLEW_PETSC_FLAGS:-}"
  step "petsc-$petsc_version-fetch" "fetching the source of PETSc $petsc_version" fetch_petsc
  step "$name-configure" "configuring PETSc (a minute or two)" \
    in_petsc_source python3 configure "${options[@]}" "${extra[@]}"
  step "$name" "compiling PETSc (up to 20 minutes on two cores; follow it in $deps/steps/$name.log)" compile_petsc
  use_prefix "$deps/$name"
}
