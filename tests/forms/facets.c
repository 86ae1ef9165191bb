// Facet terms: their integrals, their matrices, and what they refuse.
#include "mesh/facets.h"

#include "mesh/vectors.h"
#include "support.h"
#include "tests/support/formula.h"

static double GammaOfCell(PetscInt64 id) {
  return 1 + (double)(id % 5);
}

static void AddRobinByCell(TestForm made, Mesh mesh, CurlewGroup surface) {
  double *values = Zeros(mesh->cells, sizeof *values);
  CurlewCoefficient gamma;

  for (const CellBlock *block = mesh->blocks; block < mesh->blocks + mesh->num_blocks; block++)
    for (PetscInt c = 0; c < block->cells; c++) values[block->first_cell + c] = GammaOfCell(block->ids[c]);
  OK(CurlewCoefficientCreateByCell(made.form, 1, values, &gamma));
  AddTerm(made, (CurlewTerm){.built_in = "robin", .surface = surface, .coefficients = {{"gamma", gamma}}}, NULL);
}

// The formula's square, or that of its tangential part, times the point's area. It knows nothing of unknowns.
static double IntegrateAtPoint(CurlewMeshCell cell, CurlewElement geometry, const FacetBatch *batch, int q,
                               const TestFormula *formula) {
  const int dim = formula->dim, size = cell.num_nodes;
  double table[4 * 27], map[4][3] = {{0}}, normal[3] = {0}, value[3], derivative[3];

  OK(CurlewElementTabulate(geometry, 1, &batch->quadrature.points[q * dim], table, &table[size]));
  map[3][2] = dim == 2;
  for (int row = 0; row <= dim; row++)
    for (int i = 0; i < size * dim; i++) map[row][i % dim] += table[row * size + i / dim] * cell.nodes[i];
  for (int a = 0; a < dim; a++) {
    double cofactors[3];
    Cross(map[1 + (a + 1) % 3], map[1 + (a + 2) % 3], cofactors);
    for (int d = 0; d < 3; d++) normal[d] += batch->normal[a] * cofactors[d];
  }
  TestFormulaEvaluate(formula, map[0], value, derivative);
  const double area = sqrt(Dot3(normal, normal));
  const double across = formula->family == CURLEW_HCURL ? Dot3(value, normal) / area : 0;
  return batch->quadrature.weights[q] * area * (Dot3(value, value) - across * across);
}

static double IntegrateBothSides(Mesh mesh, CurlewGroup surface, int order, const TestFormula *formula) {
  FacetBatches all;
  double sum = 0;

  OK(FacetBatchesCreate(mesh, surface, order, &all));
  for (int b = 0; b < all.count; b++) {
    const FacetBatch *batch = &all.batches[b];
    const CellBlock *block = &mesh->blocks[batch->block];
    CurlewElement geometry;
    OK(CurlewElementCreate(block->shape, CURLEW_H1, block->geometry_degree, &geometry));
    for (const int32_t *c = batch->cells; c < batch->cells + batch->count; c++)
      for (int q = 0; q < batch->quadrature.size; q++)
        sum += GammaOfCell(block->ids[*c]) *
               IntegrateAtPoint(CurlewMeshGetCell(mesh, block->first_cell + *c), geometry, batch, q, formula);
    OK(CurlewElementDestroy(&geometry));
  }
  OK(FacetBatchesDestroy(&all));
  OK(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
  return sum;
}

// At degree 2. A named surface is an inner one. Takes over the mesh.
static void ExpectPolynomialIntegral(Mesh mesh, const char inner[], CurlewFamily family) {
  TestFormula formula = TestPolynomial(family, mesh->dim, mesh->geometry_degree > 1 ? 1 : 2, false);
  TestForm made = TestFormCreate(mesh, family, 2, 1);
  CurlewGroup surface = FindSurface(mesh, inner);

  AddRobinByCell(made, mesh, surface);
  Vec u = Interpolate(made, (CurlewFunction){TestFormulaSample, &formula});
  const double energy = Energy(made, u), expected = IntegrateBothSides(mesh, surface, 3, &formula) / (inner ? 2 : 1);
  ExpectWithin(1e-12, "the integral", &energy, &expected, 1);
  OK(VecDestroy(&u));
  TestFormDestroy(&made);
  OK(CurlewMeshDestroy(&mesh));
}

static Mesh Shuffled(CurlewShape shape) {
  Mesh mesh;
  OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, 3, 0.3, 7, &mesh));
  if (CurlewShapeGetCell(shape)->tensor) OK(TestMeshRefineAtRandom(2, 4, &mesh));
  return mesh;
}

