// The terms follow what the program allocates. Those of multigrid and of PETSc's matrices are fitted to measured peaks.
#include "miniapp/model/size/footprint.h"

#include <math.h>

// On the CPU backend both are the host's.
typedef struct {
  double host, backend;
} Bytes;

static Bytes Add(Bytes a, Bytes b) {
  return (Bytes){a.host + b.host, a.backend + b.backend};
}

double MethodCountUnknowns(const Method *method, const Census *census) {
  return method->problem->components * CensusOfSpace(census, method->problem->family, method->options->degree).unknowns;
}

// With the meshes that it was refined from, and a space's table of entities.
static Bytes OfMesh(const Census *census) {
  const double cells = CensusCountCells(census);
  double bytes = sizeof(double) * census->coordinates;

  for (CurlewShape shape = 0; (int)shape < CURLEW_NUM_SHAPES; shape++) {
    const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
    bytes += census->entities[shape] * (reference->dim < census->dim ? 13 : 8 + 4 * reference->first[census->dim]);
  }
  return (Bytes){.host = bytes * (1 + census->coarser_cells / cells)};
}

// The host keeps the offsets. Those of edge elements come with orientations, and are packed with them for the kernels.
static Bytes OfIndices(const Method *method, const Census *census, CurlewFamily family, int degree) {
  const double count = CensusOfSpace(census, family, degree).cell_unknowns;

  if (family == CURLEW_H1) return (Bytes){4 * count, method->on_gpu ? 4 * count : 0};
  return CensusIsTensor(census) || degree == 1 ? (Bytes){5 * count, 4 * count} : (Bytes){7 * count, 8 * count};
}

// While it is assembled, from the cells' matrices through a list of entries.
static Bytes OfMatrix(const Method *method, const Census *census, int degree) {
  const SpaceCensus space = CensusOfSpace(census, method->problem->family, degree);
  const double blocks = PetscSqr(method->problem->components), entry = sizeof(double) + sizeof(PetscInt);
  const double listing = 8 * space.cell_entries + (entry + sizeof(PetscInt)) * space.entries + 4 * space.cell_unknowns;

  return (Bytes){blocks * fmax(listing, (28 + entry) * space.entries),
                 method->on_gpu ? blocks * (16 + entry) * space.entries : 0};
}

// At degree 1 the operator itself is a matrix where that is faster.
static bool OperatorIsMatrix(const Method *method, const Census *census) {
  const Options *options = method->options;
  const Problem *problem = method->problem;
  const int q_extra = options->q_extra != OPTION_UNSET ? options->q_extra : problem->q_extra;

  return options->degree == 1 && (q_extra > 0 || !CensusIsTensor(census)) && problem->components == 1 &&
         problem->alpha != 0 && !(method->on_gpu && problem->family == CURLEW_HCURL) && !options->deterministic;
}

// Each degree above 1 has its smoother's vectors, and indices of its own for the transfers. The finest dominates.
static Bytes OfDegrees(const Method *method, const Census *census, CurlewFamily family) {
  const int degree = method->options->degree;
  const Bytes indices = OfIndices(method, census, family, degree);
  const double unknowns = method->problem->components * CensusOfSpace(census, family, degree).unknowns;

  return degree > 1 ? (Bytes){2 * indices.host, 2 * indices.backend + 36 * unknowns} : (Bytes){0};
}

static Bytes OfLevels(const Method *method, const Census *census) {
  const CurlewFamily family = method->problem->family;
  const Bytes potentials = family == CURLEW_HCURL ? OfDegrees(method, census, CURLEW_H1) : (Bytes){0};

  return Add(Add(OfDegrees(method, census, family), potentials), OfMatrix(method, census, 1));
}

static Bytes OfPreconditioner(const Method *method, const Census *census) {
  const int degree = method->options->degree;
  const SpaceCensus space = CensusOfSpace(census, method->problem->family, degree);

  if (method->storage == STORES_LEVELS) return OfLevels(method, census);
  if (method->storage == STORES_MATRIX || OperatorIsMatrix(method, census)) return OfMatrix(method, census, degree);
  if (method->storage == STORES_NOTHING) return (Bytes){0};
  return (Bytes){.backend = 8 * method->problem->components * (space.cell_unknowns + space.unknowns)};
}

static Footprint Place(const Method *method, Bytes bytes) {
  return method->on_gpu ? (Footprint){bytes.host, bytes.backend} : (Footprint){bytes.host + bytes.backend, 0};
}

// A benchmark frees the mesh before it makes its vectors.
Footprint FootprintEstimate(const Method *method, const Census *census) {
  const bool benchmark = method->options->benchmark;
  const double affine = CensusCountCells(census) * census->dim * (census->dim + 1);
  const Bytes geometry = {.backend = sizeof(double) * (census->affine ? affine : census->coordinates)};
  const Bytes vectors = {.backend = sizeof(double) * (benchmark ? 5 : 9) * MethodCountUnknowns(method, census)};
  const Bytes indices = OfIndices(method, census, method->problem->family, method->options->degree);
  const Bytes solver = Add(Add(geometry, indices), OfPreconditioner(method, census));
  const Footprint building = Place(method, Add(solver, OfMesh(census)));
  const Footprint running = Place(method, Add(Add(solver, vectors), benchmark ? (Bytes){0} : OfMesh(census)));

  return (Footprint){fmax(building.host, running.host), running.gpu};
}
