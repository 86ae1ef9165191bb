// A constant on a conductor that touches no Dirichlet surface is a null vector, and coarse levels would divide its
// rounding by almost nothing. So one vertex of each such conductor gets twice its diagonal.
#include "solvers/multigrid/coarse/hierarchy.h"

#include "forms/null_space.h"

// Leaves the diagonal at those vertices, and zero elsewhere.
static PetscErrorCode KeepFirstVertices(const Components *conductors, Space space, Vec diagonal) {
  Mesh mesh = space->mesh;
  double *values;
  bool *grounded;

  PetscFunctionBeginUser;
  PetscCall(ComponentsFindAnchored(conductors, space, &grounded));
  PetscCall(VecGetArray(diagonal, &values));
  for (PetscInt e = 0; e < mesh->entities; e++) {
    const int conductor = conductors->entities[e];
    if (mesh->entity_shapes[e] != CURLEW_POINT || space->entity_starts[e] >= space->owned) continue;
    if (conductor == NO_COMPONENT || grounded[conductor] ||
        mesh->vertex_ids[e] != conductors->first_vertices[conductor])
      values[space->entity_starts[e]] = 0;
  }
  PetscCall(VecRestoreArray(diagonal, &values));
  PetscCall(PetscFree(grounded));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode AssemblePotentials(LevelForms forms, Mat *matrix) {
  Components conductors;
  Vec added;

  PetscFunctionBeginUser;
  PetscCall(FormCreateAssembled(forms.potentials, CURLEW_HOST, matrix));
  PetscCall(FormFindConductors(forms.form, &conductors));
  PetscCall(MatCreateVecs(*matrix, NULL, &added));
  PetscCall(MatGetDiagonal(*matrix, added));
  PetscCall(KeepFirstVertices(&conductors, forms.potentials->space, added));
  PetscCall(MatDiagonalSet(*matrix, added, ADD_VALUES));
  PetscCall(VecDestroy(&added));
  PetscCall(ComponentsDestroy(&conductors));
  PetscFunctionReturn(PETSC_SUCCESS);
}
