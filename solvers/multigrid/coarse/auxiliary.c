// Hiptmair and Xu's auxiliary spaces: what a smoother leaves of an error in edge elements is nearly a gradient plus a
// vector field on the vertices. The problems for the potential and for each component form one block-diagonal matrix,
// so that a single cycle of algebraic multigrid serves them all.
#include "forms/derived.h"
#include "solvers/multigrid/coarse/hierarchy.h"
#include "solvers/multigrid/coarse/methods.h"
#include "solvers/multigrid/coarse/rows.h"
#include "solvers/multigrid/coarse/skeleton.h"

enum { MAX_SPACES = 4 };

// From every vertex, those on Dirichlet surfaces too, where a field's normal component is free.
typedef struct {
  Mat components[3];
  Mat gradient, potentials;  // for hypre; the second is NULL if the form has none
} VertexMaps;

// hypre would form the potentials' matrix as G^T A G, which where beta is zero or tiny holds only rounding.
static PetscErrorCode AssembleOnAllVertices(LevelForms forms, const Skeleton *all, Mat *potentials) {
  Mat matrix, selection;
  Skeleton some;

  PetscFunctionBeginUser;
  PetscCall(AssemblePotentials(forms, &matrix));
  PetscCall(SkeletonCreate(forms.potentials->space, &some));
  PetscCall(SkeletonCreateSelection(all, &some, &selection));
  PetscCall(CurlewMatCreateGalerkin(matrix, selection, potentials));
  PetscCall(MatDestroy(&matrix));
  PetscCall(MatDestroy(&selection));
  PetscCall(SkeletonDestroy(&some));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateVertexMaps(Space space, Mesh mesh, const LevelForms *for_hypre, VertexMaps *maps) {
  Space vertex_space, edge_space;
  Skeleton vertices, edges;

  PetscFunctionBeginUser;
  *maps = (VertexMaps){.gradient = NULL};
  PetscCall(CurlewSpaceCreate(mesh, CURLEW_H1, 1, 1, 0, NULL, &vertex_space));
  PetscCall(SpaceCreateLike(space, mesh, space->family, 1, &edge_space));
  PetscCall(SkeletonCreate(vertex_space, &vertices));
  PetscCall(SkeletonCreate(edge_space, &edges));
  if (for_hypre) PetscCall(SkeletonCreateGradient(&vertices, &edges, &maps->gradient));
  if (for_hypre && for_hypre->potentials) PetscCall(AssembleOnAllVertices(*for_hypre, &vertices, &maps->potentials));
  for (int d = 0; d < mesh->dim; d++) {
    PetscCall(SkeletonCreateInterpolation(&vertices, &edges, d, &maps->components[d]));
  }
  PetscCall(SkeletonDestroy(&vertices));
  PetscCall(SkeletonDestroy(&edges));
  PetscCall(CurlewSpaceDestroy(&vertex_space));
  PetscCall(CurlewSpaceDestroy(&edge_space));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DestroyVertexMaps(VertexMaps *maps) {
  PetscFunctionBeginUser;
  PetscCall(MatDestroy(&maps->gradient));
  PetscCall(MatDestroy(&maps->potentials));
  for (int d = 0; d < 3; d++) PetscCall(MatDestroy(&maps->components[d]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Join(MPI_Comm comm, PetscInt rows, PetscInt columns, const Mat blocks[], Mat *joined) {
  Mat nest;

  PetscFunctionBeginUser;
  PetscCall(MatCreateNest(comm, rows, NULL, columns, NULL, blocks, &nest));
  PetscCall(MatConvert(nest, MATAIJ, MAT_INITIAL_MATRIX, joined));
  PetscCall(MatDestroy(&nest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The blocks may be singular. A tiny shift keeps their coarse diagonals above rounding. An unknown with an empty row,
// such as a potential where beta is zero, gets a unit diagonal and is cut off from the edges.
static PetscErrorCode Regularize(Mat matrix, Mat prolongation) {
  const double shift = 1e-10;
  Vec diagonal, kept;
  Mat addend;
  double *added, *keeps;
  PetscInt size;

  PetscFunctionBeginUser;
  PetscCall(MatCreateVecs(matrix, &diagonal, &kept));
  PetscCall(MatGetDiagonal(matrix, diagonal));
  PetscCall(VecGetLocalSize(diagonal, &size));
  PetscCall(VecGetArray(diagonal, &added));
  PetscCall(VecGetArrayWrite(kept, &keeps));
  for (PetscInt i = 0; i < size; i++) {
    keeps[i] = added[i] != 0;
    added[i] = added[i] != 0 ? shift * added[i] : 1;
  }
  PetscCall(VecRestoreArrayWrite(kept, &keeps));
  PetscCall(VecRestoreArray(diagonal, &added));
  PetscCall(CreateDiagonalMatrix(diagonal, &addend));  // MatDiagonalSet is slow where there is no entry yet
  PetscCall(MatAXPY(matrix, 1, addend, DIFFERENT_NONZERO_PATTERN));
  PetscCall(MatDestroy(&addend));
  PetscCall(MatDiagonalScale(prolongation, NULL, kept));
  PetscCall(VecDestroy(&diagonal));
  PetscCall(VecDestroy(&kept));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AddAuxiliaryStage(Hierarchy *hierarchy, Space space) {
  const CurlewLevel *stage = LastStage(hierarchy);
  const int dim = space->mesh->dim, count = dim + (stage->gradient != NULL);
  MPI_Comm comm = hierarchy->last_mesh->comm;
  Mat maps[MAX_SPACES], blocks[MAX_SPACES * MAX_SPACES] = {NULL}, prolongation, matrix;
  VertexMaps vertex_maps;

  PetscFunctionBeginUser;
  PetscCall(CreateVertexMaps(space, hierarchy->last_mesh, NULL, &vertex_maps));
  for (int s = 0; s < count; s++) {
    Mat *block = &blocks[s * count + s];
    maps[s] = s < dim ? vertex_maps.components[s] : stage->gradient;
    *block = stage->potentials.matrix;
    if (s < dim) PetscCall(CurlewMatCreateGalerkin(stage->smoother.matrix, maps[s], block));
  }
  PetscCall(Join(comm, 1, count, maps, &prolongation));
  PetscCall(Join(comm, count, count, blocks, &matrix));
  for (int d = 0; d < dim; d++) PetscCall(MatDestroy(&blocks[d * count + d]));
  PetscCall(DestroyVertexMaps(&vertex_maps));
  PetscCall(Regularize(matrix, prolongation));
  HierarchyAppend(hierarchy, prolongation, matrix);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode UseHypreAuxiliarySpaces(PETSC_UNUSED PC pc, PETSC_UNUSED LevelForms forms) {
  PetscFunctionBeginUser;
#if PetscDefined(HAVE_HYPRE)
  VertexMaps maps;
  PetscCall(CreateVertexMaps(forms.form->space, forms.form->space->mesh, &forms, &maps));
  if (maps.potentials) PetscCall(Regularize(maps.potentials, maps.gradient));
  PetscCall(PCHYPRESetType(pc, "ams"));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCHYPRESetDiscreteGradient(pc, maps.gradient));
  PetscCall(PCHYPRESetInterpolations(pc, forms.form->space->mesh->dim, NULL, NULL, NULL, maps.components));
  PetscCall(PCHYPRESetBetaPoissonMatrix(pc, maps.potentials));
  PetscCall(DestroyVertexMaps(&maps));
#endif
  PetscFunctionReturn(PETSC_SUCCESS);
}
