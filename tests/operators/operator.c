// What operators offer beyond one product: whole matrices, many fields, sums, determinism and refusals.
#include "support/harness.h"
#include "support/reference.h"

static void EachFamilyIsTheAssembledSymmetricMatrix(void **state) {
  (void)state;
  for (int c = 0; c < COUNT(families); c++) {
    const Model model = ModelOf(families[c]);
    const PetscCount n = VectorSize(&model, false);
    double *unit = Zeros(n * n, sizeof *unit), *transposed = Garbage(backend, n * n);
    double *matrix = Zeros(n * n, sizeof *matrix);
    CurlewOperator op = Build(backend, &model);

    for (PetscCount j = 0; j < n; j++) unit[j * n + j] = 1;
    unit = UploadReals(backend, unit, n * n);
    for (PetscCount j = 0; j < n; j++) OK(CurlewOperatorApply(op, unit + j * n, transposed + j * n));
    transposed = Download(backend, transposed, n * n);
    for (PetscCount i = 0; i < n * n; i++) matrix[i] = transposed[i % n * n + i / n];
    ExpectWithin(1e-12, "matrix", matrix, ReferenceMatrix(ReferenceOf(&model)), n * n);
    ExpectWithin(1e-12, "symmetry", matrix, transposed, n * n);
    OK(CurlewOperatorDestroy(&op));
  }
}

static void CheckProducts(const Model *model) {
  CurlewOperator op = Build(backend, model);
  ExpectProducts(op, ReferenceOf(model), RandomReals(VectorSize(model, false)));
  OK(CurlewOperatorDestroy(&op));
}

static void AnyNumberOfCells(void **state) {
  (void)state;
  const PetscInt counts[] = {1, 2, 7, 64, 131};
  for (int c = 0; c < COUNT(families); c++) {
    Case changed = families[c];
    for (int i = 0; i < COUNT(counts); i++) {
      changed.cells = counts[i];
      const Model model = ModelOf(changed);
      CheckProducts(&model);
    }
    Model empty = ModelOf(families[c]);
    Indexing indexing = *empty.fields[1].indexing;
    empty.cells = indexing.layout.cells = 0;
    for (int f = 1; f < CountFields(&empty); f++) empty.fields[f].indexing = &indexing;
    CheckProducts(&empty);
  }
}

static void ContextChangesBetweenApplications(void **state) {
  (void)state;
  Model model = ModelOf(families[0]);
  const Reference *reference = ReferenceOf(&model);
  const double *x = RandomReals(VectorSize(&model, false));
  Built built;

  OK(TryBuild(backend, &model, &built));
  for (int i = 0; i < 2; i++) {
    ExpectProducts(built.op, reference, x);
    ExpectDiagonal(built.op, reference);
    model.context = 0.7;
    OK(CurlewQFunctionSetContext(built.qfunction, &model.context, sizeof model.context));
  }
  OK(CurlewOperatorDestroy(&built.op));
  OK(CurlewQFunctionDestroy(&built.qfunction));
}

// Whatever a linear operator prepares from its context and passive data must follow them.
static void LinearOperatorsFollowTheirData(void **state) {
  (void)state;
  Model model = ModelOf((Case){CURLEW_TET, CURLEW_HCURL, 3, AFFINE, PAIRED, .data = PER_CELL, .linear = true});
  const Reference *reference = ReferenceOf(&model);
  const double *x = RandomReals(VectorSize(&model, false));
  Built built;

  OK(TryBuild(backend, &model, &built));
  ExpectProducts(built.op, reference, x);
  model.fields[0].passive = RandomReals(model.cells);
  OK(CurlewCopy(backend, built.passive[0], model.fields[0].passive, model.cells * sizeof(double)));
  ExpectProducts(built.op, reference, x);
  model.context = -0.6;
  OK(CurlewQFunctionSetContext(built.qfunction, &model.context, sizeof model.context));
  ExpectProducts(built.op, reference, x);
  OK(CurlewQFunctionDestroy(&built.qfunction));
  OK(CurlewOperatorDestroy(&built.op));
}

static Indexing *IndexingFor(const Model *model, Space space, int components, PetscInt unknowns) {
  return RandomIndexing(NaturalKind(model->shape, space.family, space.degree), model->cells,
                        InfoOf(model->shape, space).size, components, unknowns, false);
}

