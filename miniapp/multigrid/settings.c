#include "miniapp/multigrid/settings.h"

#include <math.h>

#include "miniapp/multigrid/cell_sizes.h"

static bool IsCurl(System system) {
  return system->space->family == CURLEW_HCURL;
}

// Rounding in the curl term must not drown the term in beta, which alone holds the gradients. A singular problem needs
// a cycle that is linear to the last digits, for the projection of its source.
static PetscBool SinglePrecisionSuffices(System system, CellSizes sizes) {
  const double least_mass_share = 1e-8, most_contrast = 1e4;
  const FieldSummary alpha = system->ranges[ALPHA], beta = system->ranges[BETA];
  const double spacing = sizes.least_width / PetscSqr(system->space->degree);

  if (system->singular || system->options->qfunction || alpha.most > most_contrast * alpha.least) return PETSC_FALSE;
  if (system->space->family == CURLEW_H1 && system->anchored) return PETSC_TRUE;
  return beta.least * PetscSqr(spacing) >= least_mass_share * alpha.most;
}

// Beyond about this range, so many steps would damp no part of it well.
static double RangeOf(PetscInt steps) {
  return fmax(1.5 * (double)steps * (double)steps, 3);
}

// The diagonal smooths less well on a simplex, where a lower degree is also much cheaper.
static int NextDegree(int degree, bool tensor) {
  return tensor ? (degree + 1) / 2 : (3 * degree + 1) / 4;
}

// Stretched cells widen the part of the spectrum that coarser levels miss. More steps then cost about as much as the
// iterations that they save, and spare the work in double precision and on the coarse levels.
static void ChooseDefaults(System system, CellSizes sizes, Settings *settings) {
  const double fewest = 2, most = 16;
  const double fitted = fmax(2.1 * sqrt(sizes.mean_stretch) - 0.15, sizes.mean_stretch);  // to measured counts
  const PetscInt steps = (PetscInt)fmin(fmax(round(fitted), fewest), most);
  const PetscInt coarse_steps = steps + IsCurl(system);  // the additive form of Hiptmair's smoother is the weaker

  *settings = (Settings){.single_precision = SinglePrecisionSuffices(system, sizes),
                         .geometric = PETSC_TRUE,
                         .direct_size = 500,
                         .coarse_steps = coarse_steps,
                         .coarse_cycles = 1};
  for (int degree = system->space->degree;; degree = NextDegree(degree, system->space->mesh->tensor)) {
    settings->degrees[settings->num_degrees++] = degree;
    if (degree == 1) break;
  }
  for (int l = 0; l < MAX_DEGREES; l++) {
    const PetscInt extra = system->space->mesh->tensor ? 0 : PetscMax(settings->degrees[l] - 3, 0);
    settings->smoothing.steps[l] = steps + extra + (IsCurl(system) && steps > 2);
    settings->potential_smoothing.steps[l] = PetscMax(steps - 1, 2) + extra;
  }
}

static PetscErrorCode ReadDegrees(MPI_Comm comm, PetscOptionItems PetscOptionsObject, Settings *settings) {
  const PetscInt finest = settings->degrees[0];
  PetscInt count = MAX_DEGREES, *degrees = settings->degrees;
  PetscBool given;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsIntArray("-degrees", "The levels' degrees", NULL, degrees, &count, &given));
  if (!given) PetscFunctionReturn(PETSC_SUCCESS);
  bool valid = count > 0 && degrees[0] == finest && degrees[count - 1] == 1;
  for (PetscInt l = 1; l < count; l++) valid &= degrees[l] < degrees[l - 1];
  PetscCheck(valid, comm, PETSC_ERR_USER_INPUT, "-multigrid_degrees must fall from -degree to 1, as in 4,2,1");
  settings->num_degrees = count;
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The last value of a list holds for the remaining levels.
static PetscErrorCode ReadSmoothing(MPI_Comm comm, PetscOptionItems PetscOptionsObject, const char steps[],
                                    const char range[], Smoothing *smoothing) {
  PetscInt num_steps = MAX_DEGREES, num_ranges = MAX_DEGREES;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsIntArray(steps, "Chebyshev steps, by level", NULL, smoothing->steps, &num_steps, NULL));
  PetscCall(PetscOptionsRealArray(range, "Largest over least eigenvalue smoothed, by level", NULL, smoothing->range,
                                  &num_ranges, NULL));
  for (int l = 0; l < MAX_DEGREES; l++) {
    if (num_steps && l >= num_steps) smoothing->steps[l] = smoothing->steps[l - 1];
    if (!num_ranges) smoothing->range[l] = RangeOf(smoothing->steps[l]);
    if (num_ranges && l >= num_ranges) smoothing->range[l] = smoothing->range[l - 1];
    PetscCheck(smoothing->steps[l] >= 1 && smoothing->steps[l] <= 1000 && smoothing->range[l] > 1 &&
                   isfinite(smoothing->range[l]),
               comm, PETSC_ERR_USER_INPUT, "-multigrid_%s must be from 1 to 1000, and -multigrid_%s above 1", steps + 1,
               range + 1);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadCoarse(MPI_Comm comm, PetscOptionItems PetscOptionsObject, Settings *s) {
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsBool("-geometric", "Coarsen a box or a refined mesh", NULL, s->geometric, &s->geometric, NULL));
  PetscCall(PetscOptionsRangeInt("-direct_size", "Largest matrix to invert", NULL, s->direct_size, &s->direct_size,
                                 NULL, 0, 10000));
  PetscCall(PetscOptionsBoundedInt("-coarse_steps", "Chebyshev steps on assembled levels", NULL, s->coarse_steps,
                                   &s->coarse_steps, NULL, 1));
  s->coarse_range = RangeOf(s->coarse_steps);
  PetscCall(PetscOptionsReal("-coarse_range", "Their range", NULL, s->coarse_range, &s->coarse_range, NULL));
  PetscCall(PetscOptionsBoundedInt("-coarse_cycles", "Cycles at degree 1 in each of the whole", NULL, s->coarse_cycles,
                                   &s->coarse_cycles, NULL, 1));
  PetscCheck(s->coarse_range > 1, comm, PETSC_ERR_USER_INPUT, "-multigrid_coarse_range must be above 1");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SettingsRead(System system, Settings *settings) {
  MPI_Comm comm = system->space->mesh->comm;
  CellSizes sizes;

  PetscFunctionBeginUser;
  PetscCall(MeasureCells(system->space->mesh, &sizes));
  PetscCall(PetscInfo(NULL, "The cells' mean stretch is %g\n", sizes.mean_stretch));
  ChooseDefaults(system, sizes, settings);
  PetscOptionsBegin(comm, "multigrid_", "Curlew's multigrid", NULL);
  PetscCall(ReadDegrees(comm, PetscOptionsObject, settings));
  PetscCall(ReadSmoothing(comm, PetscOptionsObject, "-steps", "-range", &settings->smoothing));
  PetscCall(
      ReadSmoothing(comm, PetscOptionsObject, "-potential_steps", "-potential_range", &settings->potential_smoothing));
  PetscCall(PetscOptionsBool("-single", "Allow single precision in the cycle", NULL, settings->single_precision,
                             &settings->single_precision, NULL));
  PetscCall(ReadCoarse(comm, PetscOptionsObject, settings));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}
