// Fields are continuous, or tangentially so, however their cells meet.
#include <curlew/unknowns.h>

#include "mesh/refine.h"
#include "mesh/topology/masks.h"
#include "tests/space/cases.h"

// A facet is probed at one point on no line of symmetry: its position, then the field's value or tangential parts.
enum { PROBE = 5, MAX_SIZE = 882 };

typedef struct {
  double shapes[CURLEW_MAX_VERTICES];
  double traces[2 * MAX_SIZE];  // [tangent][function]
} Probe;

// With a child number of 0 or more, the facet is the parent's. Tells whether the point is in the cell.
static bool SetProbe(CurlewElement element, CurlewElement geometry, int facet, int orientation, int child,
                     Probe *probe) {
  const CurlewElementInfo *info = CurlewElementGetInfo(element);
  CurlewFrame frame = CurlewShapeGetFrame(info->shape, facet, orientation);
  double point[3], values[3 * MAX_SIZE];

  *probe = (Probe){0};
  CurlewFrameMap(&frame, 1, (double[]){-0.57, -0.19}, point);
  for (int d = 0; child >= 0 && d < info->dim; d++) {
    point[d] = 2 * point[d] + (child >> d & 1 ? -1 : 1);
    if (fabs(point[d]) > 1) return false;
    for (int a = 0; a < frame.dim; a++) frame.axes[a][d] *= 2;
  }
  OK(CurlewElementTabulate(geometry, 1, point, probe->shapes, NULL));
  OK(CurlewElementTabulate(element, 1, point, values, NULL));
  for (int a = 0; a < frame.dim; a++)
    for (int c = 0; c < info->value_size; c++)
      for (int i = 0; i < info->size; i++)
        probe->traces[a * info->size + i] +=
            (info->family == CURLEW_H1 ? 1 : frame.axes[a][c]) * values[c * info->size + i];
  return true;
}

// bounds[entity] keeps the largest of each probed number, then of its negative.
static void ProbeBlock(Space space, int b, const double local[], double bounds[][2][PROBE]) {
  static Probe probes[CURLEW_MAX_ENTITIES][CURLEW_MAX_ORIENTATIONS], hanging;
  const CellBlock *block = &space->mesh->blocks[b];
  const CurlewReferenceCell *cell = CurlewShapeGetCell(block->shape);
  const int dim = cell->dim, first = cell->first[dim - 1], end = cell->first[dim];
  CurlewElement geometry;
  TestIndices indices;

  OK(CurlewElementCreate(block->shape, CURLEW_H1, 1, &geometry));
  OK(TestIndicesCreate(space, b, &indices));
  for (int f = first; f < end; f++)
    for (int o = 0; o < CurlewShapeCountOrientations(cell->entities[f].shape); o++)
      SetProbe(space->elements[b], geometry, f, o, -1, &probes[f][o]);
  for (PetscInt c = 0; c < block->cells; c++) {
    PetscInt64 ids[CURLEW_MAX_VERTICES] = {0};
    double unknowns[MAX_SIZE];
    TestGather(&indices, c, local, unknowns);
    for (int f = first; f < end; f++) {
      const bool hangs = CellBorrows(block, c, f);
      const int32_t *vertices = hangs ? CellGetEntities(block, c) : CellGetOwnEntities(block, c);
      for (int v = 0; v < cell->vertices; v++) ids[v] = space->mesh->vertex_ids[vertices[v]];
      const int o = CurlewEntityOrient(&cell->entities[f], ids);
      if (hangs && !SetProbe(space->elements[b], geometry, f, o, MaskGetChild(block->masks[c]), &hanging)) continue;
      const Probe *probe = hangs ? &hanging : &probes[f][o];
      double found[PROBE] = {0}, (*bound)[PROBE] = bounds[block->entities[c * end + f]];
      for (int i = 0; i < cell->vertices * dim; i++)
        found[i % dim] += probe->shapes[i / dim] * block->nodes[c * cell->vertices * dim + i];
      TestMultiply(2, indices.layout.nodes, probe->traces, unknowns, &found[3]);
      for (int k = 0; k < PROBE; k++) {
        bound[0][k] = fmax(bound[0][k], found[k]);
        bound[1][k] = fmax(bound[1][k], -found[k]);
      }
    }
  }
  OK(TestIndicesDestroy(&indices));
  OK(CurlewElementDestroy(&geometry));
}

