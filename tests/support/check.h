// cmocka with PETSc.
#pragma once

#include <petscsys.h>
// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <cmocka.h>
// clang-format on

#define OK(call) assert_int_equal(call, PETSC_SUCCESS)

#define ASSERT_BELOW(value, bound)                                                      \
  do {                                                                                  \
    const double value_ = (value), bound_ = (bound);                                    \
    if (!(value_ < bound_)) fail_msg("%s is %g, not below %g", #value, value_, bound_); \
  } while (0)

#define ASSERT_NEAR(value, expected, tolerance) ASSERT_BELOW(fabs((value) - (expected)), tolerance)

// The code that a call returns, with its message kept in `refusal` instead of printed.
#define REFUSED(call) (CatchErrors(), ReleaseErrors(call))
// The call must refuse its input on this rank, with a message that holds the words.
#define ASSERT_REFUSED(call, words) AssertRefusal(REFUSED(call), words)

extern char refusal[4096];
void CatchErrors(void);
PetscErrorCode ReleaseErrors(PetscErrorCode code);
void AssertRefusal(PetscErrorCode code, const char words[]);

// A main function that runs these cmocka_unit_test entries.
#define TEST_MAIN(...)                                              \
  int main(int argc, char **argv) {                                 \
    const struct CMUnitTest tests[] = {__VA_ARGS__};                \
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));           \
    const int failures = cmocka_run_group_tests(tests, NULL, NULL); \
    PetscCall(PetscFinalize());                                     \
    return failures != 0;                                           \
  }

// The next of a repeatable sequence of numbers in [-1, 1).
static inline double TestRandom(uint64_t *state) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (double)(*state >> 11) * 0x1p-52 - 1;
}

// product[rows] = matrix[rows][columns] vector[columns]
static inline void TestMultiply(size_t rows, size_t columns, const double matrix[], const double vector[],
                                double product[]) {
  for (size_t r = 0; r < rows; r++) {
    double sum = 0;
    for (size_t c = 0; c < columns; c++) sum += matrix[r * columns + c] * vector[c];
    product[r] = sum;
  }
}
