// hypre's own form of the auxiliary spaces, AMS.
#include "solvers/multigrid/coarse/auxiliary/spaces.h"

#if PetscDefined(HAVE_HYPRE)

static PetscErrorCode MoveToMat(Sparse *sparse, Mat *aij) {
  PetscFunctionBeginUser;
  PetscCall(SparseCreateMat(*sparse, MATAIJ, aij));
  PetscCall(SparseDestroy(sparse));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A potential with an empty row, where it is fixed or beta is zero, gets a unit diagonal and is cut off from the edges.
static PetscErrorCode CutOffEmptyRows(Mat matrix, Mat gradient) {
  double *entries;
  PetscInt size;
  Vec mask;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(matrix, NULL, &mask));
  PetscCall(MatGetDiagonal(matrix, mask));
  PetscCall(VecGetLocalSize(mask, &size));
  PetscCall(VecGetArray(mask, &entries));
  for (PetscInt i = 0; i < size; i++) entries[i] = entries[i] != 0;
  PetscCall(VecRestoreArray(mask, &entries));
  PetscCall(MatDiagonalScale(gradient, NULL, mask));
  PetscCall(VecScale(mask, -1));
  PetscCall(VecShift(mask, 1));
  PetscCall(MatDiagonalSet(matrix, mask, ADD_VALUES));
  PetscCall(VecDestroy(&mask));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// hypre would form the potentials' matrix as G^T A G, which where beta is zero or tiny holds only rounding.
static PetscErrorCode AssembleOnAllVertices(LevelForms forms, const Skeletons *skeletons, Mat *aij) {
  Sparse matrix, selection, problem = NULL;

  PetscFunctionBeginUser;
  PetscCall(AssemblePotentials(forms, &matrix));
  PetscCall(SkeletonCreateSelection(&skeletons->vertices, 0, &skeletons->potentials, &selection));
  PetscCall(AddProblem(matrix, selection, POTENTIAL_SHIFT, &problem));
  PetscCall(MoveToMat(&problem, aij));
  PetscCall(SparseDestroy(&matrix));
  PetscCall(SparseDestroy(&selection));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#endif

PetscErrorCode UseHypreAuxiliarySpaces(PETSC_UNUSED PC pc, PETSC_UNUSED LevelForms forms) {
  PetscFunctionBeginUser;
#if PetscDefined(HAVE_HYPRE)
  Space space = forms.form->space;
  Mat components[3] = {NULL}, gradient, potentials = NULL;
  Skeletons skeletons;
  Sparse sparse;

  PetscCall(SkeletonsCreate(forms.form->discretization->backend, space, space->mesh, 1, &skeletons));
  for (int d = 0; d < space->mesh->dim; d++) {
    PetscCall(SkeletonCreateInterpolation(&skeletons.vertices, 0, &skeletons.edges,
                                          skeletons.axes + (size_t)d * space->owned, &sparse));
    PetscCall(MoveToMat(&sparse, &components[d]));
  }
  PetscCall(SkeletonCreateGradient(&skeletons.vertices, &skeletons.edges, &sparse));
  PetscCall(MoveToMat(&sparse, &gradient));
  if (forms.potentials) PetscCall(AssembleOnAllVertices(forms, &skeletons, &potentials));
  if (forms.potentials) PetscCall(CutOffEmptyRows(potentials, gradient));
  PetscCall(SkeletonsDestroy(&skeletons));
  PetscCall(PCHYPRESetType(pc, "ams"));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCHYPRESetDiscreteGradient(pc, gradient));
  PetscCall(PCHYPRESetInterpolations(pc, space->mesh->dim, NULL, NULL, NULL, components));
  PetscCall(PCHYPRESetBetaPoissonMatrix(pc, potentials));
  PetscCall(MatDestroy(&gradient));
  PetscCall(MatDestroy(&potentials));
  for (int d = 0; d < 3; d++) PetscCall(MatDestroy(&components[d]));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}
