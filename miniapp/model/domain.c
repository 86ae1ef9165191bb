#include "miniapp/model/domain.h"

#include <math.h>

#include "mesh/refine.h"
#include "miniapp/model/selection.h"

enum { DEFAULT_CUBES = 6, MAX_CUBES = 1000000000 };

static PetscErrorCode ParseCubes(const char text[], int *dim, PetscInt cubes[3]) {
  const char *next = text;
  bool valid = true;

  PetscFunctionBeginUser;
  *dim = 0;
  do {
    char *end;
    const long count = strtol(next, &end, 10);
    valid = valid && *dim < 3 && count >= 1 && count <= MAX_CUBES && (*end == ',' || !*end);
    if (valid) cubes[(*dim)++] = (PetscInt)count;
    next = end;
  } while (valid && *next++);
  PetscCheck(valid && *dim >= 2, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "-box takes two or three counts from 1 to %d, as in 8,8,4, not '%s'", MAX_CUBES, text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static CurlewShape NamedShape(const char name[]) {
  if (!strcmp(name, "tri")) return CURLEW_TRIANGLE;
  if (!strcmp(name, "prism")) return CURLEW_PRISM;
  if (!strcmp(name, "quad")) return CURLEW_QUAD;
  return strcmp(name, "tet") ? CURLEW_HEX : CURLEW_TET;
}

// After uniform refinement.
static double CountUnknowns(const Problem *problem, const Options *options, const BoxOptions *box) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(box->shape);
  const double p = options->degree, cuts = options->refine_where ? 1 : ldexp(1, options->refine);
  const double x = cuts * (double)box->cubes[0], y = cuts * (double)box->cubes[1];
  const double z = cell->dim == 3 ? cuts * (double)box->cubes[2] : 0;
  const double lines = x + y + z, squares = x * y + y * z + z * x, cubes = x * y * z;
  if (problem->family == CURLEW_H1) return problem->components * (p * x + 1) * (p * y + 1) * (p * z + 1);
  const double of_hexes = p * lines + 2 * p * p * squares + 3 * p * p * p * cubes;
  if (cell->tensor) return of_hexes;
  if (box->shape == CURLEW_PRISM) return of_hexes + p * x * y * (p * z + 1);
  const double edges = lines + 3 * squares + 7 * cubes, triangles = 2 * squares + 12 * cubes, tets = 6 * cubes;
  return p * edges + p * (p - 1) * triangles + p * (p - 1) * (p - 2) / 2 * tets;
}

// Grows the shortest side until the next step would lead further from the target.
static void FitCubes(const Problem *problem, const Options *options, double target, BoxOptions *box) {
  const int dim = CurlewShapeGetCell(box->shape)->dim, kershaw_steps[3] = {6, 2, 2}, plain_steps[3] = {1, 1, 1};
  const int *steps = box->kershaw > 0 ? kershaw_steps : plain_steps;
  for (int d = 0; d < 3; d++) box->cubes[d] = d < dim ? steps[d] : 1;
  for (;;) {
    BoxOptions grown = *box;
    int shortest = 0;
    for (int d = 1; d < 3; d++) {
      if (d < dim && box->cubes[d] + steps[d] < box->cubes[shortest] + steps[shortest]) shortest = d;
    }
    grown.cubes[shortest] += steps[shortest];
    if (CountUnknowns(problem, options, &grown) - target >= target - CountUnknowns(problem, options, box)) return;
    *box = grown;
  }
}

// A refinement study starts coarse, so that its last errors are still above rounding.
static int DefaultCubes(const Options *options) {
  if (!options->verify || options->kershaw > 0) return DEFAULT_CUBES;
  return options->degree <= 3 ? 3 : 2;
}

static PetscErrorCode CheckIndexRange(MPI_Comm comm, double unknowns) {
  int ranks;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  PetscCheck(
      unknowns / ranks < INT32_MAX, comm, PETSC_ERR_USER_INPUT,
      "The problem has %.3g unknowns a rank, but a rank holds fewer than 2^31; use a coarser mesh or more ranks%s",
      unknowns / ranks, PetscDefined(USE_64BIT_INDICES) ? "" : ", and a PETSc configured with --with-64-bit-indices");
  PetscCheck(unknowns <= (double)PETSC_INT_MAX, comm, PETSC_ERR_USER_INPUT,
             "The problem has %.3g unknowns, more than this PETSc can index; use a PETSc configured with "
             "--with-64-bit-indices, a lower degree or a coarser mesh",
             unknowns);
  PetscFunctionReturn(PETSC_SUCCESS);
}

// From the cells' share of a box that is so large that its sides do not count.
static PetscErrorCode CheckRefinedSize(Mesh mesh, const Options *options, const Problem *problem) {
  double unknowns = 0;

  PetscFunctionBeginUser;
  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++) {
    const BoxOptions box = {.shape = block->shape, .cubes = {MAX_CUBES, MAX_CUBES, MAX_CUBES}};
    const double cells = BoxCountCellsOfCube(block->shape) * pow(MAX_CUBES, mesh->dim);
    unknowns += (double)block->cells * CountUnknowns(problem, options, &box) / cells;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &unknowns, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
  PetscCall(CheckIndexRange(mesh->comm, unknowns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateBox(MPI_Comm comm, const Options *options, const Problem *problem, Mesh *mesh) {
  const int cubes = DefaultCubes(options);
  BoxOptions box = {
      .cubes = {cubes, cubes, cubes}, .jitter = options->jitter, .kershaw = options->kershaw, .warp = options->warp};
  int dim = 3, ranks;

  PetscFunctionBeginUser;
  PetscCheck(!options->box || options->dofs_per_rank < 0, comm, PETSC_ERR_USER_INPUT,
             "-box and -dofs_per_rank both size the box; give one of them");
  if (options->box) PetscCall(ParseCubes(options->box, &dim, box.cubes));
  box.shape = dim == 3 ? CURLEW_HEX : CURLEW_QUAD;
  if (options->cell) box.shape = NamedShape(options->cell);
  const int cell_dim = CurlewShapeGetCell(box.shape)->dim;
  PetscCheck(!options->box || dim == cell_dim, comm, PETSC_ERR_USER_INPUT, "-cell %s needs a -box of %d counts",
             options->cell, cell_dim);
  if (cell_dim == 2) box.cubes[2] = 1;
  PetscCallMPI(MPI_Comm_size(comm, &ranks));
  if (options->dofs_per_rank > 0) FitCubes(problem, options, options->dofs_per_rank * ranks, &box);
  PetscCall(CheckIndexRange(comm, CountUnknowns(problem, options, &box)));
  PetscCall(MeshCreateBox(comm, &box, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DomainCreateMesh(MPI_Comm comm, const Options *options, const Problem *problem, Mesh *mesh) {
  const bool box_options = options->box || options->cell || options->dofs_per_rank > 0 || options->jitter != 0 ||
                           options->kershaw != 0 || options->warp != 0;

  PetscFunctionBeginUser;
  PetscCheck(!options->mesh || !box_options, comm, PETSC_ERR_USER_INPUT,
             "-box, -cell, -dofs_per_rank, -jitter, -kershaw and -warp describe a box; leave them out with -mesh");
  PetscCall(options->mesh ? MeshCreateFromFile(comm, options->mesh, mesh) : CreateBox(comm, options, problem, mesh));
  if (options->mesh && options->refine && !options->refine_where) PetscCall(CheckRefinedSize(*mesh, options, problem));
  PetscCall(options->refine_where ? RefineWhere(options->refine_where, options->refine, mesh)
                                  : MeshRefine(options->refine, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode DomainChooseQuadrature(Mesh mesh, const Options *options, const Problem *problem, int *q_extra) {
  static const int max_degrees[2][2] = {[CURLEW_H1] = {8, 6}, [CURLEW_HCURL] = {6, 5}};  // tensor cells, simplices

  PetscFunctionBeginUser;
  const int max_degree = max_degrees[problem->family][!mesh->tensor];
  PetscCheck(options->degree <= max_degree, mesh->comm, PETSC_ERR_USER_INPUT,
             "-degree must be from 1 to %d for %s on %s", max_degree, problem->name,
             mesh->tensor ? "hexes and quads" : "tets, prisms and triangles");
  PetscCheck(problem->rule == CURLEW_GAUSS || mesh->tensor, mesh->comm, PETSC_ERR_USER_INPUT,
             "%s uses Lobatto points, which only hexes and quads have; use bp3 or bp4", problem->name);
  *q_extra = problem->bake_off ? problem->q_extra : mesh->geometry_degree > 1;
  if (options->q_extra != OPTION_UNSET) *q_extra = options->q_extra;
  PetscFunctionReturn(PETSC_SUCCESS);
}
