#include "solvers/multigrid/settings.h"

#include <math.h>

#include "solvers/multigrid/cell_sizes.h"
#include "solvers/multigrid/schwarz.h"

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

// Beyond about this range, so many steps would damp no part of it well. Schwarz leaves few eigenvalues near the
// largest.
static double RangeOf(PetscInt steps, bool schwarz) {
  return fmax((schwarz ? 5.5 : 1.5) * (double)steps * (double)steps, 3);
}

// The diagonal of a Lobatto basis misses more as the degree rises and the cells stretch. Schwarz's model has no term in
// beta, and knows nothing of a user's physics.
static bool SchwarzPays(System system, CellSizes sizes) {
  Space space = system->space;
  const double reaction = system->physics.uses[ROLE_V] ? system->ranges[BETA].most * PetscSqr(sizes.mean_width) : 0;

  return space->degree >= 5 && sizes.mean_stretch >= 2 && SchwarzApplies(space) && system->physics.uses[ROLE_DV] &&
         !system->options->qfunction && reaction <= system->ranges[ALPHA].least;
}

// The diagonal smooths less well on a simplex, where a lower degree is also much cheaper. Levels with Schwarz are for
// stretched cells, on which smaller falls pay too.
static int NextDegree(int degree, bool tensor, bool schwarz) {
  return schwarz ? PetscMax(degree - 2, 1) : tensor ? (degree + 1) / 2 : (3 * degree + 1) / 4;
}

static void ChooseMethods(System system, CellSizes sizes, Settings *settings) {
  const PetscInt large = 100000;  // cells, from which assembly on the host takes longer than a few solves on a GPU
  const bool gpu = CurlewBackendGetInfo(system->discretization->backend)->type == CURLEW_CUDA;

  *settings = (Settings){.least_width = sizes.least_width,
                         .single_precision = SinglePrecisionSuffices(system, sizes),
                         .schwarz = SchwarzPays(system, sizes),
                         .geometric = PETSC_TRUE,
                         .probe = gpu && system->space->mesh->global_cells >= large,
                         .direct_size = 500};
}

static void ChooseDegrees(Space space, Settings *settings) {
  settings->num_degrees = 0;
  for (int degree = space->degree;; degree = NextDegree(degree, space->mesh->tensor, settings->schwarz)) {
    settings->degrees[settings->num_degrees++] = degree;
    if (degree == 1) break;
  }
}

// The children of a distorted quad or hex approach the shapes of its corners, so the worst get worse. Those of a
// simplex keep their shapes.
static int CountWorseningRefinements(Mesh mesh, double stretch) {
  const double distorted = 1.6;
  const int most = 3;
  int count = 0;

  if (!mesh->tensor || stretch < distorted) return 0;
  for (; mesh->coarser; mesh = mesh->coarser) count += mesh->lineage.uniform;
  return PetscMin(count, most);
}

