// Sparse matrices with vectors.
#include "sparse/apply_kernels.h"
#include "sparse/sparse.h"

// A few entries a thread make the most of the memory. A small matrix cannot fill the card, so its threads take fewer.
static int ChooseWidthBits(Csr csr) {
  const int64_t filling = 1 << 17;
  int bits = 0;

  for (int64_t threads = csr.rows; 1 << bits < WARP && threads * (threads < filling ? 1 : 4) < csr.entries;
       threads *= 2)
    bits++;
  return bits;
}

PetscErrorCode CsrApply(CurlewBackend backend, Csr csr, bool single, bool adds, const void *x, void *y) {
  const int bits = ChooseWidthBits(csr);
  const int64_t teams = OnGpu(backend) ? (((int64_t)csr.rows << bits) + WARP - 1) / WARP : csr.rows;

  PetscFunctionBeginUser;
  PetscCall(PrebuiltRun(backend, single ? &ApplyToFloats : &ApplyToDoubles, teams, 0,
                        &(ApplyArguments){csr, bits, adds, x, y}));
  PetscCall(LogFlops(backend, 2.0 * (double)csr.entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseApplyOwned(Sparse sparse, bool single, bool adds, const void *x, void *y) {
  Csr owned = sparse->local.csr;

  owned.columns = (int)sparse->columns->n;
  return CsrApply(sparse->backend, owned, single, adds, x, y);
}

PetscErrorCode SparseApplyGhosts(Sparse sparse, bool single, const void *ghosts, void *y) {
  const int owned = (int)sparse->columns->n;

  PetscFunctionBeginUser;
  if (sparse->local.csr.columns == owned) PetscFunctionReturn(PETSC_SUCCESS);
  if (!sparse->ghost_part.starts) PetscCall(CsrCompact(sparse->backend, sparse->local.csr, owned, &sparse->ghost_part));
  PetscCall(CsrApply(sparse->backend, sparse->ghost_part, single, true, ghosts, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SparseFillGhosts(Sparse sparse, double vector[]) {
  const PetscMemType memory = OnGpu(sparse->backend) ? PETSC_MEMTYPE_CUDA : PETSC_MEMTYPE_HOST;
  double *ghosts = vector + sparse->columns->n;

  PetscFunctionBeginUser;
  if (sparse->columns->size == 1) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscSFBcastWithMemTypeBegin(sparse->halo, MPI_DOUBLE, memory, vector, memory, ghosts, MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(sparse->halo, MPI_DOUBLE, vector, ghosts, MPI_REPLACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}