static void EveryShapeIntegratesPolynomials(void **state) {
  (void)state;
  for (CurlewShape shape = CURLEW_TRIANGLE; shape <= CURLEW_PRISM; shape++)
    for (CurlewFamily family = CURLEW_H1; family <= CURLEW_HCURL; family++) {
      Describe("%s in %s", CurlewShapeGetCell(shape)->name, CurlewFamilyGetInfo(family)->name);
      ExpectPolynomialIntegral(Shuffled(shape), NULL, family);
    }
}

static void CurvedAndMixedCellsDoToo(void **state) {
  (void)state;
  ExpectPolynomialIntegral(ReadMesh("meshes/mixed2.msh"), NULL, CURLEW_HCURL);
}

static void AnInnerFacetIsTheMeanOfItsSides(void **state) {
  (void)state;
  for (CurlewFamily family = CURLEW_H1; family <= CURLEW_HCURL; family++) {
    Mesh mesh = ReadMesh("meshes/groups.msh");
    OK(TestMeshRefineAtRandom(2, 3, &mesh));
    ExpectPolynomialIntegral(mesh, "middle", family);
  }
}

static PetscErrorCode One(void *context, PetscInt count, const double points[], double values[]) {
  (void)context, (void)points;
  for (PetscInt i = 0; i < count; i++) values[i] = 1;
  return PETSC_SUCCESS;
}

// (1 + x) y, in 3D.
static PetscErrorCode Saddle(void *context, PetscInt count, const double points[], double values[]) {
  (void)context;
  for (PetscCount i = 0; i < count; i++) values[i] = (1 + points[3 * i]) * points[3 * i + 1];
  return PETSC_SUCCESS;
}

// (-y, x, 0)
static PetscErrorCode Rotation(void *context, PetscInt count, const double points[], double values[]) {
  (void)context;
  for (PetscCount i = 0; i < 3 * (PetscCount)count; i++)
    values[i] = i % 3 == 2 ? 0 : i % 3 ? points[i - 1] : -points[i + 1];
  return PETSC_SUCCESS;
}

static void ExpectEnergy(TestForm *made, CurlewFunction function, double expected) {
  Vec u = Interpolate(*made, function);
  const double energy = Energy(*made, u);
  ExpectWithin(1e-12, "the energy", &energy, &expected, 1);
  OK(VecDestroy(&u));
  TestFormDestroy(made);
}

// The seam is the side x = 0, joined to x = 1. The patch is half a side, which some ranks lack.
static void PeriodicSurfacesCountWhereTheyLie(void **state) {
  (void)state;
  Mesh mesh = ReadMesh("meshes/twins.msh");
  TestForm made = TestFormCreate(mesh, CURLEW_H1, 2, 1);
  CurlewGroup seam = FindSurface(mesh, "seam");
  CurlewCoefficient gamma;

  OK(CurlewCoefficientCreateOnSurface(made.form, seam, 1, (CurlewFunction){Saddle, NULL}, &gamma));
  AddTerm(made, (CurlewTerm){.built_in = "robin", .surface = seam, .coefficients = {{"gamma", gamma}}}, NULL);
  AddTerm(
      made,
      (CurlewTerm){
          .built_in = "robin", .surface = FindSurface(mesh, "patch"), .coefficients = {{"gamma", Uniform(made, 10)}}},
      NULL);
  ExpectEnergy(&made, (CurlewFunction){One, NULL}, 0.5 + 10 * 0.5);
  OK(CurlewMeshDestroy(&mesh));
}

// The flux of x through a closed surface is three times the volume, and some of these cells are mirrored.
static void TheNormalPointsOutward(void **state) {
  (void)state;
  const double corners[] = {0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, -6};
  const PetscInt tets[] = {0, 1, 2, 3, 0, 1, 2, 4};
  const char *source =
      "QFUNCTION Flux(real u, const real x[DIM], const real n[DIM], real v[1]) {\n"
      "  for (int d = 0; d < DIM; d++) v[0] += (x[d] + 1) * n[d] * u;\n}";
  Mesh mesh;

  OK(CurlewMeshCreateFromCells(PETSC_COMM_WORLD, NULL, CURLEW_TET, 5, corners, 2, tets, &mesh));
  TestForm made = TestFormCreate(mesh, CURLEW_H1, 1, 1);
  AddTerm(made, (CurlewTerm){.qfunction = Parse(source), .surface = FindSurface(mesh, NULL)}, NULL);
  ExpectEnergy(&made, (CurlewFunction){One, NULL}, 3 * (1 + 2));
  OK(CurlewMeshDestroy(&mesh));
}