static Model CoupledModel(CurlewShape shape) {
  Model model = CellsOf((Case){shape, CURLEW_H1, 2, CURVED, .cells = 21});
  const Space heat = {CURLEW_H1, 2}, edge = {CURLEW_HCURL, 2}, flow = {CURLEW_H1, 1}, none = {0};
  const int points = CountPoints(&model);
  const Indexing *t = IndexingFor(&model, heat, 1, 300), *e = IndexingFor(&model, edge, 1, 300);
  const Indexing *w = IndexingFor(&model, flow, 2, 40);
  const Indexing *stored = StridedIndexing(model.cells, points, 2, (CurlewStrides){2 * points, 1, 2});
  const PetscCount w_size = w->layout.vector_size, stored_size = stored->layout.vector_size;
  const Field fields[MAX_FIELDS] = {
      {"x", .evaluation = CURLEW_POSITION},
      {"weight", .evaluation = CURLEW_WEIGHT},
      {"grad_t", false, CURLEW_DERIVATIVE, heat, t, NULL},
      {"curl_e", false, CURLEW_DERIVATIVE, edge, e, NULL},
      {"flow", false, CURLEW_DERIVATIVE, flow, w, RandomReals(w_size)},
      {"data", false, CURLEW_VALUE, none, stored, RandomReals(stored_size)},
      {"heat", true, CURLEW_VALUE, heat, t, NULL},
      {"force", true, CURLEW_VALUE, edge, e, NULL},
      {"load", true, CURLEW_VALUE, flow, w, RandomReals(w_size)},
      {"record", true, CURLEW_VALUE, none, stored, RandomReals(stored_size)},
  };
  model.physics = COUPLED;
  memcpy(model.fields, fields, sizeof fields);
  return model;
}

static void ExpectPassiveOutputs(const Model *model, const Built *built) {
  for (int f = 0; f < CountFields(model); f++) {
    const Field *field = &model->fields[f];
    if (field->passive)
      ExpectResult(field->name, built->passive[f], field->passive, field->indexing->layout.vector_size);
  }
}

// Adding comes first, so that the plain application has something to overwrite.
static void CheckWithPassiveOutputs(const Model *model) {
  const PetscCount x_size = VectorSize(model, false), y_size = VectorSize(model, true);
  const Reference *reference = ReferenceOf(model);
  double *x = RandomReals(x_size), *y = RandomReals(y_size);
  double *input = x_size ? UploadReals(backend, x, x_size) : NULL,
         *output = y_size ? UploadReals(backend, y, y_size) : NULL;
  Built built;

  OK(TryBuild(backend, model, &built));
  for (int add = 1; add >= 0; add--) {
    OK((add ? CurlewOperatorApplyAdd : CurlewOperatorApply)(built.op, input, output));
    ReferenceAdd(reference, x, y);
    if (output) ExpectResult("y", output, y, y_size);
    ExpectPassiveOutputs(model, &built);
    OK(PetscArrayzero(y, y_size));
    for (const Field *field = model->fields; field < model->fields + MAX_FIELDS; field++)
      if (field->output && field->passive) OK(PetscArrayzero(field->passive, field->indexing->layout.vector_size));
  }
  OK(CurlewQFunctionDestroy(&built.qfunction));
  OK(CurlewOperatorDestroy(&built.op));
}

static void SeveralActiveAndPassiveFields(void **state) {
  (void)state;
  const Model hexes = CoupledModel(CURLEW_HEX);
  CheckWithPassiveOutputs(&hexes);
  const Model tets = CoupledModel(CURLEW_TET);
  CheckWithPassiveOutputs(&tets);
}

static void NoActiveField(void **state) {
  (void)state;
  Model model = ModelOf((Case){CURLEW_HEX, CURLEW_H1, 1, AFFINE, .terms = VALUES, .data = WEIGHT});
  for (int f = 1; f <= 2; f++) model.fields[f].passive = RandomReals(model.fields[f].indexing->layout.vector_size);
  CheckWithPassiveOutputs(&model);
}

// From gradients in H1 to values in H(curl), on vectors of different lengths, with some nodes skipped.
static void BetweenTwoSpaces(void **state) {
  (void)state;
  Model model = ModelOf((Case){CURLEW_HEX, CURLEW_H1, 2, MULTILINEAR, .terms = DERIVATIVES, .data = PER_POINT});
  const Space edges = {CURLEW_HCURL, 1};
  Indexing *indexing = IndexingFor(&model, edges, 1, 500);
  DrawSkips(indexing);
  model.fields[2] = (Field){"v", true, CURLEW_VALUE, edges, indexing, NULL};
  CheckProducts(&model);
}

static void FieldsNeedNotShareTheirObjects(void **state) {
  (void)state;
  Model model = ModelOf(families[3]);
  model.unshared = true;
  CurlewOperator op = Build(backend, &model);
  ExpectProducts(op, ReferenceOf(&model), RandomReals(VectorSize(&model, false)));
  ExpectDiagonal(op, ReferenceOf(&model));
  OK(CurlewOperatorDestroy(&op));
}

