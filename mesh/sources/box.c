// The unit box. Each rank makes its own share of the cells. Cubes are numbered x fastest like vertices.
#include "mesh/cells/geometry.h"
#include "mesh/sort.h"
#include "mesh/sources/lattice.h"
#include "mesh/sources/source.h"

// The cells of one cube by its corners, all right-handed. Simplices share its diagonal, so that neighbours conform.
typedef struct {
  int cells;
  int corners[6][CURLEW_MAX_VERTICES];
} Cutting;

static const Cutting cuttings[] = {
    [CURLEW_TRIANGLE] = {2, {{0, 1, 3}, {0, 3, 2}}},
    [CURLEW_QUAD] = {1, {{0, 1, 2, 3}}},
    [CURLEW_TET] = {6, {{0, 1, 3, 7}, {0, 3, 2, 7}, {0, 2, 6, 7}, {0, 6, 4, 7}, {0, 4, 5, 7}, {0, 5, 1, 7}}},
    [CURLEW_HEX] = {1, {{0, 1, 2, 3, 4, 5, 6, 7}}},
    [CURLEW_PRISM] = {2, {{0, 1, 3, 4, 5, 7}, {0, 3, 2, 4, 7, 6}}},
};

static const char *const side_names[] = {"xmin", "xmax", "ymin", "ymax", "zmin", "zmax"};

typedef struct {
  PetscInt64 id;
  double x[3];
} Vertex;

static double KershawRight(double epsilon, double t) {
  return t <= 0.5 ? (2 - epsilon) * t : 1 + epsilon * (t - 1);
}

static void ApplyKershaw(double epsilon, int dim, double x[]) {
  static const double blends[] = {0, 0, 1, 0.5, 0, 1, 1};
  const int layer = PetscMin((int)(6 * x[0]), 5);
  const double blend = blends[layer] + (6 * x[0] - layer) * (blends[layer + 1] - blends[layer]);

  for (int d = 1; d < dim; d++) {
    const double left = 1 - KershawRight(epsilon, 1 - x[d]);
    x[d] = left + blend * (KershawRight(epsilon, x[d]) - left);
  }
}

// Moves a point along the diagonal by a bubble that is 1 at the box's centre.
static void ApplyWarp(double amplitude, int dim, double x[]) {
  for (int d = 0; d < dim; d++) amplitude *= 4 * x[d] * (1 - x[d]);
  for (int d = 0; d < dim; d++) x[d] += amplitude;
}

// Its corners share six quotients, unless they are jittered.
static void MakeCube(const CurlewBox *box, int dim, const PetscInt cube[3], Vertex corners[8]) {
  const PetscInt64 row = box->cubes[0] + 1, layer = row * (box->cubes[1] + 1);
  double planes[3][2] = {0};

  for (int d = 0; d < dim; d++)
    for (int upper = 0; upper < 2; upper++) planes[d][upper] = (double)(cube[d] + upper) / (double)box->cubes[d];
  for (int k = 0; k < 1 << dim; k++) {
    const PetscInt index[3] = {cube[0] + (k & 1), cube[1] + (k >> 1 & 1), cube[2] + (k >> 2)};
    Vertex *vertex = &corners[k];
    bool jittered = box->jitter != 0;

    *vertex = (Vertex){index[0] + row * index[1] + layer * index[2],
                       {planes[0][k & 1], planes[1][k >> 1 & 1], planes[2][k >> 2]}};
    for (int d = 0; jittered && d < dim; d++) jittered = index[d] > 0 && index[d] < box->cubes[d];
    for (int d = 0; jittered && d < dim; d++) {
      const double shift = box->jitter * ((double)(HashId(3 * vertex->id + d) >> 11) * 0x1p-53 - 0.5);
      vertex->x[d] = ((double)index[d] + shift) / (double)box->cubes[d];
    }
    if (box->kershaw != 0) ApplyKershaw(box->kershaw, dim, vertex->x);
  }
}

// Whether a facet of the cell with these corners lies in a side of its cube.
static bool LiesInSide(const CurlewEntity *facet, const int corners[], int side) {
  for (int v = 0; v < CurlewShapeGetCell(facet->shape)->vertices; v++) {
    if ((corners[facet->vertices[v]] >> side / 2 & 1) != side % 2) return false;
  }
  return true;
}

// For each cell of a cube, a bit for each side of the cube in which it has a facet, and that facet.
typedef struct {
  uint8_t sides[6];
  int facets[6][6];
} OuterFacets;