// Stretched cells widen the part of the spectrum that coarser levels miss. More steps then cost about as much as the
// iterations that they save, and spare the work in double precision. Steps on coarser levels are cheap, and keep the
// count from growing with their number. The formulas are fitted to measured counts.
static void ChooseSteps(System system, double stretch, Settings *settings) {
  const double fewest = 2, most = 16;
  const double fitted = settings->schwarz ? 1.5 * sqrt(stretch) : fmax(2.1 * sqrt(stretch) - 0.15, stretch);
  const PetscInt steps =
      (PetscInt)fmin(fmax(round(fitted), fewest), most) + CountWorseningRefinements(system->space->mesh, stretch);

  for (int l = 0; l < MAX_DEGREES; l++) {
    const PetscInt for_degree = system->space->mesh->tensor ? 0 : PetscMax(settings->degrees[l] - 3, 0);
    const PetscInt for_depth = settings->schwarz ? l >= 2 : PetscMin(l, 2);
    settings->potential_smoothing.steps[l] = steps + for_degree + for_depth;
    settings->smoothing.steps[l] = settings->potential_smoothing.steps[l] + (IsCurl(system) && steps > 2);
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
                                    const char range[], bool schwarz, Smoothing *smoothing) {
  PetscInt num_steps = MAX_DEGREES, num_ranges = MAX_DEGREES;

  PetscFunctionBeginUser;
  PetscCall(PetscOptionsIntArray(steps, "Chebyshev steps, by level", NULL, smoothing->steps, &num_steps, NULL));
  PetscCall(PetscOptionsRealArray(range, "Largest over least eigenvalue smoothed, by level", NULL, smoothing->range,
                                  &num_ranges, NULL));
  for (int l = 0; l < MAX_DEGREES; l++) {
    if (num_steps && l >= num_steps) smoothing->steps[l] = smoothing->steps[l - 1];
    if (!num_ranges) smoothing->range[l] = RangeOf(smoothing->steps[l], schwarz);
    if (num_ranges && l >= num_ranges) smoothing->range[l] = smoothing->range[l - 1];
    PetscCheck(smoothing->steps[l] >= 1 && smoothing->steps[l] <= 1000 && smoothing->range[l] > 1 &&
                   isfinite(smoothing->range[l]),
               comm, PETSC_ERR_USER_INPUT, "-multigrid_%s must be from 1 to 1000, and -multigrid_%s above 1", steps + 1,
               range + 1);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ReadMethods(Space space, PetscOptionItems PetscOptionsObject, Settings *s) {
  PetscFunctionBeginUser;
  PetscCall(PetscOptionsBool("-single", "Allow single precision in the cycle", NULL, s->single_precision,
                             &s->single_precision, NULL));
  PetscCall(PetscOptionsBool("-schwarz", "Smooth with each cell's own solve", NULL, s->schwarz, &s->schwarz, NULL));
  PetscCheck(!s->schwarz || SchwarzApplies(space), space->mesh->comm, PETSC_ERR_USER_INPUT,
             "-multigrid_schwarz is only for H1 on quads and hexes; leave it out");
  PetscCall(PetscOptionsBool("-probe", "Store no matrix on a box's own lattice", NULL, s->probe, &s->probe, NULL));
  PetscCall(PetscOptionsBool("-geometric", "Coarsen a box or a refined mesh", NULL, s->geometric, &s->geometric, NULL));
  PetscCall(PetscOptionsRangeInt("-direct_size", "Largest matrix to invert", NULL, s->direct_size, &s->direct_size,
                                 NULL, 0, 10000));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Refinement lowers the mean stretch, but not that of the worst cells.
static PetscErrorCode MeasureMesh(Mesh mesh, CellSizes *sizes) {
  CellSizes unrefined;

  PetscFunctionBeginUser;
  PetscCall(MeasureCells(mesh, sizes, NULL));
  if (!mesh->coarser) PetscFunctionReturn(PETSC_SUCCESS);
  while (mesh->coarser) mesh = mesh->coarser;
  PetscCall(MeasureCells(mesh, &unrefined, NULL));
  sizes->mean_stretch = fmax(sizes->mean_stretch, unrefined.mean_stretch);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode SettingsRead(System system, Settings *settings) {
  MPI_Comm comm = system->space->mesh->comm;
  CellSizes sizes;

  PetscFunctionBeginUser;
  PetscCall(MeasureMesh(system->space->mesh, &sizes));
  PetscCall(PetscInfo(NULL, "The cells' mean stretch is %g\n", sizes.mean_stretch));
  ChooseMethods(system, sizes, settings);
  PetscOptionsBegin(comm, "multigrid_", "Curlew's multigrid", NULL);
  PetscCall(ReadMethods(system->space, PetscOptionsObject, settings));
  ChooseDegrees(system->space, settings);
  PetscCall(ReadDegrees(comm, PetscOptionsObject, settings));
  ChooseSteps(system, sizes.mean_stretch, settings);
  PetscCall(ReadSmoothing(comm, PetscOptionsObject, "-steps", "-range", settings->schwarz, &settings->smoothing));
  PetscCall(ReadSmoothing(comm, PetscOptionsObject, "-potential_steps", "-potential_range", false,
                          &settings->potential_smoothing));
  PetscOptionsEnd();
  PetscFunctionReturn(PETSC_SUCCESS);
}