static void CheckTraces(Space space) {
  Mesh mesh = space->mesh;
  double *local, (*bounds)[2][PROBE];
  PetscInt64 jumps = 0, nonzero = 0;
  MPI_Datatype unit;

  OK(TestCreateRandomField(space, 1, &local));
  OK(PetscMalloc1(mesh->entities, &bounds));
  for (PetscInt e = 0; e < mesh->entities; e++)
    for (int k = 0; k < PROBE; k++) bounds[e][0][k] = bounds[e][1][k] = -INFINITY;
  for (int b = 0; b < mesh->num_blocks; b++) ProbeBlock(space, b, local, bounds);
  OK(MPI_Type_contiguous(2 * PROBE, MPI_DOUBLE, &unit));
  OK(MPI_Type_commit(&unit));
  OK(PetscSFReduceBegin(mesh->owners, unit, bounds, bounds, MPI_MAX));
  OK(PetscSFReduceEnd(mesh->owners, unit, bounds, bounds, MPI_MAX));
  OK(MPI_Type_free(&unit));
  for (PetscInt e = 0; e < mesh->entities; e++) {
    for (int k = 0; k < PROBE; k++) jumps += bounds[e][0][k] + bounds[e][1][k] > (k < 3 ? 1e-10 : 1e-13);
    nonzero += bounds[e][0][3] > 0 || bounds[e][1][3] > 0;
  }
  assert_int_equal(SumOverRanks(jumps), 0);
  assert_true(SumOverRanks(nonzero) > mesh->global_cells);
  OK(PetscFree(bounds));
  OK(PetscFree(local));
}

static void TracesMatchInEveryOrientationOfTwoCells(PETSC_UNUSED void **state) {
  FOR_SHAPES(shape) {
    Mesh mesh;
    OK(TestMeshCreatePairs(PETSC_COMM_WORLD, shape, 0, PetscSqr(TestCountSymmetries(shape)), &mesh));
    CheckSpaces(&mesh, shape, CheckTraces);
  }
}

// A single pair also leaves a third rank without cells.
static void TracesMatchAcrossRanks(PETSC_UNUSED void **state) {
  FOR_SHAPES(shape) {
    Mesh mesh;
    OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, 4, 0.2, 1, &mesh));
    CheckSpaces(&mesh, shape, CheckTraces);
    OK(TestMeshCreatePairs(PETSC_COMM_WORLD, shape, 29, 1, &mesh));
    CheckSpaces(&mesh, shape, CheckTraces);
  }
}

static void TracesMatchBetweenShapes(PETSC_UNUSED void **state) {
  for (int times = 0; times < 2; times++) {
    Mesh mesh;
    OK(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, "meshes/mixed1.msh", &mesh));
    OK(CurlewMeshRefine(times, &mesh));
    CheckSpaces(&mesh, CURLEW_PRISM, CheckTraces);
  }
}

// The inverse of TestGather. A later cell overwrites an earlier one, and NaNs are left out.
static void Scatter(const TestIndices *indices, PetscInt cell, const double unknowns[], double local[]) {
  const size_t size = indices->layout.nodes, row = cell * size;
  const int32_t *offsets = &indices->indices.offsets[row];

  for (size_t i = 0; i < size; i++) {
    const int8_t *t = indices->indices.tridiagonal ? &indices->indices.tridiagonal[3 * (row + i)] : NULL;
    if (isnan(unknowns[i])) continue;
    if (t && i + 1 < size && (t[2] || t[3])) {
      const double determinant = t[1] * t[4] - t[2] * t[3];
      local[offsets[i]] = (t[4] * unknowns[i] - t[2] * unknowns[i + 1]) / determinant;
      local[offsets[i + 1]] = (t[1] * unknowns[i + 1] - t[3] * unknowns[i]) / determinant;
      i++;
    } else {
      local[offsets[i]] = unknowns[i] * (t ? t[1] : 1 - 2 * indices->indices.flips[row + i]);
    }
  }
}