static OuterFacets FindOuterFacets(CurlewShape shape) {
  const CurlewReferenceCell *reference = CurlewShapeGetCell(shape);
  OuterFacets outer = {0};

  for (int cell = 0; cell < cuttings[shape].cells; cell++)
    for (int side = 0; side < 2 * reference->dim; side++)
      for (int f = reference->first[reference->dim - 1]; f < reference->first[reference->dim]; f++) {
        if (!LiesInSide(&reference->entities[f], cuttings[shape].corners[cell], side)) continue;
        outer.sides[cell] |= 1 << side;
        outer.facets[cell][side] = f;
      }
  return outer;
}

int BoxCountCellsOfCube(CurlewShape shape) {
  return cuttings[shape].cells;
}

// Finds the cube that holds the cell with this id, and returns which of the cube's cells it is.
static int LocateCell(const CurlewBox *options, PetscInt64 id, PetscInt cube[3]) {
  const int cells = cuttings[options->shape].cells;
  const PetscInt64 number = id / cells, row = number / options->cubes[0];

  cube[0] = (PetscInt)(number % options->cubes[0]);
  cube[1] = (PetscInt)(row % options->cubes[1]);
  cube[2] = (PetscInt)(row / options->cubes[1]);
  return (int)(id % cells);
}

// From their ids. Those of one cube follow each other. Also gives each cell a bit for each side of the box that it has.
static void FillPart(const CurlewBox *box, const CellSet *set, const NodeMap *to_nodes, const OuterFacets *outer,
                     PetscCount part, int parts, uint8_t sides[]) {
  const Cutting *cutting = &cuttings[box->shape];
  const int dim = CurlewShapeGetCell(box->shape)->dim, vertices = CurlewShapeGetCell(box->shape)->vertices;
  PetscInt64 first_of_cube = -cutting->cells;
  double straight[CURLEW_MAX_VERTICES * 3];
  unsigned sides_of_cube = 0;
  Vertex corners[8] = {0};

  FOR_PART(cell, part, parts, set->cells) {
    const PetscInt64 id = set->ids[cell];

    if (id < first_of_cube || id >= first_of_cube + cutting->cells) {
      PetscInt cube[3];

      first_of_cube = id - LocateCell(box, id, cube);
      MakeCube(box, dim, cube, corners);
      sides_of_cube = 0;
      for (int d = 0; d < dim; d++) sides_of_cube |= ((cube[d] == 0) | (cube[d] == box->cubes[d] - 1) << 1) << 2 * d;
    }
    const int *own = cutting->corners[id - first_of_cube];
    double *nodes = set->nodes + cell * to_nodes->rows * dim, *x = set->degree == 1 ? nodes : straight;

    sides[cell] = sides_of_cube & outer->sides[id - first_of_cube];
    for (int v = 0; v < vertices; v++) {
      const Vertex *corner = &corners[own[v]];

      set->vertices[cell * vertices + v] = corner->id;
      *x++ = corner->x[0];
      *x++ = corner->x[1];
      if (dim == 3) *x++ = corner->x[2];
    }
    if (set->degree == 1) continue;
    NodeMapApply(to_nodes, dim, straight, nodes);
    for (int n = 0; n < to_nodes->rows; n++) ApplyWarp(box->warp, dim, nodes + (size_t)n * dim);
  }
}

