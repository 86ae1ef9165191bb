// The terms follow what the program allocates. Those of multigrid and of PETSc's matrices are fitted to measured peaks.
#include "miniapp/model/size/footprint.h"

#include <math.h>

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
  return family == CURLEW_HCURL && degree > 1 && !CensusIsTensor(census) ? 8 : 4;
}

// The host keeps the offsets and orientations, and kernels read a packed copy, except of plain offsets on the CPU.
static void AddOperator(const Method *method, const Census *census, Bytes *bytes) {
  const CurlewFamily family = method->problem->family;
  const int degree = method->options->degree, dim = census->dim;
  const double count = CensusOfSpace(census, family, degree).cell_unknowns;
  const double packed = CountPackedBytes(census, family, degree);
  const double geometry = 8 * (census->affine ? CensusCountCells(census) * dim * (dim + 1) : census->coordinates);
  const double indices = count * (family == CURLEW_H1 ? 4 : packed == 4 ? 5 : 7);

  bytes->host += indices;
  bytes->backend += geometry + (family == CURLEW_H1 && !method->on_gpu ? 0 : packed * count);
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

// At degree 1 the operator itself is a matrix where that is faster.
static bool OperatorIsMatrix(const Method *method, const Census *census) {
  const Options *options = method->options;
  const Problem *problem = method->problem;
  const int q_extra = options->q_extra != OPTION_UNSET ? options->q_extra : problem->q_extra;

  return options->degree == 1 && (q_extra > 0 || !CensusIsTensor(census)) && problem->components == 1 &&
         problem->alpha != 0 && !(method->on_gpu && problem->family == CURLEW_HCURL) && !options->deterministic;
}

// Each degree above 1 has a smoother's vectors, and indices for the transfers. On simplices the degrees fall slowly.
static void AddDegrees(const Method *method, const Census *census, CurlewFamily family, Bytes *bytes) {
  const int degree = method->options->degree;
  const SpaceCensus space = CensusOfSpace(census, family, degree);
  const double levels = degree == 1 ? 0 : CensusIsTensor(census) ? 1 : degree == 2 ? 1.3 : 1.8;

  bytes->backend += levels * CountPackedBytes(census, family, degree) * space.cell_unknowns;
  bytes->vectors += levels * 36 * method->problem->components * space.unknowns;
}

// On a GPU, the first matrix of a plain box is that of the next coarser lattice.
static void AddLevels(const Method *method, const Census *census, Bytes *bytes) {
  const CurlewFamily family = method->problem->family;
  const SpaceCensus linear = CensusOfSpace(census, family, 1);
  const bool probed = method->on_gpu && !method->options->mesh && census->coarser_cells == 0;
  const double components = method->problem->components, part = probed ? ldexp(1, -census->dim) : 1;

  AddDegrees(method, census, family, bytes);
  if (family == CURLEW_HCURL) AddDegrees(method, census, CURLEW_H1, bytes);
  bytes->backend += (census->dim == 3 ? 300 : 200) * components * linear.unknowns;
  bytes->passing = fmax(bytes->passing, part * PetscSqr(components) * CountAssemblyBytes(linear));
}

// A solve also has the load, the solution with its ghosts, and integrals by cell. A benchmark frees the mesh before it
// makes its vectors.
Footprint FootprintEstimate(const Method *method, const Census *census) {
  const bool benchmark = method->options->benchmark;
  const SpaceCensus space = CensusOfSpace(census, method->problem->family, method->options->degree);
  const double components = method->problem->components, mesh = CountMeshBytes(census);
  Bytes bytes = {.vectors = 8 * (benchmark ? 5 : 9) * components * space.unknowns};

  if (!benchmark) bytes.vectors += 32 * CensusCountCells(census);
  AddOperator(method, census, &bytes);
  if (method->storage == STORES_MATRIX || OperatorIsMatrix(method, census))
    AddMatrix(method, census, &bytes);
  else if (method->storage == STORES_DIAGONAL)
    bytes.backend += 8 * components * (space.cell_unknowns + space.unknowns);
  if (method->storage == STORES_LEVELS) AddLevels(method, census, &bytes);

  if (method->on_gpu) return (Footprint){mesh + bytes.host + bytes.passing, bytes.backend + bytes.vectors};
  return (Footprint){bytes.host + bytes.backend + fmax(mesh + bytes.passing, (benchmark ? 0 : mesh) + bytes.vectors),
                     0};
}