static void SetGradient(Space scalars, Space vectors, int b, const double potential[], double field[]) {
  const CellBlock *block = &vectors->mesh->blocks[b];
  TestIndices from, to;
  double *matrix, before[MAX_SIZE] = {0}, after[MAX_SIZE] = {0};

  OK(TestIndicesCreate(scalars, b, &from));
  OK(TestIndicesCreate(vectors, b, &to));
  OK(PetscMalloc1(to.layout.nodes * from.layout.nodes, &matrix));
  OK(CurlewElementTransfer(scalars->elements[b], vectors->elements[b], matrix));
  for (PetscInt c = 0; c < from.layout.cells; c++) {
    TestGather(&from, c, potential, before);
    TestMultiply(to.layout.nodes, from.layout.nodes, matrix, before, after);
    for (int e = 0; to.indices.masks && e < CurlewShapeGetCell(block->shape)->first[vectors->mesh->dim]; e++) {
      const int *functions, size = CurlewElementGetUnknowns(vectors->elements[b], e, &functions)->size;
      for (int i = 0; CellBorrows(block, c, e) && i < size; i++) after[functions[i]] = NAN;
    }
    Scatter(&to, c, after, field);
  }
  OK(PetscFree(matrix));
  OK(TestIndicesDestroy(&from));
  OK(TestIndicesDestroy(&to));
}

static void CheckGradient(Space vectors) {
  Space scalars;
  TestNorms of_potential, of_field;
  double *potential;

  if (vectors->family != CURLEW_HCURL) return;
  double *field = CreateUnset(vectors);
  OK(CurlewSpaceCreate(vectors->mesh, CURLEW_H1, vectors->degree, 1, 0, NULL, &scalars));
  OK(TestCreateRandomField(scalars, 2, &potential));
  for (int b = 0; b < vectors->mesh->num_blocks; b++) SetGradient(scalars, vectors, b, potential, field);
  OK(TestUpdateGhosts(vectors, field));
  OK(TestMeasureError(scalars, potential, NULL, &of_potential));
  OK(TestMeasureError(vectors, field, NULL, &of_field));
  ASSERT_NEAR(of_field.value / of_potential.derivative, 1, 1e-13);
  ASSERT_BELOW(of_field.derivative / of_field.value, 1e-12);
  OK(PetscFree(field));
  OK(PetscFree(potential));
  OK(CurlewSpaceDestroy(&scalars));
}

static void DiscreteGradientsHaveNoCurl(PETSC_UNUSED void **state) {
  FOR_SHAPES(shape) {
    Mesh mesh;
    OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, 3, 0.2, 2, &mesh));
    CheckSpaces(&mesh, shape, CheckGradient);
  }
}

static void HangingNodesKeepTracesAndGradients(PETSC_UNUSED void **state) {
  for (int i = 0; i < 4; i++) {
    const CurlewShape shape = i / 2 ? CURLEW_HEX : CURLEW_QUAD;
    Mesh mesh;
    OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, i / 2 ? 3 : 5, 0.2, 3, &mesh));
    OK(TestMeshRefineAtRandom(2, 9, &mesh));
    assert_true(mesh->hanging_cells > mesh->global_cells / 4);
    CheckSpacesUpTo(&mesh, (int[]){4, 3}, i % 2 ? CheckGradient : CheckTraces);
  }
}

TEST_MAIN(cmocka_unit_test(TracesMatchInEveryOrientationOfTwoCells), cmocka_unit_test(TracesMatchAcrossRanks),
          cmocka_unit_test(TracesMatchBetweenShapes), cmocka_unit_test(DiscreteGradientsHaveNoCurl),
          cmocka_unit_test(HangingNodesKeepTracesAndGradients))
