#include "tests/support/fields.h"

#include "tests/support/check.h"

PetscErrorCode TestIndicesCreate(Space space, int block, TestIndices *indices) {
  PetscFunctionBeginUser;
  PetscCall(SpaceCreateIndices(space, block, &indices->layout, &indices->indices));
  if (indices->indices.masks) PetscCall(CurlewElementGetHalving(space->elements[block], &indices->halving));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TestIndicesDestroy(TestIndices *indices) {
  return SpaceDestroyIndices(&indices->indices);
}

void TestGather(const TestIndices *indices, PetscInt cell, const double local[], double unknowns[]) {
  const CurlewIndices *arrays = &indices->indices;

  for (int i = 0; i < indices->layout.nodes; i++) {
    const size_t at = (size_t)cell * indices->layout.nodes + i;
    unknowns[i] = arrays->tridiagonal ? 0 : (arrays->flips && arrays->flips[at] ? -1 : 1) * local[arrays->offsets[at]];
    for (int k = 0; arrays->tridiagonal && k < 3; k++)
      if (arrays->tridiagonal[3 * at + k])
        unknowns[i] += arrays->tridiagonal[3 * at + k] * local[arrays->offsets[at + k - 1]];
  }
  if (arrays->masks) CurlewHalvingConstrain(&indices->halving, arrays->masks[cell], false, 1, unknowns);
}

PetscErrorCode TestUpdateGhosts(Space space, double local[]) {
  PetscFunctionBeginUser;
  PetscCall(PetscSFBcastBegin(space->halo, MPI_DOUBLE, local, &local[space->owned], MPI_REPLACE));
  PetscCall(PetscSFBcastEnd(space->halo, MPI_DOUBLE, local, &local[space->owned], MPI_REPLACE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TestCreateRandomField(Space space, uint64_t seed, double **local) {
  PetscMPIInt rank;

  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Comm_rank(space->mesh->comm, &rank));
  seed += 1000 * (uint64_t)rank;
  PetscCall(PetscCalloc1(space->local_size + 1, local));
  for (PetscInt i = 0; i < space->owned; i++) (*local)[i] = TestRandom(&seed);
  PetscCall(TestUpdateGhosts(space, *local));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// An element's tables at a rule's points.
typedef struct {
  CurlewElementInfo info;
  int count;
  double *values, *derivatives;
} Tables;

static PetscErrorCode TablesCreate(CurlewElement element, const CurlewQuadrature *rule, Tables *tables) {
  PetscFunctionBeginUser;
  *tables = (Tables){.info = *CurlewElementGetInfo(element), .count = rule->size};
  const size_t size = (size_t)3 * rule->size * tables->info.size;
  PetscCall(PetscCalloc2(size, &tables->values, size, &tables->derivatives));
  PetscCall(CurlewElementTabulate(element, rule->size, rule->points, tables->values, tables->derivatives));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void Evaluate(const Tables *tables, int q, const double unknowns[], int stride, double value[3],
                     double derivative[3]) {
  for (int k = 0; k < 3; k++) {
    const size_t row = ((size_t)k * tables->count + q) * tables->info.size;
    value[k] = derivative[k] = 0;
    for (int i = 0; i < tables->info.size; i++) {
      value[k] += tables->values[row + i] * unknowns[i * stride];
      derivative[k] += tables->derivatives[row + i] * unknowns[i * stride];
    }
  }
}

// A cell's map at one point, completed to three dimensions by the identity.
typedef struct {
  double x[3], jacobian[3][3], cofactors[3][3], determinant;
} Map;

static Map EvaluateMap(const Tables *geometry, int q, const double nodes[]) {
  Map map = {.jacobian[2][2] = 1};

  for (int d = 0; d < geometry->info.dim; d++) {
    double value[3];
    Evaluate(geometry, q, &nodes[d], geometry->info.dim, value, map.jacobian[d]);
    map.x[d] = value[0];
  }
  for (int i = 0; i < 3; i++)
    for (int j = 0; j < 3; j++)
      map.cofactors[i][j] = map.jacobian[(i + 1) % 3][(j + 1) % 3] * map.jacobian[(i + 2) % 3][(j + 2) % 3] -
                            map.jacobian[(i + 1) % 3][(j + 2) % 3] * map.jacobian[(i + 2) % 3][(j + 1) % 3];
  TestMultiply(1, 3, map.jacobian[0], map.cofactors[0], &map.determinant);
  return map;
}

// The squared length of matrix * reference / determinant - exact, where NULL is the identity.
static double SquaredError(double matrix[3][3], double determinant, const double reference[3], const double exact[3]) {
  double sum = 0;

  for (int d = 0; d < 3; d++) {
    double physical = reference[d];
    if (matrix) TestMultiply(1, 3, matrix[d], reference, &physical);
    sum += PetscSqr(physical / determinant - exact[d]);
  }
  return sum;
}

static void AddErrors(const Tables *field, int q, const double unknowns[], Map *map, double weight,
                      const TestFormula *formula, double sums[2]) {
  const double determinant = map->determinant, volume = weight * fabs(determinant);
  double value[3], derivative[3], exact_value[3] = {0}, exact_derivative[3] = {0};

  Evaluate(field, q, unknowns, 1, value, derivative);
  if (formula) TestFormulaEvaluate(formula, map->x, exact_value, exact_derivative);
  if (field->info.family == CURLEW_H1) {
    sums[0] += volume * SquaredError(NULL, 1, value, exact_value);
    sums[1] += volume * SquaredError(map->cofactors, determinant, derivative, exact_derivative);
  } else {
    sums[0] += volume * SquaredError(map->cofactors, determinant, value, exact_value);
    sums[1] +=
        volume * SquaredError(field->info.dim == 3 ? map->jacobian : NULL, determinant, derivative, exact_derivative);
  }
}

static PetscErrorCode AddBlockErrors(Space space, int b, const double local[], const TestFormula *formula,
                                     double sums[2]) {
  const CellBlock *block = &space->mesh->blocks[b];
  CurlewQuadrature rule;
  CurlewElement element;
  Tables field, geometry;
  TestIndices indices;
  double *unknowns;

  PetscFunctionBeginUser;
  PetscCall(CurlewQuadratureCreate(block->shape, CURLEW_GAUSS, space->degree + 2, &rule));
  PetscCall(CurlewElementCreate(block->shape, CURLEW_H1, block->geometry_degree, &element));
  PetscCall(TablesCreate(element, &rule, &geometry));
  PetscCall(TablesCreate(space->elements[b], &rule, &field));
  PetscCall(TestIndicesCreate(space, b, &indices));
  PetscCall(PetscCalloc1(field.info.size, &unknowns));
  for (PetscInt c = 0; c < block->cells; c++) {
    TestGather(&indices, c, local, unknowns);
    for (int q = 0; q < rule.size; q++) {
      Map map = EvaluateMap(&geometry, q, &block->nodes[c * geometry.info.size * geometry.info.dim]);
      AddErrors(&field, q, unknowns, &map, rule.weights[q], formula, sums);
    }
  }
  PetscCall(PetscFree(unknowns));
  PetscCall(TestIndicesDestroy(&indices));
  PetscCall(PetscFree2(field.values, field.derivatives));
  PetscCall(PetscFree2(geometry.values, geometry.derivatives));
  PetscCall(CurlewElementDestroy(&element));
  PetscCall(CurlewQuadratureDestroy(&rule));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TestMeasureError(Space space, const double local[], const TestFormula *formula, TestNorms *norms) {
  double sums[2] = {0};

  PetscFunctionBeginUser;
  for (int b = 0; b < space->mesh->num_blocks; b++) PetscCall(AddBlockErrors(space, b, local, formula, sums));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_DOUBLE, MPI_SUM, space->mesh->comm));
  *norms = (TestNorms){sqrt(sums[0]), sqrt(sums[1])};
  PetscFunctionReturn(PETSC_SUCCESS);
}
