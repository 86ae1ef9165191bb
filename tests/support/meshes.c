#include "tests/support/meshes.h"

#include <petscdt.h>

#include "mesh/cells/list.h"
#include "mesh/refine.h"
#include "tests/support/check.h"

static int Factorial(int n) {
  return n < 2 ? 1 : n * Factorial(n - 1);
}

int TestCountSymmetries(CurlewShape shape) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(shape);
  if (shape == CURLEW_PRISM) return 12;
  return cell->tensor ? Factorial(cell->dim) * cell->vertices : Factorial(cell->vertices);
}

static int RandomBelow(PetscInt bound, uint64_t *state) {
  return (int)((TestRandom(state) + 1) / 2 * (double)bound);
}

static PetscErrorCode CreatePermutation(PetscInt size, uint64_t *state, PetscInt **permutation) {
  PetscFunctionBeginUser;
  PetscCall(PetscCalloc1(size, permutation));
  for (PetscInt i = 0; i < size; i++) {
    const PetscInt j = RandomBelow(i + 1, state);
    (*permutation)[i] = (*permutation)[j];
    (*permutation)[j] = i;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A mesh in the making, which stores vertices and cells at their shuffled places.
typedef struct {
  CurlewShape shape;
  const CurlewReferenceCell *cell;
  PetscInt vertices, cells, *vertex_places, *cell_places, *cell_vertices;
  double *coordinates;
  uint64_t state;
} Draft;

static PetscErrorCode DraftCreate(CurlewShape shape, PetscInt vertices, PetscInt cells, uint64_t seed, Draft *draft) {
  PetscFunctionBeginUser;
  *draft =
      (Draft){.shape = shape, .cell = CurlewShapeGetCell(shape), .vertices = vertices, .cells = cells, .state = seed};
  PetscCall(CreatePermutation(vertices, &draft->state, &draft->vertex_places));
  PetscCall(CreatePermutation(cells, &draft->state, &draft->cell_places));
  PetscCall(PetscMalloc2(vertices * draft->cell->dim, &draft->coordinates, cells * draft->cell->vertices,
                         &draft->cell_vertices));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode DraftFinish(MPI_Comm comm, Draft *draft, Mesh *mesh) {
  PetscFunctionBeginUser;
  PetscCall(CurlewMeshCreateFromCells(comm, NULL, draft->shape, draft->vertices, draft->coordinates, draft->cells,
                                      draft->cell_vertices, mesh));
  PetscCall(PetscFree2(draft->coordinates, draft->cell_vertices));
  PetscCall(PetscFree(draft->vertex_places));
  PetscCall(PetscFree(draft->cell_places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void SetVertex(Draft *draft, PetscInt vertex, const double x[3], double noise) {
  const int dim = draft->cell->dim;
  double *to = &draft->coordinates[draft->vertex_places[vertex] * dim];
  for (int d = 0; d < PetscMin(dim, 3); d++)
    to[d] = x[d] + 0.2 * x[(d + 1) % dim] + noise / 2 * TestRandom(&draft->state);
}

// A simplex's symmetry permutes its vertices; a tensor cell's permutes its axes and reverses some; a prism's is
// its triangle's, and may turn it over.
static PetscErrorCode SetCell(Draft *draft, PetscInt index, const PetscInt vertices[], int symmetry) {
  const CurlewReferenceCell *cell = draft->cell;
  const bool prism = draft->shape == CURLEW_PRISM;
  const int size = cell->tensor || prism ? cell->dim : cell->vertices;
  PetscInt order[4] = {0};

  PetscFunctionBeginUser;
  PetscCall(PetscDTEnumPerm(size, symmetry % Factorial(size), order, NULL));
  for (int v = 0; v < cell->vertices; v++) {
    PetscInt image = cell->tensor ? symmetry / Factorial(size) : order[v % size];
    if (prism) image += 3 * ((v / 3) ^ (symmetry / 6));
    for (int d = 0; cell->tensor && d < cell->dim; d++) image ^= (v >> d & 1) << order[d];
    draft->cell_vertices[draft->cell_places[index] * cell->vertices + v] = draft->vertex_places[vertices[image]];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

// Simplex `piece` of a cube walks from its lowest corner to its highest, along the axes in one of their orders. A
// prism's bottom does so in a square.
static PetscErrorCode ListCubeVertices(const CurlewReferenceCell *cell, int cubes, PetscInt cube, int piece,
                                       PetscInt vertices[]) {
  const PetscInt strides[3] = {1, cubes + 1, (cubes + 1) * (cubes + 1)};
  const int walk = cell->vertices == 6 ? 2 : cell->dim;
  PetscInt order[3] = {0};

  PetscFunctionBeginUser;
  PetscCall(PetscDTEnumPerm(walk, piece, order, NULL));
  vertices[0] = cube % cubes + cube / cubes % cubes * strides[1] + cube / cubes / cubes * strides[2];
  for (int v = 1; v < cell->vertices; v++)
    vertices[v] = cell->tensor ? vertices[0] + (v & 1) + (v >> 1 & 1) * strides[1] + (v >> 2) * strides[2]
                  : v > walk   ? vertices[v - 3] + strides[2]
                               : vertices[v - 1] + strides[order[v - 1]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TestMeshCreateShuffled(MPI_Comm comm, CurlewShape shape, int cubes, double jitter, uint64_t seed,
                                      Mesh *mesh) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(shape);
  const int pieces = cell->tensor ? 1 : shape == CURLEW_TET ? 6 : 2, side = cubes + 1;
  Draft draft;

  PetscFunctionBeginUser;
  PetscCall(DraftCreate(shape, PetscPowInt(side, cell->dim), PetscPowInt(cubes, cell->dim) * pieces, seed, &draft));
  for (PetscInt v = 0; v < draft.vertices; v++) {
    double x[3];
    for (PetscInt d = 0, rest = v; d < 3; d++, rest /= side) x[d] = (double)(rest % side) / cubes;
    SetVertex(&draft, v, x, jitter / cubes);
  }
  for (PetscInt c = 0; c < draft.cells; c++) {
    PetscInt vertices[CURLEW_MAX_VERTICES] = {0};
    PetscCall(ListCubeVertices(cell, cubes, c / pieces, (int)(c % pieces), vertices));
    PetscCall(SetCell(&draft, c, vertices, RandomBelow(TestCountSymmetries(shape), &draft.state)));
  }
  PetscCall(DraftFinish(comm, &draft, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The reference cell, and its mirror image in the plane where the last coordinate is -1.
static PetscErrorCode SetPair(Draft *draft, PetscInt pair, PetscInt first_vertex, const int symmetries[2]) {
  const CurlewReferenceCell *cell = draft->cell;
  const int last = cell->dim - 1;
  PetscInt vertices[CURLEW_MAX_VERTICES] = {0}, next = first_vertex;

  PetscFunctionBeginUser;
  for (int side = 0; side < 2; side++) {
    for (int v = 0; v < cell->vertices; v++) {
      double x[3] = {cell->coordinates[v][0] + 4.0 * (double)pair, cell->coordinates[v][1], cell->coordinates[v][2]};
      if (side && x[last] < 0) continue;
      if (side) x[last] = -3;
      vertices[v] = next++;
      SetVertex(draft, vertices[v], x, 0.3);
    }
    PetscCall(SetCell(draft, 2 * pair + side, vertices, symmetries[side]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TestMeshCreatePairs(MPI_Comm comm, CurlewShape shape, int first, int count, Mesh *mesh) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(shape);
  const int symmetries = TestCountSymmetries(shape),
            vertices = cell->vertices + (cell->vertices > cell->dim + 1 ? cell->vertices / 2 : 1);
  Draft draft;

  PetscFunctionBeginUser;
  PetscCall(DraftCreate(shape, count * vertices, 2 * count, first, &draft));
  for (int k = 0; k < count; k++)
    PetscCall(SetPair(&draft, k, k * vertices, (int[]){(first + k) / symmetries, (first + k) % symmetries}));
  PetscCall(DraftFinish(comm, &draft, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TestMeshRefineAtRandom(int times, int odds, Mesh *mesh) {
  PetscFunctionBeginUser;
  for (int level = 0; level < times; level++) {
    Mesh coarse = *mesh;
    bool *marked;

    PetscCall(PetscMalloc1(coarse->cells + 1, &marked));
    for (const CellBlock *block = coarse->blocks; block < coarse->blocks + coarse->num_blocks; block++)
      for (PetscInt c = 0; c < block->cells; c++)
        marked[block->first_cell + c] = HashId(block->ids[c] + level) % odds == 0;
    PetscCall(CurlewMeshRefineMarked(marked, mesh));
    PetscCall(PetscFree(marked));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
