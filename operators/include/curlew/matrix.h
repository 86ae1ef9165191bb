// P^T A P: each rank's operator as one parallel PETSc matrix.
#pragma once

#include <curlew/operator.h>
#include <petscksp.h>
#include <petscsf.h>

// A rank's operator acts on [owned | ghosts | fixed] unknowns. The roots of `halo` are the owned ones, which make up
// the matrix's rows, and its leaves 0, 1, ... are the ghosts. Any further unknowns are fixed: they read as zero, and
// their rows are dropped. Cells that touch a ghost should come last, so that the others run while the halo travels.
//
// The matrix is matrix-free, with MatMult and MatGetDiagonal, on vectors in the backend's memory.
PetscErrorCode CurlewMatCreate(CurlewOperator op, PetscSF halo, Mat *mat);
// A map between two spaces, such as a prolongation or a discrete gradient: `forward` takes the local vector of `from`
// to that of `to`, and `transpose` is its transpose. The matrix has MatMult, MatMultTranspose and their Add forms.
PetscErrorCode CurlewMatCreateTransfer(CurlewOperator forward, CurlewOperator transpose, PetscSF from, PetscSF to,
                                       Mat *mat);
// The matrix of `forward`, assembled.
PetscErrorCode CurlewMatCreateAssembledTransfer(CurlewOperator forward, PetscSF from, PetscSF to, Mat *mat);
// The same matrix as CurlewMatCreate's, assembled by COO as MATAIJ, or as MATAIJCUSPARSE on CUDA.
PetscErrorCode CurlewMatCreateAssembled(CurlewOperator op, PetscSF halo, Mat *mat);

// Conjugate gradients with merged vector updates and scalars that stay on the device, for any Mat and PC. It measures
// the unpreconditioned residual.
#define KSPCURLEWCG "curlewcg"
// Registers the type if need be, and makes `ksp` one that runs on this backend.
PetscErrorCode CurlewKSPSetFusedCG(KSP ksp, CurlewBackend backend);
