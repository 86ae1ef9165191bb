// A constant on a conductor that touches no Dirichlet surface is a null vector, and coarse levels would divide its
// rounding by almost nothing. So one vertex of each such conductor gets twice its diagonal.
#include "solvers/multigrid/coarse/hierarchy.h"

#include "forms/null_space.h"
#include "operators/runtime/threads.h"

static PetscErrorCode MarkFirstVertices(const Components *conductors, Space space, bool marks[]) {
  Mesh mesh = space->mesh;
  bool *grounded;

  PetscFunctionBeginUser;
  PetscCall(ComponentsFindAnchored(conductors, space, &grounded));
  PARALLEL_FOR(e, mesh->entities) {
    const int conductor = conductors->entities[e];
    if (mesh->entity_shapes[e] != CURLEW_POINT || space->entity_starts[e] >= space->owned) continue;
    marks[space->entity_starts[e]] = conductor != NO_COMPONENT && !grounded[conductor] &&
                                     mesh->vertex_ids[e] == conductors->first_vertices[conductor];
  }
  PetscCall(PetscFree(grounded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AssemblePotentials(LevelForms forms, Sparse *matrix) {
  Space space = forms.potentials->space;
  Components conductors;
  bool *marks;

  PetscFunctionBeginUser;
  PetscCall(FormGetEntries(forms.potentials, matrix));
  PetscCall(FormFindConductors(forms.form, &conductors));
  PetscCall(PetscCalloc1(space->owned, &marks));
  PetscCall(MarkFirstVertices(&conductors, space, marks));
  PetscCall(CsrScaleDiagonal((*matrix)->backend, (*matrix)->local.csr, 2, marks));
  PetscCall(PetscFree(marks));
  PetscCall(ComponentsDestroy(&conductors));
  PetscFunctionReturn(PETSC_SUCCESS);
}