static void DerivativesAreThoseAlongTheSurface(void **state) {
  (void)state;
  Mesh mesh = CreateBox(CURLEW_TET, 2, 0.3);
  CurlewGroup boundary = FindSurface(mesh, NULL);

  TestForm made = TestFormCreate(mesh, CURLEW_H1, 2, 1);
  AddTerm(made, (CurlewTerm){.built_in = "laplace", .surface = boundary}, NULL);
  ExpectEnergy(&made, (CurlewFunction){Saddle, NULL}, (1 + 4) + (0 + 1) + 2 * 8.0 / 3);  // across x, y and z
  made = TestFormCreate(mesh, CURLEW_HCURL, 1, 1);
  AddTerm(made,
          (CurlewTerm){.built_in = "curl_curl", .surface = boundary, .coefficients = {{"alpha", Uniform(made, 1)}}},
          NULL);
  ExpectEnergy(&made, (CurlewFunction){Rotation, NULL}, 2 * 4);
  OK(CurlewMeshDestroy(&mesh));
}

static void ExpectSameVectors(const char what[], Vec actual, Vec expected) {
  double size, difference;

  OK(VecNorm(expected, NORM_INFINITY, &size));
  OK(VecAXPY(actual, -1, expected));
  OK(VecNorm(actual, NORM_INFINITY, &difference));
  Expect(difference < 1e-12 * size, what);
}

// Takes over the mesh.
static void ExpectSameMatrices(Mesh mesh, CurlewFamily family, int components, bool with_cells) {
  TestForm made = TestFormCreate(mesh, family, 2, components);
  Mat matrix, assembled;
  Vec x, actual, expected;

  if (with_cells) AddTerm(made, (CurlewTerm){.built_in = "mass"}, NULL);
  AddRobinByCell(made, mesh, FindSurface(mesh, NULL));
  OK(CurlewFormGetMatrix(made.form, &matrix));
  OK(CurlewFormAssemble(made.form, &assembled));
  OK(MatCreateVecs(matrix, &x, &actual));
  OK(VecDuplicate(x, &expected));
  OK(VecSetRandom(x, NULL));
  OK(MatMult(assembled, x, expected));
  OK(VecCopy(x, actual));  // for the product to overwrite
  OK(MatMult(matrix, x, actual));
  ExpectSameVectors("the product", actual, expected);
  OK(MatGetDiagonal(assembled, expected));
  OK(MatGetDiagonal(matrix, actual));
  ExpectSameVectors("the diagonal", actual, expected);
  OK(VecDestroy(&x));
  OK(VecDestroy(&actual));
  OK(VecDestroy(&expected));
  OK(MatDestroy(&assembled));
  TestFormDestroy(&made);
  OK(CurlewMeshDestroy(&mesh));
}

static void TheAssembledMatrixAgrees(void **state) {
  (void)state;
  Describe("paired unknowns");
  ExpectSameMatrices(Shuffled(CURLEW_TET), CURLEW_HCURL, 1, false);
  Describe("hanging nodes");
  ExpectSameMatrices(Shuffled(CURLEW_HEX), CURLEW_H1, 1, false);
  for (int deterministic = 0; deterministic < 2; deterministic++) {
    Describe("two components and a cell term, deterministic: %d", deterministic);
    OK(CurlewBackendSetDeterministic(backend, deterministic));
    ExpectSameMatrices(CreateBox(CURLEW_QUAD, 20, 0), CURLEW_H1, 2, true);
  }
}

static void MisplacedTermsAreRefused(void **state) {
  (void)state;
  Mesh mesh = ReadMesh("meshes/layers.msh");
  TestForm made = TestFormCreate(mesh, CURLEW_HCURL, 1, 1);
  CurlewCoefficient one = Uniform(made, 1), on_left;
  CurlewTerm term = {.built_in = "robin", .coefficients = {{"gamma", one}, {"alpha", one}}};

  ASSERT_REFUSED(CurlewFormAddTerm(made.form, &term), "needs a surface");
  OK(CurlewMeshFindRegion(mesh, "a", &term.surface));
  ASSERT_REFUSED(CurlewFormAddTerm(made.form, &term), "not a surface");
  term.surface = FindSurface(mesh, "right");
  OK(CurlewCoefficientCreateOnSurface(made.form, FindSurface(mesh, "left"), 1, (CurlewFunction){One, NULL}, &on_left));
  term.coefficients[0].values = on_left;
  ASSERT_REFUSED(CurlewFormAddTerm(made.form, &term), "made for other points");
  term.built_in = "curl_curl";
  ASSERT_REFUSED(CurlewFormAddTerm(made.form, &term), "in 2D has no curl_u");
  OK(CurlewCoefficientDestroy(&one));
  OK(CurlewCoefficientDestroy(&on_left));
  TestFormDestroy(&made);
  OK(CurlewMeshDestroy(&mesh));
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(EveryShapeIntegratesPolynomials), TEST(CurvedAndMixedCellsDoToo),
                                     TEST(AnInnerFacetIsTheMeanOfItsSides), TEST(PeriodicSurfacesCountWhereTheyLie),
                                     TEST(TheNormalPointsOutward),          TEST(DerivativesAreThoseAlongTheSurface),
                                     TEST(TheAssembledMatrixAgrees),        TEST(MisplacedTermsAreRefused)};
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
