// Interpolation: exactness, orders, and independence of the rank count.
#include <curlew/unknowns.h>

#include "tests/space/cases.h"

static CurlewFunction Sampler(TestFormula *formula) {
  return (CurlewFunction){TestFormulaSample, formula};
}

static TestNorms InterpolationError(Space space, TestFormula formula) {
  double *local = CreateUnset(space);
  TestNorms error;

  OK(CurlewSpaceInterpolate(space, Sampler(&formula), local));
  OK(TestMeasureError(space, local, &formula, &error));
  OK(PetscFree(local));
  return error;
}

static void CheckPolynomial(Space space, bool affine) {
  const TestNorms error =
      InterpolationError(space, TestPolynomial(space->family, space->mesh->dim, space->degree, affine));

  ASSERT_BELOW(error.value, 1e-13);
  ASSERT_BELOW(error.derivative, 1e-12);
}

static void CheckAffine(Space space) {
  CheckPolynomial(space, true);
}

static void CheckMultilinear(Space space) {
  CheckPolynomial(space, false);
}

static void PolynomialsAreReproducedOnShuffledMeshes(PETSC_UNUSED void **state) {
  FOR_SHAPES(shape) {
    const bool simplex = shape == CURLEW_TRIANGLE || shape == CURLEW_TET;
    Mesh mesh;
    OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, 3, 0.2, 3, &mesh));
    CheckSpaces(&mesh, shape, simplex ? CheckAffine : CheckMultilinear);
    if (simplex) continue;
    OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, 2, 0, 6, &mesh));
    CheckSpaces(&mesh, shape, CheckAffine);
  }
}

// Pulled back from quadratic cells, a linear scalar is in the space of degree 2, and a linear vector in that of
// degree 4.
static void CheckLinear(Space space) {
  if (space->degree != (space->family == CURLEW_H1 ? 2 : 4)) return;
  const TestNorms error = InterpolationError(space, TestPolynomial(space->family, space->mesh->dim, 1, true));
  ASSERT_BELOW(error.value + error.derivative, 1e-12);
}

static void LinearFieldsAreReproducedOnCurvedCells(PETSC_UNUSED void **state) {
  for (CurlewShape shape = CURLEW_TET; shape <= CURLEW_PRISM; shape++) {
    Mesh mesh = CreateBox(PETSC_COMM_WORLD, shape, 3, 0.05);
    CheckSpaces(&mesh, shape, CheckLinear);
  }
}

static TestNorms WaveError(Mesh mesh, CurlewFamily family, int degree) {
  Space space;

  OK(CurlewSpaceCreate(mesh, family, degree, 1, 0, NULL, &space));
  const TestNorms error = InterpolationError(space, TestWave(family, 3));
  OK(CurlewSpaceDestroy(&space));
  return error;
}

// Point samples on tets would give the curl one order less.
static void InterpolantsConvergeAtTheOptimalOrders(PETSC_UNUSED void **state) {
  for (CurlewShape shape = CURLEW_TET; shape <= CURLEW_PRISM; shape++) {
    Mesh coarse = CreateBox(PETSC_COMM_WORLD, shape, 2, 0);
    Mesh fine = CreateBox(PETSC_COMM_WORLD, shape, 4, 0);
    for (CurlewFamily family = CURLEW_H1; family <= CURLEW_HCURL; family++)
      for (int degree = 1; degree <= 5; degree++) {
        const TestNorms before = WaveError(coarse, family, degree), after = WaveError(fine, family, degree);
        ASSERT_NEAR(log2(before.value / after.value), degree + (family == CURLEW_H1), 0.1);
        ASSERT_NEAR(log2(before.derivative / after.derivative), degree, 0.1);
      }
    OK(CurlewMeshDestroy(&coarse));
    OK(CurlewMeshDestroy(&fine));
  }
}

