#include "solvers/singular/projection.h"

#include <math.h>

#include "forms/matrix.h"
#include "solvers/singular/curl_free.h"

PetscErrorCode IncompatibilityCreate(Mesh mesh, Incompatibility *part) {
  PetscFunctionBeginUser;
  PetscCall(ComponentsCreate(mesh, NULL, &part->pieces));
  PetscCall(PetscCalloc2(part->pieces.count, &part->squares, part->pieces.count, &part->volumes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode IncompatibilityDestroy(Incompatibility *part) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree2(part->squares, part->volumes));
  PetscCall(ComponentsDestroy(&part->pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The null space of H1 is the constants on each floating piece.
static PetscErrorCode RemoveConstants(Form form, Vec load, Incompatibility *part) {
  const NodeSets *sets = &form->floating;
  const int components = form->space->components;
  CurlewTerm unit = {.built_in = "mass", .coefficients = {{"u", NULL}}};
  double *ones, *net, *sizes;
  Vec integrals;

  PetscFunctionBeginUser;
  PetscCall(PetscCalloc3(components, &ones, sets->count, &net, sets->count, &sizes));
  for (int c = 0; c < components; c++) ones[c] = 1;
  PetscCall(CurlewCoefficientCreateUniform(form, components, ones, &unit.coefficients[0].values));
  PetscCall(MatCreateVecs(form->matrix, NULL, &integrals));
  PetscCall(CurlewFormAddLoad(form, &unit, integrals));
  PetscCall(CurlewCoefficientDestroy(&unit.coefficients[0].values));
  PetscCall(NodeSetsAddProducts(sets, load, NULL, net));
  PetscCall(NodeSetsAddProducts(sets, integrals, NULL, sizes));
  PetscCall(NodeSetsRemoveSums(sets, integrals, load));
  PetscCall(VecDestroy(&integrals));
  for (int s = 0; s < sets->count; s++) {
    part->volumes[s / components] = sets->sizes[s] > 0 ? sizes[s] : INFINITY;
    part->squares[s / components] += PetscSqr(net[s]) / part->volumes[s / components];
  }
  PetscCall(PetscFree3(ones, net, sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The null space of H(curl) is the fields with no curl that vanish in conductors: gradients, and harmonic fields.
static PetscErrorCode RemoveCurlFree(Form form, KSP ksp, ProjectionJudge judge, Vec load, Incompatibility *part) {
  Gradients gradients;
  Vec original, removed;

  PetscFunctionBeginUser;
  PetscCall(GradientsCreate(form, ksp, part, &gradients));
  PetscCall(MatCreateVecs(form->matrix, &removed, &original));
  PetscCall(VecCopy(load, original));
  PetscCall(GradientsRemoveDivergence(&gradients, load, removed));
  if (judge.judge) PetscCall(judge.judge(judge.context, removed));
  PetscCall(VecDestroy(&removed));
  PetscCall(RemoveHarmonicFields(&gradients, judge, original, load));
  PetscCall(VecDestroy(&original));
  PetscCall(GradientsDestroy(&gradients));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode RemoveIncompatible(Form form, KSP ksp, ProjectionJudge judge, Vec load, Incompatibility *part) {
  return CurlewFamilyGetInfo(form->space->family)->previous ? RemoveCurlFree(form, ksp, judge, load, part)
                                                            : RemoveConstants(form, load, part);
}

PetscErrorCode CurlewFormMakeCompatible(Form form, KSP ksp, Vec load, double *incompatible) {
  Incompatibility part;

  PetscFunctionBeginUser;
  *incompatible = 0;
  PetscCall(FormCheckVectors(form, NULL, load));
  PetscCall(CurlewFormGetMatrix(form, NULL));
  if (!form->traits.singular) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCheck(form->traits.symmetric, form->space->mesh->comm, PETSC_ERR_SUP, "The form must be symmetric");
  PetscCall(IncompatibilityCreate(form->space->mesh, &part));
  PetscCall(RemoveIncompatible(form, ksp, (ProjectionJudge){NULL, NULL}, load, &part));
  for (int p = 0; p < part.pieces.count; p++) *incompatible += part.squares[p];
  *incompatible = sqrt(fabs(*incompatible));
  PetscCall(IncompatibilityDestroy(&part));
  PetscFunctionReturn(PETSC_SUCCESS);
}
