# shellcheck shell=bash disable=SC2154
# Chooses where PETSc comes from, fetches it with MPI and the small libraries, and puts them on the search paths.

petsc_version=3.25.6
small_libraries=(jansson yaml-0.1 cmocka) # as pkg-config names them
conda=${CURLEW_CONDA:-$(command -v micromamba || command -v mamba || command -v conda || echo none)}

# shellcheck source=scripts/petsc_source.sh
source "$root/scripts/petsc_source.sh"

use_prefix() {
  export PATH=$1/bin:$PATH PKG_CONFIG_PATH=$1/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
}

from_conda_forge() {
  [[ $conda != none ]] || { echo "This route needs micromamba, mamba or conda." && false; }
  "$conda" "$1" --yes --quiet --override-channels --channel conda-forge "${@:2}"
}

create_environment() {
  local packages=("${@:2}" jansson yaml cmocka pkg-config)
  have cmake || packages+=(cmake)
  have ninja || packages+=(ninja)
  rm -rf "$1"
  from_conda_forge create --prefix "$1" "${packages[@]}"
}

# use_environment NAME WHAT PACKAGE... installs conda-forge's packages in $deps/NAME.
use_environment() {
  step "$1" "installing $2 from conda-forge in $deps/$1" create_environment "$deps/$1" "${@:3}"
  # An older ./run left it out. The other packages must stay, since PETSc may have been built against them.
  [[ -f $deps/$1/include/yaml.h ]] ||
    step "$1-yaml" "adding libyaml to $deps/$1" from_conda_forge install --freeze-installed --prefix "$deps/$1" yaml
  use_prefix "$deps/$1"
}

# Without a conda client, all but PETSc is the system's. The arguments are the programs that this route needs.
require_system() {
  local name missing=()
  for name in cmake pkg-config "$@"; do have "$name" || missing+=("$name"); done
  for name in "${small_libraries[@]}"; do pkg-config --exists "$name" 2>/dev/null || missing+=("$name"); done
  ((${#missing[@]} == 0)) || fail "missing: ${missing[*]}. Install micromamba, which then supplies the libraries, or the
system's packages. On Debian and Ubuntu:
  apt install build-essential cmake pkg-config curl python3-pip mpi-default-dev mpi-default-bin libptscotch-dev \\
    libopenblas-dev libjansson-dev libyaml-dev libcmocka-dev"
}

site_has_petsc() {
  local search=${PETSC_DIR:+$PETSC_DIR/${PETSC_ARCH:-}/lib/pkgconfig:$PETSC_DIR/lib/pkgconfig:}${PKG_CONFIG_PATH:-}
  if PKG_CONFIG_PATH=$search pkg-config --atleast-version=3.25 PETSc 2>/dev/null; then return; fi
  [[ -z ${PETSC_DIR:-} ]] || say "passing over PETSC_DIR, where pkg-config finds no PETSc 3.25 or later"
  false
}

use_site() {
  if [[ $conda != none ]] && ! { have cmake && pkg-config --exists "${small_libraries[@]}" 2>/dev/null; }; then
    use_environment tools "Jansson, libyaml and cmocka"
  fi
  require_system
}

have_gpu() { compgen -G '/dev/nvidia[0-9]*' >/dev/null; }

# A PETSc that was once built on request stays in use, so that a login node and its compute nodes agree.
choose_route() {
  if site_has_petsc; then
    echo site
  elif finished "petsc-$petsc_version-cuda" || { have_gpu && have nvcc; }; then
    echo cuda
  elif finished "petsc-$petsc_version-source"; then
    echo source
  elif finished "petsc-$petsc_version-conda" || [[ $conda != none ]]; then
    echo conda
  else
    echo source
  fi
}

provide_dependencies() {
  have "${CC:-cc}" || fail "there is no C compiler; install gcc, or name one in CC"
  if ! have nvcc; then PATH+=:${CUDA_HOME:-/usr/local/cuda}/bin; fi
  if have_gpu && ! have nvcc; then say "the GPU needs the CUDA Toolkit; put its nvcc on PATH"; fi
  route=${CURLEW_PETSC:-$(choose_route)}
  # A ./run that a test starts must not take the paths set here for a site's.
  export CURLEW_PETSC=$route
  case $route in
    site) use_site ;;
    conda) use_environment "petsc-$petsc_version-conda" "PETSc and MPICH" "petsc=$petsc_version=real*" mpich ;;
    source | cuda) use_source_build ;;
    *) fail "CURLEW_PETSC is '$route'; it must be site, conda, source or cuda" 2 ;;
  esac
}