// The norms of the field that has the boundary data, and zero for every other unknown.
static TestNorms LiftNorms(MPI_Comm comm, CurlewShape shape, CurlewFamily family) {
  TestFormula wave = TestWave(family, CurlewShapeGetCell(shape)->dim);
  Mesh mesh;
  Space space;
  TestNorms norms;

  OK(TestMeshCreateShuffled(comm, shape, 3, 0.2, 4, &mesh));
  OK(CurlewSpaceCreate(mesh, family, 3, 1, 1, (const Group *[]){&mesh->boundary}, &space));
  double *lift = CreateUnset(space), *whole = CreateUnset(space);
  PetscInt64 wrong = 0;
  OK(CurlewSpaceInterpolateDirichlet(space, (CurlewFunction[]){Sampler(&wave)}, lift));
  OK(CurlewSpaceInterpolate(space, Sampler(&wave), whole));
  for (PetscInt i = 0; i < space->local_size; i++) {
    const bool fixed = i >= space->owned + space->ghosts;
    wrong += fixed ? lift[i] != whole[i] : !isnan(lift[i]);
    if (!fixed) lift[i] = 0;
  }
  assert_int_equal(SumOverRanks(wrong), 0);
  OK(TestMeasureError(space, lift, NULL, &norms));
  OK(PetscFree(lift));
  OK(PetscFree(whole));
  OK(CurlewSpaceDestroy(&space));
  OK(CurlewMeshDestroy(&mesh));
  return norms;
}

static void BoundaryDataIsTheSameOnAnyRankCount(PETSC_UNUSED void **state) {
  FOR_SHAPES(shape) {
    for (CurlewFamily family = CURLEW_H1; family <= CURLEW_HCURL; family++) {
      const TestNorms serial = LiftNorms(PETSC_COMM_SELF, shape, family),
                      parallel = LiftNorms(PETSC_COMM_WORLD, shape, family);
      ASSERT_NEAR(parallel.value / serial.value, 1, 1e-13);
      ASSERT_NEAR(parallel.derivative / serial.derivative, 1, 1e-13);
    }
  }
}

// Data with a jump needs this: rounding must not put one rank's point on the other side.
static void CheckGhostsBitForBit(Space space) {
  TestFormula wave = TestWave(space->family, space->mesh->dim);
  double *own = CreateUnset(space), *copied = CreateUnset(space);
  PetscInt64 wrong = 0;

  OK(CurlewSpaceInterpolate(space, Sampler(&wave), own));
  OK(PetscArraycpy(copied, own, space->owned));
  OK(TestUpdateGhosts(space, copied));
  for (PetscInt i = 0; i < space->local_size; i++) wrong += own[i] != copied[i];
  assert_int_equal(SumOverRanks(wrong), 0);
  OK(PetscFree(own));
  OK(PetscFree(copied));
}

static void RanksFindTheSameSharedUnknowns(PETSC_UNUSED void **state) {
  FOR_SHAPES(shape) {
    Mesh mesh;
    OK(TestMeshCreateShuffled(PETSC_COMM_WORLD, shape, 3, 0.2, 5, &mesh));
    CheckSpaces(&mesh, shape, CheckGhostsBitForBit);
  }
}

// The first cell to touch an entity measures it, so the edges of hexes would differ between ranks if tets had another
// rule.
static void CheckEdgeRule(Space space) {
  const int first_edge = CurlewShapeGetCell(space->mesh->blocks[0].shape)->first[1];
  const CurlewUnknowns *expected = CurlewElementGetUnknowns(space->elements[0], first_edge, NULL);

  for (int b = 1; b < space->mesh->num_blocks; b++) {
    const CurlewUnknowns *edge =
        CurlewElementGetUnknowns(space->elements[b], CurlewShapeGetCell(space->mesh->blocks[b].shape)->first[1], NULL);
    assert_true(edge->count == expected->count && !edge->weights && !expected->weights);
    for (int q = 0; q < edge->count; q++) assert_true(edge->points[q] == expected->points[q]);
  }
}

static void CheckMixed(Space space) {
  CheckEdgeRule(space);
  CheckMultilinear(space);
  CheckGhostsBitForBit(space);
}

static void MixedMeshesAreInterpolatedAlike(PETSC_UNUSED void **state) {
  Mesh mesh;

  OK(CurlewMeshCreateFromFile(PETSC_COMM_WORLD, NULL, "meshes/mixed1.msh", &mesh));
  CheckSpaces(&mesh, CURLEW_PRISM, CheckMixed);
}

TEST_MAIN(cmocka_unit_test(MixedMeshesAreInterpolatedAlike), cmocka_unit_test(PolynomialsAreReproducedOnShuffledMeshes),
          cmocka_unit_test(LinearFieldsAreReproducedOnCurvedCells),
          cmocka_unit_test(InterpolantsConvergeAtTheOptimalOrders),
          cmocka_unit_test(BoundaryDataIsTheSameOnAnyRankCount), cmocka_unit_test(RanksFindTheSameSharedUnknowns))
