#include "miniapp/solver/gaps.h"

#include <math.h>

#include "miniapp/model/groups.h"
#include "miniapp/system/formula.h"

static PetscErrorCode MeasureByCell(System system, Vec field, double squares[], double volumes[]) {
  Model model = system->model;
  const Expression integrands[] = {ModelSquareVariables(model, VARIABLE_VALUE, model->value_size), EXPRESSION_ONE};
  Field integrals;
  Vec local;

  PetscFunctionBeginUser;
  PetscCall(DiscretizationCreateLocalVector(system->discretization, &local));
  PetscCall(CurlewFormGlobalToLocal(system->form, field, local));
  PetscCall(
      FormulaCreateField(system->discretization, model, (Formula){2, integrands, local}, FIELD_INTEGRALS, &integrals));
  PetscCall(FieldAddByCell(integrals, 0, system->space->mesh, squares));
  PetscCall(FieldAddByCell(integrals, 1, system->space->mesh, volumes));
  PetscCall(CurlewCoefficientDestroy(&integrals));
  PetscCall(VecDestroy(&local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Beside a surface that the current crosses, as at a facet or a blunt corner, the removed field has at most half of it.
PetscErrorCode RefuseGaps(System system, const Components *pieces, const double source_squares[], Vec removed) {
  const double bridging = 0.6;
  Mesh mesh = system->space->mesh;
  double *squares, *volumes, *strongest;
  Label place;
  bool *gaps;

  PetscFunctionBeginUser;
  if (!DataIsZero(&system->model->neumann)) PetscFunctionReturn(PETSC_SUCCESS);  // a sheet has no density to compare
  PetscCall(PetscCalloc4(mesh->cells, &squares, mesh->cells, &volumes, pieces->count, &strongest, mesh->cells, &gaps));
  PetscCall(MeasureByCell(system, removed, squares, volumes));
  for (PetscInt c = 0; c < mesh->cells; c++)
    strongest[pieces->cells[c]] = fmax(strongest[pieces->cells[c]], source_squares[c] / volumes[c]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, strongest, pieces->count, MPI_DOUBLE, MPI_MAX, mesh->comm));
  for (PetscInt c = 0; c < mesh->cells; c++) {
    const double least = PetscSqr(bridging) * strongest[pieces->cells[c]] * volumes[c];
    gaps[c] = source_squares[c] == 0 && least > 0 && squares[c] > least;
  }
  PetscCall(RegionsLocate(mesh, gaps, &place));
  PetscCall(PetscFree4(squares, volumes, strongest, gaps));
  PetscCheck(!place.text[0], mesh->comm, PETSC_ERR_USER_INPUT,
             "The problem has no solution, since the current of the source is broken by a gap in %s, where beta = 0; "
             "close the circuit",
             place.text);
  PetscFunctionReturn(PETSC_SUCCESS);
}
