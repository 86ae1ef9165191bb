// The terms follow what the program allocates. Those of multigrid and of PETSc's matrices are fitted to measured peaks.
#include "miniapp/model/size/footprint.h"

#include <math.h>

#include "solvers/multigrid/plan/plan.h"

// On the CPU backend, the backend's memory is the host's too.
typedef struct {
  double host, backend;  // from set-up on
  double passing;        // on the host, for a while during set-up
  double vectors;        // on the backend, after set-up
} Bytes;

double MethodCountUnknowns(const Method *method, const Census *census) {
  return method->problem->components * CensusOfSpace(census, method->problem->family, method->options->degree).unknowns;
}

// With the meshes that it was refined from, and a space's table of entities.
static double CountMeshBytes(const Census *census) {
  double bytes = sizeof(double) * census->coordinates;

  for (CurlewShape shape = 0; (int)shape < CURLEW_NUM_SHAPES; shape++) {
    const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
    bytes += census->entities[shape] * (reference->dim < census->dim ? 13 : 8 + 4 * reference->first[census->dim]);
  }
  return bytes * (1 + census->coarser_cells / CensusCountCells(census));
}

// For each unknown of each cell. On tets and prisms, edge elements mix theirs in pairs.
static double CountPackedBytes(const Census *census, CurlewFamily family, int degree) {
  return CurlewFamilyGetInfo(family)->oriented && degree > 1 && !CensusIsTensor(census) ? 8 : 4;
}

// The host keeps the offsets and orientations, and kernels read a packed copy, except of plain offsets on the CPU.
static void AddOperator(const Method *method, const Census *census, Bytes *bytes) {
  const CurlewFamily family = method->problem->family;
  const int degree = method->options->degree, dim = census->dim;
  const double count = CensusOfSpace(census, family, degree).cell_unknowns;
  const double packed = CountPackedBytes(census, family, degree);
  const double geometry = 8 * (census->affine ? CensusCountCells(census) * dim * (dim + 1) : census->coordinates);
  const double indices = count * (!CurlewFamilyGetInfo(family)->oriented ? 4 : packed == 4 ? 5 : 7);

  bytes->host += indices;
  bytes->backend += geometry + (!CurlewFamilyGetInfo(family)->oriented && !method->on_gpu ? 0 : packed * count);
  if (method->on_gpu) bytes->passing = fmax(bytes->passing, geometry - indices);
}

// The host's peak, from the cells' matrices through a list of entries to PETSc's matrix.
static double CountAssemblyBytes(SpaceCensus space) {
  const double index = sizeof(PetscInt);

  return fmax(8 * space.cell_entries + (8 + 2 * index) * space.entries + 4 * space.cell_unknowns,
              (36 + index) * space.entries);
}

static void AddMatrix(const Method *method, const Census *census, Bytes *bytes) {
  const SpaceCensus space = CensusOfSpace(census, method->problem->family, method->options->degree);
  const double blocks = PetscSqr(method->problem->components);

  bytes->passing = fmax(bytes->passing, blocks * CountAssemblyBytes(space));
  if (method->on_gpu) bytes->backend += blocks * 32 * space.entries;
}

static MultigridProblem DescribeProblem(const Method *method, const Census *census) {
  const Options *options = method->options;
  const Problem *problem = method->problem;
  const int q_extra = options->q_extra != OPTION_UNSET ? options->q_extra : problem->q_extra;

  return (MultigridProblem){
      .shape = {problem->family, options->degree, problem->components, options->degree + 1 + q_extra,
                CensusIsTensor(census), problem->alpha != 0, method->on_gpu, options->deterministic},
      .cells = CensusCountCells(census),
      .lattice = !options->mesh && census->coarser_cells == 0};
}

// Each degree above 1 has a smoother's vectors, and indices for the transfers. With probing, the first matrix is that
// of the next coarser lattice.
static PetscErrorCode AddLevels(const Method *method, const Census *census, Bytes *bytes) {
  const MultigridProblem problem = DescribeProblem(method, census);
  const SpaceCensus linear = CensusOfSpace(census, problem.shape.family, 1);
  const double components = problem.shape.components;
  MultigridPlan plan;

  PetscFunctionBeginUser;
  PetscCall(MultigridPlanCreate(&problem, &method->settings, NULL, &plan));
  for (const CurlewFamilyInfo *row = CurlewFamilyGetInfo(problem.shape.family); row; row = row->previous)
    for (const PetscInt *degree = plan.chosen.degrees; *degree > 1; degree++) {
      const SpaceCensus space = CensusOfSpace(census, row->family, (int)*degree);
      bytes->backend += CountPackedBytes(census, row->family, (int)*degree) * space.cell_unknowns;
      bytes->vectors += 36 * components * space.unknowns;
    }
  bytes->backend += (census->dim == 3 ? 300 : 200) * components * linear.unknowns;
  bytes->passing = fmax(bytes->passing, (plan.chosen.probe ? ldexp(1, -census->dim) : 1) * PetscSqr(components) *
                                            CountAssemblyBytes(linear));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A solve also has the load, the solution with its ghosts, and integrals by cell. A benchmark frees the mesh before it
// makes its vectors.
PetscErrorCode FootprintEstimate(const Method *method, const Census *census, Footprint *footprint) {
  const bool benchmark = method->options->benchmark;
  const SpaceCensus space = CensusOfSpace(census, method->problem->family, method->options->degree);
  const double components = method->problem->components, mesh = CountMeshBytes(census);
  Bytes bytes = {.vectors = 8 * (benchmark ? 5 : 10) * components * space.unknowns};

  PetscFunctionBeginUser;
  if (!benchmark) bytes.vectors += 32 * CensusCountCells(census);
  AddOperator(method, census, &bytes);
  if (method->storage == STORES_MATRIX || FormShapePrefersEntries(DescribeProblem(method, census).shape))
    AddMatrix(method, census, &bytes);
  else if (method->storage == STORES_DIAGONAL)
    bytes.backend += 8 * components * (space.cell_unknowns + space.unknowns);
  if (method->storage == STORES_LEVELS) PetscCall(AddLevels(method, census, &bytes));

  const double peak = fmax(mesh + bytes.passing, (benchmark ? 0 : mesh) + bytes.vectors);
  *footprint = method->on_gpu ? (Footprint){mesh + bytes.host + bytes.passing, bytes.backend + bytes.vectors}
                              : (Footprint){bytes.host + bytes.backend + peak, 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