// The four families on one vector: a sum of a sum of two, an empty sum, and the other two.
static void SumsAddTheirTerms(void **state) {
  (void)state;
  enum { SIZE = 200 };
  double *x = RandomReals(SIZE), *product = Zeros(SIZE, sizeof *product), *diagonal = Zeros(SIZE, sizeof *diagonal);
  double *input = UploadReals(backend, x, SIZE), *actual = Garbage(backend, SIZE);
  CurlewOperator terms[6], sum;

  for (int c = 0; c < COUNT(families); c++) {
    Case changed = families[c];
    changed.unknowns = SIZE;
    const Model model = ModelOf(changed);
    const Reference *reference = ReferenceOf(&model);
    const double *part = ReferenceDiagonal(reference);
    for (int i = 0; i < SIZE; i++) diagonal[i] += part[i];
    ReferenceAdd(reference, x, product);
    terms[c] = Build(backend, &model);
  }
  Describe("sums");
  OK(CurlewOperatorCreateSum(backend, SIZE, SIZE, 2, terms, &terms[4]));
  OK(CurlewOperatorCreateSum(backend, SIZE, SIZE, 0, NULL, &terms[5]));
  OK(CurlewOperatorApply(terms[5], input, actual));
  ExpectResult("no terms", actual, Zeros(SIZE, sizeof(double)), SIZE);
  assert_true(REFUSED(CurlewOperatorCreateSum(backend, SIZE - 1, SIZE, 2, terms, &sum)));
  OK(CurlewOperatorCreateSum(backend, SIZE, SIZE, 4, terms + 2, &sum));
  for (int i = 0; i < COUNT(terms); i++) OK(CurlewOperatorDestroy(&terms[i]));

  OK(CurlewOperatorGetDiagonal(sum, actual));
  ExpectResult("diagonal", actual, diagonal, SIZE);
  OK(CurlewOperatorApply(sum, input, actual));
  ExpectResult("y = A x", actual, product, SIZE);
  OK(CurlewOperatorApplyAdd(sum, input, actual));
  for (int i = 0; i < SIZE; i++) product[i] *= 2;
  ExpectResult("y += A x", actual, product, SIZE);
  OK(CurlewOperatorDestroy(&sum));
}

typedef struct {
  CurlewOperator op;
  const double *x;
  PetscCount size;
} Application;

static const double *ProductAndDiagonal(void *context) {
  const Application *job = context;
  double *result = Garbage(backend, 2 * job->size);
  OK(CurlewOperatorApply(job->op, job->x, result));
  OK(CurlewOperatorGetDiagonal(job->op, result + job->size));
  return Download(backend, result, 2 * job->size);
}

// Many cells meet at each unknown, so atomics would add in a different order each time.
static void DeterministicRunsRepeat(void **state) {
  (void)state;
  OK(CurlewBackendSetDeterministic(backend, PETSC_TRUE));
  for (int c = 0; c < COUNT(families); c++) {
    Case crowded = families[c];
    crowded.cells = OnCuda() ? 1001 : 101;
    crowded.unknowns = 150;
    const Model model = ModelOf(crowded);
    const Reference *reference = ReferenceOf(&model);
    const double *x = RandomReals(crowded.unknowns);
    Application job = {Build(backend, &model), UploadReals(backend, x, crowded.unknowns), crowded.unknowns};

    ExpectProducts(job.op, reference, x);
    ExpectDiagonal(job.op, reference);
    ExpectRepeatable(ProductAndDiagonal, &job, 2 * job.size);
    OK(CurlewOperatorDestroy(&job.op));
    FreeScratch();
  }
}

static void FieldsThatDoNotFitAreRefused(void **state) {
  (void)state;
  const Model good = ModelOf((Case){CURLEW_HEX, CURLEW_H1, 2, AFFINE, .terms = VALUES, .data = WEIGHT, .cells = 5});
  Model bad[] = {good, good, good, good, good};
  Built built;

  bad[0].fields[0].name = "misspelt";
  bad[1].fields[0].evaluation = CURLEW_POSITION;  // three numbers for a scalar
  bad[2].fields[1].space.degree = 3;              // more nodes than the restriction has
  bad[3].cells = 4;                               // fewer in the geometry than in the restriction
  bad[4] = ModelOf(families[0]);
  bad[4].map_nodes = NULL;  // a position without geometry
  for (int i = 0; i < COUNT(bad); i++) {
    Describe("fault %d", i);
    Expect(REFUSED(TryBuild(backend, &bad[i], &built)), "it is refused");
  }
}

static void SourceCanBePrinted(void **state) {
  (void)state;
  const Model model = ModelOf(families[0]);
  CurlewOperator op = Build(backend, &model);
  FILE *file = tmpfile();
  PetscViewer viewer;
  char line[256];
  bool found = false;

  assert_non_null(file);
  OK(PetscViewerASCIIOpenWithFILE(PETSC_COMM_SELF, file, &viewer));
  OK(CurlewOperatorViewSource(op, viewer));
  OK(PetscViewerDestroy(&viewer));
  assert_int_equal(fseek(file, 0, SEEK_SET), 0);
  while (fgets(line, sizeof line, file)) found |= strstr(line, "General(") != NULL;
  assert_int_equal(fclose(file), 0);
  assert_true(found);
  OK(CurlewOperatorDestroy(&op));
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      TEST(EachFamilyIsTheAssembledSymmetricMatrix),
      TEST(AnyNumberOfCells),
      TEST(ContextChangesBetweenApplications),
      TEST(LinearOperatorsFollowTheirData),
      TEST(SeveralActiveAndPassiveFields),
      TEST(NoActiveField),
      TEST(BetweenTwoSpaces),
      TEST(FieldsNeedNotShareTheirObjects),
      TEST(SumsAddTheirTerms),
      TEST(DeterministicRunsRepeat),
      TEST(FieldsThatDoNotFitAreRefused),
      TEST(SourceCanBePrinted),
  };
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
