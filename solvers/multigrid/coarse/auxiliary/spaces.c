// Hiptmair and Xu's auxiliary spaces: what a smoother leaves of an error in edge elements is nearly a gradient plus a
// vector field on the vertices. The problems for each component and for the potential form one matrix, in which they
// are not coupled, so that a single cycle of algebraic multigrid serves them all.
#include "solvers/multigrid/coarse/auxiliary/spaces.h"

#include "forms/derived.h"

PetscErrorCode SkeletonsCreate(CurlewBackend backend, Space space, Mesh mesh, int components, Skeletons *all) {
  Space vertices, edges, potentials;

  PetscFunctionBeginUser;
  PetscCall(CurlewSpaceCreate(mesh, CURLEW_H1, 1, components, 0, NULL, &vertices));
  PetscCall(SpaceCreateLike(space, mesh, space->family, 1, &edges));
  PetscCall(SpaceCreateLike(space, mesh, CURLEW_H1, 1, &potentials));
  PetscCall(SkeletonCreate(backend, vertices, &all->vertices));
  PetscCall(SkeletonCreate(backend, edges, &all->edges));
  PetscCall(SkeletonCreate(backend, potentials, &all->potentials));
  PetscCall(SkeletonFindAxes(&all->edges, &all->axes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SkeletonsDestroy(Skeletons *all) {
  Skeleton *const each[] = {&all->vertices, &all->edges, &all->potentials};

  PetscFunctionBeginUser;
  PetscCall(PetscFree(all->axes));
  for (size_t i = 0; i < PETSC_STATIC_ARRAY_LENGTH(each); i++) {
    PetscCall(CurlewSpaceDestroy(&each[i]->space));
    PetscCall(SkeletonDestroy(each[i]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AddProblem(Sparse matrix, Sparse map, double shift, Sparse *problems) {
  Sparse transpose, problem;

  PetscFunctionBeginUser;
  PetscCall(SparseTranspose(map, &transpose));
  PetscCall(SparseGalerkin(transpose, matrix, map, &problem));
  PetscCall(SparseDestroy(&transpose));
  PetscCall(CsrScaleDiagonal(problem->backend, problem->local.csr, 1 + shift, NULL));
  PetscCall(SparseAccumulate(&problem, problems));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int PotentialComponent(const Skeletons *skeletons) {
  return skeletons->vertices.space->components - 1;
}

static PetscErrorCode AddPotentials(const CurlewLevel *stage, const Skeletons *skeletons, Sparse *maps,
                                    Sparse *problems) {
  Sparse matrix, gradient, selection, map;

  PetscFunctionBeginUser;
  PetscCall(GetStored(stage->potentials.matrix, &matrix, NULL));
  PetscCall(GetStored(stage->gradient, &gradient, NULL));
  PetscCall(
      SkeletonCreateSelection(&skeletons->vertices, PotentialComponent(skeletons), &skeletons->potentials, &selection));
  PetscCall(AddProblem(matrix, selection, POTENTIAL_SHIFT, problems));
  PetscCall(SparseMultiply(gradient, selection, &map));
  PetscCall(SparseAccumulate(&map, maps));
  PetscCall(SparseDestroy(&selection));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A long or floating electrode has fields of little energy, as a transmission line does: they leave its surface with a
// strength that varies slowly along it. No potential that is zero there gives them, and no smooth vector field does
// where the electrode is thin. Potentials on the surface itself do, less their gradients along it.
static PetscErrorCode AddSurfacePotentials(Sparse matrix, const Skeletons *skeletons, Sparse *maps, Sparse *problems) {
  Sparse map;

  PetscFunctionBeginUser;
  PetscCall(SkeletonCreateFixedGradient(&skeletons->vertices, PotentialComponent(skeletons), &skeletons->potentials,
                                        &skeletons->edges, &map));
  PetscCall(AddProblem(matrix, map, FIELD_SHIFT, problems));
  PetscCall(SparseAccumulate(&map, maps));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// One problem for each of the fields, which are on the edges, from the component `first` on.
static PetscErrorCode AddFields(Sparse matrix, const Skeletons *skeletons, const double fields[], int first,
                                Sparse *maps, Sparse *problems) {
  const Skeleton *edges = &skeletons->edges;

  PetscFunctionBeginUser;
  for (int d = 0; d < edges->space->mesh->dim; d++) {
    Sparse map;
    PetscCall(SkeletonCreateInterpolation(&skeletons->vertices, first + d, edges,
                                          fields + (size_t)d * edges->space->owned, &map));
    PetscCall(AddProblem(matrix, map, FIELD_SHIFT, problems));
    PetscCall(SparseAccumulate(&map, maps));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AddAuxiliaryStage(Hierarchy *hierarchy, Form form) {
  const double overlap = 1.4;  // the spaces share some fields, which the sum of their corrections would overshoot
  const CurlewLevel *stage = LastStage(hierarchy);
  const int dim = form->space->mesh->dim;
  const bool potentials = stage->gradient, bends = potentials && ConductorsBendFields(form);
  Sparse matrix, maps = NULL, problems = NULL;
  Skeletons skeletons;

  PetscFunctionBeginUser;
  PetscCall(GetStored(stage->smoother.matrix, &matrix, NULL));
  PetscCall(SkeletonsCreate(matrix->backend, form->space, hierarchy->last_mesh, dim * (1 + bends) + 1, &skeletons));
  PetscCall(AddFields(matrix, &skeletons, skeletons.axes, 0, &maps, &problems));
  if (bends) PetscCall(BendAxes(form, stage, &skeletons));
  if (bends) PetscCall(AddFields(matrix, &skeletons, skeletons.axes, dim, &maps, &problems));
  if (potentials) PetscCall(AddPotentials(stage, &skeletons, &maps, &problems));
  if (form->space->num_dirichlet) PetscCall(AddSurfacePotentials(matrix, &skeletons, &maps, &problems));
  PetscCall(SkeletonsDestroy(&skeletons));
  PetscCheck(problems, PETSC_COMM_SELF, PETSC_ERR_PLIB, "A mesh has at least one axis");
  PetscCall(CsrScale(problems->backend, problems->local.csr, overlap));
  PetscCall(HierarchyAppend(hierarchy, &maps, &problems));
  PetscFunctionReturn(PETSC_SUCCESS);
}