static PetscErrorCode FillCells(const CurlewBox *box, CellList *list) {
  const OuterFacets outer = FindOuterFacets(box->shape);
  const CellSet *set = &list->sets[0];
  NodeMap to_nodes;
  Member *members;
  uint8_t *sides;
  PetscInt count;
  Pick *picks;

  PetscFunctionBeginUser;
  PetscCall(NodeMapCreateInterpolation(box->shape, 1, set->degree, false, &to_nodes));
  PetscCall(PetscMalloc1(set->cells, &sides));
  const int parts = CountParts(set->cells);
  PARALLEL_TASKS(part, parts) FillPart(box, set, &to_nodes, &outer, part, parts, sides);
  PetscCall(PickBits(set->cells, sides, &count, &picks));
  PetscCall(CellListAddMembers(list, count, &members));
  PARALLEL_FOR(m, count) {
    const int *facets = outer.facets[set->ids[picks[m].item] % cuttings[box->shape].cells];
    members[m] = (Member){.cell = picks[m].item, .label = picks[m].bit, .entity = facets[picks[m].bit]};
  }
  PetscCall(PetscFree(picks));
  PetscCall(PetscFree(sides));
  PetscCall(NodeMapDestroy(&to_nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckUntangled(const CellSet *set) {
  PetscInt cell = 0;
  int8_t *signs;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(set->cells, &signs));
  PetscCall(CellSetGetHandedness(set, set->degree, signs));
  while (cell < set->cells && signs[cell] > 0) cell++;
  PetscCall(PetscFree(signs));
  PetscCheck(cell == set->cells, PETSC_COMM_SELF, PETSC_ERR_USER_INPUT,
             "The %s is tangled; use a smaller jitter or warp, or a kershaw nearer 1", CellSetDescribe(set, cell).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CheckOptions(MPI_Comm comm, const CurlewBox *box, PetscMPIInt ranks) {
  const int dim = CurlewShapeGetCell(box->shape)->dim;
  double cells = cuttings[box->shape].cells;
  bool layered = true;

  PetscFunctionBeginUser;
  PetscCheck(dim >= 2, comm, PETSC_ERR_USER_INPUT, "A box is made of hexes, tets, prisms, quads or triangles");
  for (int d = 0; d < dim; d++) {
    PetscCheck(box->cubes[d] > 0, comm, PETSC_ERR_USER_INPUT,
               "A %dD box needs a cell or more along each of its %d axes", dim, dim);
    cells *= (double)box->cubes[d];
    layered &= box->cubes[d] % (d == 0 ? 6 : 2) == 0;
  }
  PetscCheck(cells < (double)PETSC_INT_MAX, comm, PETSC_ERR_USER_INPUT,
             "A box of %.3g cells is past this PETSc's indices; use a smaller one, or a PETSc with 64-bit indices",
             cells);
  PetscCheck(cells / ranks <= MAX_RANK_CELLS, comm, PETSC_ERR_USER_INPUT,
             "A box of %.3g cells is too large for %d rank(s); use %.0f or more", cells, ranks,
             ceil(cells / MAX_RANK_CELLS));
  PetscCheck(box->jitter >= 0 && box->jitter < 1, comm, PETSC_ERR_USER_INPUT,
             "A box's jitter must be at least 0 and below 1");
  PetscCheck(fabs(box->warp) < 1, comm, PETSC_ERR_USER_INPUT, "A box's warp must lie between -1 and 1");
  PetscCheck(box->kershaw >= 0 && box->kershaw <= 1, comm, PETSC_ERR_USER_INPUT,
             "A box's kershaw must lie between 0 and 1");
  PetscCheck(box->kershaw == 0 || layered, comm, PETSC_ERR_USER_INPUT,
             "The Kershaw map needs a box with a multiple of 6 cells along x and an even number along the other axes");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode ListShare(MPI_Comm comm, const void *context, CellList *list) {
  const CurlewBox *box = context;
  const int dim = CurlewShapeGetCell(box->shape)->dim;
  const PetscInt sizes[] = {box->cubes[0], box->cubes[1], dim == 3 ? box->cubes[2] : 1, cuttings[box->shape].cells};
  PetscInt64 *ids;
  PetscInt cells;
  PetscMPIInt rank, size;
  PetscBool repartition;
  CellSet *set;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(comm, &rank));
  PetscCallMPI(MPI_Comm_size(comm, &size));
  PetscCall(CheckOptions(comm, box, size));
  PetscCall(LatticeListShare(dim, sizes, rank, size, &cells, &ids));
  PetscCall(CellListAddSet(list, box->shape, box->warp != 0 ? 2 : 1, cells, &set));
  PetscCall(PetscFree(set->ids));
  set->ids = ids;
  for (int side = 0, label; side < 2 * dim; side++) {
    PetscCall(CellListGetLabel(list, dim - 1, side + 1, side_names[side], &label));
  }
  PetscCall(PetscOptionsHasName(NULL, list->prefix, "-petscpartitioner_type", &repartition));
  for (int d = 0; d < 2; d++) list->lattice[d] = box->cubes[d] + 1;
  list->arranged = size == 1 || !repartition;
  PetscCall(FillCells(box, list));
  if (box->jitter != 0 || box->warp != 0) PetscCall(CheckUntangled(set));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode CurlewMeshCreateBox(MPI_Comm comm, const char prefix[], const CurlewBox *box, Mesh *mesh) {
  PetscFunctionBeginUser;
  PetscCall(
      MeshCreateFromSource(comm, prefix, (Source){.list_cells = ListShare, .context = box, .parallel = true}, mesh));
  PetscCall(PetscNew(&(*mesh)->box));
  *(*mesh)->box = *box;
  PetscFunctionReturn(PETSC_SUCCESS);
}
