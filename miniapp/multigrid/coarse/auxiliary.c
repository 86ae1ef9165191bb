// Hiptmair and Xu's auxiliary spaces: what a smoother leaves of an error in edge elements is nearly a gradient plus a
// vector field on the vertices. The problems for the potential and for each component form one block-diagonal matrix,
// so that a single cycle of algebraic multigrid serves them all.
#include "miniapp/multigrid/coarse/methods.h"
#include "miniapp/multigrid/coarse/rows.h"
#include "miniapp/multigrid/coarse/skeleton.h"

enum { MAX_SPACES = 4 };

// From every vertex, those on Dirichlet surfaces too, where a field's normal component is free.
typedef struct {
  Mat gradient, components[3];
} VertexMaps;

static PetscErrorCode CreateVertexMaps(System system, Mesh mesh, Mat like, bool with_gradient, VertexMaps *maps) {
  Space vertex_space, edge_space;
  Skeleton vertices, edges;

  PetscFunctionBeginUser;
  *maps = (VertexMaps){.gradient = NULL};
  PetscCall(SpaceCreate(mesh, CURLEW_H1, 1, 1, 0, NULL, &vertex_space));
  PetscCall(SystemCreateSpace(system, mesh, CURLEW_HCURL, 1, &edge_space));
  PetscCall(SkeletonCreate(vertex_space, &vertices));
  PetscCall(SkeletonCreate(edge_space, &edges));
  if (with_gradient) PetscCall(SkeletonCreateGradient(&vertices, &edges, like, &maps->gradient));
  for (int d = 0; d < mesh->dim; d++) {
    PetscCall(SkeletonCreateInterpolation(&vertices, &edges, d, like, &maps->components[d]));
  }
  PetscCall(SkeletonDestroy(&vertices));
  PetscCall(SkeletonDestroy(&edges));
  PetscCall(SpaceDestroy(&vertex_space));
  PetscCall(SpaceDestroy(&edge_space));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode Join(Mat like, PetscInt rows, PetscInt columns, const Mat blocks[], Mat *joined) {
  Mat nest;

  PetscFunctionBeginUser;
  PetscCall(MatCreateNest(PetscObjectComm((PetscObject)like), rows, NULL, columns, NULL, blocks, &nest));
  PetscCall(MatConvert(nest, MATAIJ, MAT_INITIAL_MATRIX, joined));
  PetscCall(MatDestroy(&nest));
  PetscCall(MatMoveBeside(like, joined));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The blocks may be singular. A tiny shift keeps their coarse diagonals above rounding. An unknown with an empty row,
// such as a potential where beta is zero, gets a unit diagonal and is cut off from the edges.
static PetscErrorCode Regularize(Mat matrix, Mat prolongation) {
  const double shift = 1e-10;
  Vec diagonal, kept;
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
  PetscCall(MatAddDiagonal(matrix, diagonal));
  PetscCall(MatDiagonalScale(prolongation, NULL, kept));
  PetscCall(VecDestroy(&diagonal));
  PetscCall(VecDestroy(&kept));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode UseHiptmairXu(KSP ksp, const Settings *settings, System system, const Stage *stage,
                                    const VertexMaps *vertex_maps) {
  const int dim = system->model->dim, count = dim + (stage->gradient != NULL);
  Mat maps[MAX_SPACES], blocks[MAX_SPACES * MAX_SPACES] = {NULL};
  Stage stages[2] = {{.matrix = stage->matrix}};
  KSP auxiliary;

  PetscFunctionBeginUser;
  for (int s = 0; s < count; s++) {
    Mat *block = &blocks[s * count + s];
    maps[s] = s < dim ? vertex_maps->components[s] : stage->gradient;
    *block = stage->potentials;
    if (s < dim) PetscCall(CreateGalerkinProduct(stage->matrix, maps[s], block));
  }
  PetscCall(Join(stage->matrix, 1, count, maps, &stages[0].prolongation));
  PetscCall(Join(stage->matrix, count, count, blocks, &stages[1].matrix));
  for (int d = 0; d < dim; d++) PetscCall(MatDestroy(&blocks[d * count + d]));
  PetscCall(Regularize(stages[1].matrix, stages[0].prolongation));
  PetscCall(MatSetOption(stages[1].matrix, system->symmetric ? MAT_SPD : MAT_SYMMETRIC, system->symmetric));
  PetscCall(UseCycle(ksp, settings, 2, stages, &auxiliary));
  PetscCall(MatDestroy(&stages[0].prolongation));
  PetscCall(MatDestroy(&stages[1].matrix));
  PetscCall(KSPSetOptionsPrefix(auxiliary, "auxiliary_"));
  PetscCall(UseAlgebraicMultigrid(auxiliary, settings));
  PetscCall(KSPSetFromOptions(ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#if PetscDefined(HAVE_HYPRE)
static PetscErrorCode UseHypre(PC pc, int dim, bool has_potentials, VertexMaps *maps) {
  PetscFunctionBeginUser;
  PetscCall(PCHYPRESetType(pc, "ams"));
  PetscCall(PCSetFromOptions(pc));
  PetscCall(PCHYPRESetDiscreteGradient(pc, maps->gradient));
  PetscCall(PCHYPRESetInterpolations(pc, dim, NULL, NULL, NULL, maps->components));
  if (!has_potentials) PetscCall(PCHYPRESetBetaPoissonMatrix(pc, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
#endif

PetscErrorCode UseAuxiliarySpaces(KSP ksp, const Settings *settings, System system, Mesh mesh, const Stage *stage) {
  char chosen[64] = PCMG;
  const char *prefix;
  VertexMaps maps;
  PC pc;

  PetscFunctionBeginUser;
  PetscCall(KSPGetOptionsPrefix(ksp, &prefix));
  PetscCall(PetscOptionsGetString(NULL, prefix, "-pc_type", chosen, sizeof chosen, NULL));
  const bool hypre = !strcmp(chosen, PCHYPRE);
  PetscCall(CreateVertexMaps(system, mesh, stage->matrix, hypre, &maps));
  PetscCall(KSPGetPC(ksp, &pc));
  if (hypre) {
    PetscCall(PCSetType(pc, PCHYPRE));
#if PetscDefined(HAVE_HYPRE)
    PetscCall(UseHypre(pc, mesh->dim, stage->gradient != NULL, &maps));
#endif
  }
  PetscCall(strcmp(chosen, PCMG) ? KSPSetFromOptions(ksp) : UseHiptmairXu(ksp, settings, system, stage, &maps));
  PetscCall(MatDestroy(&maps.gradient));
  for (int d = 0; d < mesh->dim; d++) PetscCall(MatDestroy(&maps.components[d]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
