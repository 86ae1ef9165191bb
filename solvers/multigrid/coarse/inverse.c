// The direct solve.
#include <math.h>

#include "solvers/multigrid/coarse/methods.h"

// One step of Gauss and Jordan's inversion in place.
static void Sweep(PetscCount n, double a[], PetscCount k) {
  double *restrict pivot_row = &a[k * n];
  const double inverse = 1 / pivot_row[k];

  pivot_row[k] = 1;
  for (PetscCount j = 0; j < n; j++) pivot_row[j] *= inverse;
  for (PetscCount i = 0; i < n; i++) {
    const double factor = a[i * n + k];
    if (i == k || factor == 0) continue;
    double *restrict row = &a[i * n];
    row[k] = 0;
    for (PetscCount j = 0; j < n; j++) row[j] -= factor * pivot_row[j];
  }
}

// Takes the pivot that has kept most of its first size, until only rounding is left. The unknowns that remain span the
// null space, and are pinned to zero. LAPACK's pivoted Cholesky would do, but only for symmetric matrices.
static PetscErrorCode Invert(PetscCount n, double a[]) {
  const double rounding = 1e-12;
  double *scales;  // of the diagonal; zero once swept
  bool *swept;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc2(n, &scales, n, &swept));
  for (PetscCount i = 0; i < n; i++) scales[i] = a[i * n + i] != 0 ? 1 / a[i * n + i] : 0;
  for (PetscCount step = 0; step < n; step++) {
    PetscCount k = 0;
    for (PetscCount i = 1; i < n; i++) {
      if (fabs(scales[i] * a[i * n + i]) > fabs(scales[k] * a[k * n + k])) k = i;
    }
    if (!(fabs(scales[k] * a[k * n + k]) > rounding)) break;
    Sweep(n, a, k);
    scales[k] = 0;
    swept[k] = true;
  }
  for (PetscCount i = 0; i < n; i++)
    for (PetscCount j = 0; j < n; j++) a[i * n + j] *= swept[i] && swept[j];
  PetscCall(PetscFree2(scales, swept));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Every rank gets the whole matrix, by rows.
static PetscErrorCode Gather(Mat matrix, PetscCount n, PetscInt first, PetscInt end, double dense[]) {
  PetscFunctionBeginUser;
  for (PetscInt i = first; i < end; i++) {
    const PetscInt *columns;
    const double *values;
    PetscInt count;
    PetscCall(MatGetRow(matrix, i, &count, &columns, &values));
    for (PetscInt k = 0; k < count; k++) dense[i * n + columns[k]] = values[k];
    PetscCall(MatRestoreRow(matrix, i, &count, &columns, &values));
  }
  PetscCallMPI(MPIU_Allreduce(MPI_IN_PLACE, dense, n * n, MPI_DOUBLE, MPI_SUM, PetscObjectComm((PetscObject)matrix)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CreateInverse(Mat matrix, Mat *inverse) {
  PetscInt n, first, end, *columns;
  double *dense;

  PetscFunctionBeginUser;
  PetscCall(MatGetSize(matrix, &n, NULL));
  PetscCall(MatGetOwnershipRange(matrix, &first, &end));
  PetscCall(PetscCalloc2((size_t)n * n + 1, &dense, n + 1, &columns));
  PetscCall(Gather(matrix, n, first, end, dense));
  PetscCall(Invert(n, dense));

  const PetscInt rows = end - first;
  for (PetscInt i = 0; i < n; i++) columns[i] = i;
  PetscCall(MatCreateAIJ(PetscObjectComm((PetscObject)matrix), rows, rows, n, n, rows, NULL, n - rows, NULL, inverse));
  PetscCall(MatSetValues(*inverse, rows, &columns[first], n, columns, &dense[(size_t)first * n], INSERT_VALUES));
  PetscCall(MatAssemblyBegin(*inverse, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(*inverse, MAT_FINAL_ASSEMBLY));
  PetscCall(PetscFree2(dense, columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}
