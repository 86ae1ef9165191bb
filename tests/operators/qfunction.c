// QFunctions alone: their fields, context, headers and errors.
#include <curlew/qfunction.h>
#include <sys/stat.h>

#include "support/folder.h"
#include "support/harness.h"

enum { POINTS = 1003, ROWS = 2, COLUMNS = 3 };

typedef struct {
  int count;
  double gain;
} Settings;

static const char product_source[] =
    "typedef struct { int count; real gain; } Settings;\n"
    "// QFUNCTION Commented(real out[1]) is not the one.\n"
    "QFUNCTION Product(const Settings *context, real angle, /* row by row, */ const real matrix[ROWS][3],\n"
    "                  real product[ROWS], const real vector[3], real partial[2]) {\n"
    "  for (int i = 0; i < ROWS; i++)\n"
    "    for (int j = 0; j < context->count; j++) product[i] += context->gain * matrix[i][j] * vector[j];\n"
    "  if (angle > 0) partial[1] = sqrt(angle) * cos(angle);\n"
    "}\n";

static CurlewQFunction CreateProduct(void) {
  CurlewQFunction qfunction;
  OK(CurlewQFunctionCreateFromSource(backend, "product.h", product_source, &qfunction));
  OK(CurlewQFunctionDefine(qfunction, "ROWS", ROWS));
  return qfunction;
}

static void CheckProduct(CurlewQFunction qfunction, Settings settings, PetscInt n) {
  const double *angle = RandomReals(n), *matrix = RandomReals(ROWS * COLUMNS * n), *vector = RandomReals(COLUMNS * n);
  const double *inputs[] = {UploadReals(backend, angle, n), UploadReals(backend, matrix, ROWS * COLUMNS * n),
                            UploadReals(backend, vector, COLUMNS * n)};
  double *outputs[] = {Garbage(backend, ROWS * n), Garbage(backend, 2 * n)};
  double *product = Zeros(ROWS * n, sizeof *product), *partial = Zeros(2 * n, sizeof *partial);

  for (PetscInt p = 0; p < n; p++) {
    for (int i = 0; i < ROWS; i++)
      for (int j = 0; j < settings.count; j++)
        product[i * n + p] += settings.gain * matrix[(i * COLUMNS + j) * n + p] * vector[j * n + p];
    if (angle[p] > 0) partial[n + p] = sqrt(angle[p]) * cos(angle[p]);
  }
  Describe("%d points, gain %g", (int)n, settings.gain);
  OK(CurlewQFunctionSetContext(qfunction, &settings, sizeof settings));
  settings.gain = NAN;
  OK(CurlewQFunctionApply(qfunction, n, inputs, outputs));
  ExpectResult("product", outputs[0], product, ROWS * n);
  ExpectResult("an output that is partly written", outputs[1], partial, 2 * n);
}

static void ParametersComeFromTheSignature(void **state) {
  (void)state;
  const CurlewParameter expected[] = {{"angle", PETSC_FALSE},
                                      {"matrix", PETSC_FALSE},
                                      {"product", PETSC_TRUE},
                                      {"vector", PETSC_FALSE},
                                      {"partial", PETSC_TRUE}};
  CurlewQFunction qfunction = CreateProduct();
  const CurlewParameter *parameters;
  int count;

  OK(CurlewQFunctionGetParameters(qfunction, &count, &parameters));
  assert_int_equal(count, COUNT(expected));
  for (int i = 0; i < COUNT(expected); i++) {
    assert_string_equal(parameters[i].name, expected[i].name);
    assert_int_equal(parameters[i].output, expected[i].output);
  }
  OK(CurlewQFunctionDestroy(&qfunction));
  assert_null(qfunction);
}

static void ContextChangesWithoutANewKernel(void **state) {
  (void)state;
  CurlewQFunction qfunction = CreateProduct();
  CheckProduct(qfunction, (Settings){3, 2.5}, POINTS);
  const int kernels = CurlewBackendGetInfo(backend)->kernels_loaded;
  CheckProduct(qfunction, (Settings){2, -0.75}, POINTS);
  CheckProduct(qfunction, (Settings){3, 1}, 1);
  CheckProduct(qfunction, (Settings){3, 1}, 0);
  assert_int_equal(CurlewBackendGetInfo(backend)->kernels_loaded, kernels);
  OK(CurlewQFunctionDestroy(&qfunction));
}

