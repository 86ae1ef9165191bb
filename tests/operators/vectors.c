// The operations that the backend's vectors replace, against their definitions.
#include <math.h>

#include "tests/operators/support/harness.h"

// None, part of a team's piece, and pieces of more than the least size.
static const PetscInt sizes[] = {0, 37, 2200001};

static Vec CreateFrom(const double values[], PetscInt size) {
  double *entries;
  Vec vec;
  OK(CurlewVecCreate(backend, PETSC_COMM_WORLD, size, &vec));
  OK(VecGetArrayWrite(vec, &entries));
  OK(PetscArraycpy(entries, values, size));
  OK(VecRestoreArrayWrite(vec, &entries));
  return vec;
}

static void ExpectEntries(const char what[], Vec vec, const double expected[], PetscInt size) {
  const double *entries;
  OK(VecGetArrayRead(vec, &entries));
  ExpectWithin(1e-15, what, entries, expected, size);
  OK(VecRestoreArrayRead(vec, &entries));
}

static void NormsAndProductsSumOverRanks(PETSC_UNUSED void **state) {
  for (int s = 0; s < COUNT(sizes); s++) {
    const PetscInt size = PetscGlobalRank ? sizes[(s + 1) % COUNT(sizes)] : sizes[s];
    double *a = RandomReals(size), *b = RandomReals(size), expected[4] = {0}, actual[4];
    Describe("%" PetscInt_FMT " entries", size);
    for (PetscInt i = 0; i < size; i++) {
      b[i] += a[i];
      expected[0] += fabs(a[i]);
      expected[1] += a[i] * a[i];
      expected[2] += a[i] * b[i];
      expected[3] = fmax(expected[3], fabs(a[i]));
    }
    OK(MPI_Allreduce(MPI_IN_PLACE, expected, 3, MPI_DOUBLE, MPI_SUM, PETSC_COMM_WORLD));
    OK(MPI_Allreduce(MPI_IN_PLACE, &expected[3], 1, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
    expected[1] = sqrt(expected[1]);
    Vec x = CreateFrom(a, size), y = CreateFrom(b, size);
    OK(VecNorm(x, NORM_1_AND_2, actual));
    OK(VecDot(x, y, &actual[2]));
    OK(VecNorm(x, NORM_INFINITY, &actual[3]));
    for (int k = 0; k < 4; k++) ExpectWithin(1e-12, "a norm or the product", &actual[k], &expected[k], 1);
    OK(VecDestroy(&x));
    OK(VecDestroy(&y));
  }
}

static void EveryNormKeepsANan(PETSC_UNUSED void **state) {
  const NormType types[] = {NORM_1, NORM_2, NORM_INFINITY};
  Vec x = CreateFrom((double[]){1, PetscGlobalRank ? 2 : NAN, 3}, 3);
  for (int t = 0; t < COUNT(types); t++) {
    double norm;
    OK(VecNorm(x, types[t], &norm));
    Expect(isnan(norm), "the norm is not a number");
  }
  OK(VecDestroy(&x));
}

static void UpdatesWorkInPlace(PETSC_UNUSED void **state) {
  Vec x = CreateFrom((double[]){1, -2}, 2), y = CreateFrom((double[]){NAN, INFINITY}, 2), z;
  OK(VecAXPBY(y, 3, 0, x));
  ExpectEntries("a factor of 0 hides what was there", y, (double[]){3, -6}, 2);
  OK(VecAXPY(y, 2, x));
  OK(VecAYPX(y, -2, x));
  OK(VecScale(y, 0.5));
  OK(VecPointwiseMult(y, y, x));
  ExpectEntries("a chain of updates", y, (double[]){-4.5, -18}, 2);
  OK(VecDuplicate(y, &z));
  OK(VecDestroy(&y));
  OK(VecAXPY(z, -1, x));
  ExpectEntries("a duplicate starts as zero", z, (double[]){-1, 2}, 2);
  OK(VecDestroy(&x));
  OK(VecDestroy(&z));
}

static void AVectorOutlivesItsBackend(PETSC_UNUSED void **state) {
  CurlewBackend own;
  double norm;
  Vec x;
  OK(CurlewBackendCreate(CurlewBackendGetInfo(backend)->type, &own));
  OK(CurlewVecCreate(own, PETSC_COMM_SELF, 4, &x));
  OK(CurlewBackendDestroy(&own));
  OK(VecShift(x, 3));
  OK(VecNorm(x, NORM_2, &norm));
  Expect(norm == 6, "it still has its entries and its operations");
  OK(VecDestroy(&x));
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(NormsAndProductsSumOverRanks), TEST(EveryNormKeepsANan),
                                     TEST(UpdatesWorkInPlace), TEST(AVectorOutlivesItsBackend)};
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
