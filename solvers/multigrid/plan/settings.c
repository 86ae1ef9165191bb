#include "solvers/multigrid/plan/plan.h"

const CurlewMultigridSettings default_multigrid_settings = {.single_precision = PETSC_BOOL3_UNKNOWN,
                                                            .schwarz = PETSC_BOOL3_UNKNOWN,
                                                            .patches = PETSC_BOOL3_UNKNOWN,
                                                            .probe = PETSC_BOOL3_UNKNOWN,
                                                            .geometric = PETSC_BOOL3_UNKNOWN,
                                                            .gamg = PETSC_BOOL3_UNKNOWN,
                                                            .direct_size = 500};

static PetscErrorCode ReadSwitch(PetscOptionItems PetscOptionsObject, const char name[], const char help[],
                                 PetscBool3 *choice) {
  PetscBool value = PetscBool3ToBool(*choice), given;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsBool(name, help, NULL, value, &value, &given));
  if (given) *choice = PetscBoolToBool3(value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadSmoothing(PetscOptionItems PetscOptionsObject, const char steps[], const char range[],
                                    CurlewSmoothing *smoothing) {
  PetscInt num_steps = CURLEW_MAX_DEGREE, num_ranges = CURLEW_MAX_DEGREE;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsIntArray(steps, "Chebyshev steps, by level", NULL, smoothing->steps, &num_steps, NULL));
  PetscCall(PetscOptionsRealArray(range, "Largest over least eigenvalue smoothed, by level", NULL, smoothing->ranges,
                                  &num_ranges, NULL));
  if (num_steps) smoothing->num_steps = num_steps;
  if (num_ranges) smoothing->num_ranges = num_ranges;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode MultigridSettingsRead(PetscOptionItems PetscOptionsObject, CurlewMultigridSettings *s) {
  PetscInt count = CURLEW_MAX_DEGREE;
  PetscBool given;

  PetscFunctionBeginUser;
  PetscCall(ReadSwitch(PetscOptionsObject, "-multigrid_single", "Allow single precision", &s->single_precision));
  PetscCall(ReadSwitch(PetscOptionsObject, "-multigrid_schwarz", "Smooth with each cell's own solve", &s->schwarz));
  PetscCall(ReadSwitch(PetscOptionsObject, "-multigrid_patches", "Solve exactly around bad cells", &s->patches));
  PetscCall(ReadSwitch(PetscOptionsObject, "-multigrid_probe", "Store no matrix on a box's own lattice", &s->probe));
  PetscCall(ReadSwitch(PetscOptionsObject, "-multigrid_geometric", "Coarsen a box or a refined mesh", &s->geometric));
  PetscCall(ReadSwitch(PetscOptionsObject, "-multigrid_gamg", "Let GAMG find the algebraic levels", &s->gamg));
  PetscCall(PetscOptionsRangeInt("-multigrid_direct_size", "Largest matrix to invert", NULL, s->direct_size,
                                 &s->direct_size, NULL, 0, 10000));
  PetscCall(PetscOptionsIntArray("-multigrid_degrees", "The levels' degrees", NULL, s->degrees, &count, &given));
  if (given) s->num_degrees = PetscMax(count, 1);
  PetscCall(ReadSmoothing(PetscOptionsObject, "-multigrid_steps", "-multigrid_range", &s->smoothing));
  PetscCall(ReadSmoothing(PetscOptionsObject, "-multigrid_potential_steps", "-multigrid_potential_range",
                          &s->potential_smoothing));
  PetscCall(PetscOptionsString("-coarse_pc_type", "PETSc's solver for degree 1", NULL, s->coarse_type, s->coarse_type,
                               sizeof s->coarse_type, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}
