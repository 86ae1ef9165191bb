// P^T A P: each rank's operator as one parallel PETSc matrix.
#pragma once

#include <curlew/operator.h>
#include <petscksp.h>
#include <petscsf.h>

// A rank's operator acts on [owned | ghosts | fixed] unknowns. The roots of `halo` are the owned ones, which make up
// the matrix's rows, and its leaves 0, 1, ... are the ghosts. Any further unknowns are fixed: they read as zero, and
// their rows are dropped. Cells that touch a shared unknown should come last, so that the others run while the halo
// travels.
//
// The matrix is matrix-free, with MatMult and MatGetDiagonal, on vectors in the backend's memory.
PetscErrorCode CurlewMatCreate(CurlewOperator op, PetscSF halo, Mat *mat);
// A map between two spaces, such as a prolongation or a discrete gradient: `forward` takes the local vector of `from`
// to that of `to`, and `transpose` is its transpose. The matrix has MatMult, MatMultTranspose and their Add forms.
PetscErrorCode CurlewMatCreateTransfer(CurlewOperator forward, CurlewOperator transpose, PetscSF from, PetscSF to,
                                       Mat *mat);
// Collective. For each of `size` local unknowns, its row in the whole matrix, or -1 if it is fixed. From PetscMalloc.
PetscErrorCode CurlewNumberGlobally(PetscSF halo, PetscCount size, PetscInt **numbers);
// The same matrix as CurlewMatCreate's, assembled as MATAIJ, or as MATAIJCUSPARSE in a GPU's memory.
PetscErrorCode CurlewMatCreateAssembled(CurlewOperator op, PetscSF halo, CurlewMemory memory, Mat *mat);
// A MATAIJ as a matrix like those of the first two calls, with a copy of its entries in the backend's memory. Its
// products repeat bit for bit.
PetscErrorCode CurlewMatCreateCopy(CurlewBackend backend, Mat aij, Mat *mat);
PetscErrorCode CurlewMatCreateTransferCopy(CurlewBackend backend, Mat aij, Mat *mat);
// prolongation^T matrix prolongation. All three are of the type MATAIJ; or all are copies, and the product is made in
// the backend's memory. The matrix's rows and columns are divided among the ranks like the prolongation's rows.
PetscErrorCode CurlewMatCreateGalerkin(Mat matrix, Mat prolongation, Mat *product);

// Conjugate gradients with merged vector updates and scalars that stay on the device, for any Mat and PC. It measures
// the unpreconditioned residual.
#define KSPCURLEWCG "curlewcg"
// Registers the type if need be, and makes `ksp` one that runs on this backend.
PetscErrorCode CurlewKSPSetFusedCG(KSP ksp, CurlewBackend backend);