// Applies a file's QFunction, of one input and one output, to the number 2.
static PetscErrorCode ApplyFile(const char path[], double *result) {
  const double *input = UploadReals(backend, &(double){2}, 1);
  double *output = Garbage(backend, 1);
  CurlewQFunction qfunction;

  PetscCall(CurlewQFunctionCreate(backend, path, &qfunction));
  const PetscErrorCode code = CurlewQFunctionApply(qfunction, 1, &input, &output);
  OK(CurlewQFunctionDestroy(&qfunction));
  *result = *Download(backend, output, 1);
  return code;
}

// Two headers share a name, and one comes twice.
static void HeadersAreFoundBesideTheFileThatAsks(void **state) {
  (void)state;
  double result = 0;
  assert_int_equal(mkdir("physics", 0700) || mkdir("physics/laws", 0700), 0);
  WriteFile("physics/constants.h", "#define OFFSET 100\n");
  WriteFile("physics/laws/constants.h", "#pragma once\nenum { SLOPE = 7 };\n");
  WriteFile("physics/laws/linear.h",
            "#include \"constants.h\"\nstatic inline real Linear(real x) { return SLOPE * x; }\n");
  WriteFile("physics/main.h",
            "#include \"laws/linear.h\"\n#include \"laws/constants.h\"\n#include \"constants.h\"\n"
            "// #include \"absent.h\"\n"
            "QFUNCTION Law(real x, real y[1]) { y[0] = Linear(x) + OFFSET; }\n");
  OK(ApplyFile("physics/main.h", &result));
  assert_true(result == 114);
}

static void ExpectBadInput(const char path[], const char word[]) {
  double result;
  const PetscErrorCode code = REFUSED(ApplyFile(path, &result));
  Describe("%s", refusal);
  Expect(code == PETSC_ERR_USER_INPUT, "it is bad input");
  Expect(strstr(refusal, word), word);
}

static void CompileErrorsNameTheFileAndLine(void **state) {
  (void)state;
  WriteFile("good.h", "#define GOOD 1\n\n\n");
  WriteFile("bad.h", "#include \"good.h\"\nQFUNCTION Bad(real x,\n real y[1]) {\n  y[0] = x * undeclared;\n}\n");
  ExpectBadInput("bad.h", OnCuda() ? "bad.h(4)" : "bad.h:4");
  Expect(strstr(refusal, "undeclared"), "the compiler's message is passed on");

  WriteFile("broken.h", "\nstatic real Broken(real x) { return x +; }\n");
  WriteFile("asks.h", "#include \"broken.h\"\nQFUNCTION Asks(real x, real y[1]) { y[0] = Broken(x); }\n");
  ExpectBadInput("asks.h", OnCuda() ? "broken.h(2)" : "broken.h:2");
}

static void BadFilesAndSignaturesAreRefused(void **state) {
  (void)state;
  const struct {
    const char *source, *word;
  } cases[] = {
      {"", "QFUNCTION"},
      {"void Unmarked(real x, real y[1]) {}", "QFUNCTION"},
      {"QFUNCTION One(real x, real y[1]) {}\nQFUNCTION Two(real x, real y[1]) {}", "file.h"},
      {"QFUNCTION Unclosed(real x, real y[1]", "file.h"},
      {"QFUNCTION Pointer(const real *unsized, real y[1]) {}", "file.h:1"},
      {"QFUNCTION Deep(const real cube[1][1][1], real y[1]) {}", "file.h:1"},
      {"QFUNCTION Extent(const real x[UNKNOWN], real y[1]) {}", "UNKNOWN"},
      {"#include \"absent.h\"\nQFUNCTION Includes(real x, real y[1]) {}", "absent.h"},
  };
  for (int i = 0; i < COUNT(cases); i++) {
    WriteFile("file.h", cases[i].source);
    ExpectBadInput("file.h", cases[i].word);
  }
  ExpectBadInput("missing.h", "missing.h");
}

static void AContextThatWasNeverSetIsRefused(void **state) {
  (void)state;
  double result;
  WriteFile("unset.h", "QFUNCTION Unset(const real *context, real x, real y[1]) { y[0] = *context * x; }");
  assert_true(REFUSED(ApplyFile("unset.h", &result)));
  assert_non_null(strstr(refusal, "context"));
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      TEST(ParametersComeFromTheSignature),       TEST(ContextChangesWithoutANewKernel),
      TEST(HeadersAreFoundBesideTheFileThatAsks), TEST(CompileErrorsNameTheFileAndLine),
      TEST(BadFilesAndSignaturesAreRefused),      TEST(AContextThatWasNeverSetIsRefused),
  };
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, EnterFolder, LeaveFolder));
}
