// Restrictions against dense matrices.
#include "support/harness.h"
#include "support/indexing.h"

enum { NODES = 7, COMPONENTS = 3, CELLS = 45, UNKNOWNS = 150 };

static PetscCount Rows(const Indexing *indexing) {
  return (PetscCount)indexing->layout.cells * indexing->layout.components * indexing->layout.nodes;
}

static double *DenseMatrix(const Indexing *indexing, CurlewSigns signs) {
  const CurlewLayout layout = indexing->layout;
  double *matrix = Zeros(Rows(indexing) * layout.vector_size, sizeof *matrix), *dense_row = matrix;
  for (PetscInt cell = 0; cell < layout.cells; cell++)
    for (int component = 0; component < layout.components; component++)
      for (int node = 0; node < layout.nodes; node++, dense_row += layout.vector_size) {
        Entry row[3];
        const int count = GetRow(indexing, signs, cell, component, node, row);
        for (int k = 0; k < count; k++) dense_row[row[k].column] += row[k].value;
      }
  return matrix;
}

static void CheckProducts(CurlewRestriction restriction, const Indexing *indexing, CurlewSigns signs) {
  const PetscCount rows = Rows(indexing), size = indexing->layout.vector_size;
  const double *matrix = DenseMatrix(indexing, signs), *u = RandomReals(size), *v = RandomReals(rows);
  double *expected = Zeros(rows, sizeof *expected), *forward = Garbage(backend, rows);
  AddProduct(matrix, rows, size, false, u, expected);
  OK(CurlewRestrictionApply(restriction, signs, UploadReals(backend, u, size), forward));
  ExpectResult("E u", forward, expected, rows);

  // The transpose adds to u, so that <u, u + E^T v> = <u, u> + <E u, v>.
  const double inner_product = Dot(u, u, size) + Dot(Download(backend, forward, rows), v, rows);
  expected = Duplicate(u, size);
  AddProduct(matrix, rows, size, true, v, expected);
  for (int deterministic = 1; deterministic >= 0; deterministic--) {
    double *sum = UploadReals(backend, u, size);
    OK(CurlewBackendSetDeterministic(backend, (PetscBool)deterministic));
    OK(CurlewRestrictionApplyTranspose(restriction, signs, UploadReals(backend, v, rows), sum));
    ExpectResult(deterministic ? "deterministic u + E^T v" : "u + E^T v", sum, expected, size);
    ExpectWithin(1e-12, "adjointness", &(double){Dot(u, Download(backend, sum, size), size)}, &inner_product, 1);
  }
}

static void CheckMultiplicity(CurlewRestriction restriction, const Indexing *indexing) {
  const PetscCount rows = Rows(indexing), size = indexing->layout.vector_size;
  const double *matrix = DenseMatrix(indexing, CURLEW_UNORIENTED);
  double *expected = Zeros(size, sizeof *expected), *actual = Garbage(backend, size);
  for (PetscCount i = 0; i < rows * size; i++) expected[i % size] += matrix[i];
  OK(CurlewRestrictionGetMultiplicity(restriction, actual));
  ExpectResult("multiplicity", actual, expected, size);
}

static void CheckAndDestroy(CurlewRestriction restriction, const Indexing *indexing) {
  const CurlewLayout *layout = CurlewRestrictionGetLayout(restriction);
  Expect(layout->cells == indexing->layout.cells && layout->nodes == indexing->layout.nodes &&
             layout->components == indexing->layout.components && layout->vector_size == indexing->layout.vector_size,
         "the layout is kept");
  for (CurlewSigns signs = CURLEW_SIGNED; signs <= CURLEW_UNORIENTED; signs++)
    CheckProducts(restriction, indexing, signs);
  CheckMultiplicity(restriction, indexing);
  OK(CurlewRestrictionDestroy(&restriction));
  assert_null(restriction);
}

static void Check(const Indexing *indexing) {
  CheckAndDestroy(CreateRestriction(backend, indexing), indexing);
  FreeScratch();
}

static void OffsetsMatchDenseMatrices(void **state) {
  (void)state;
  for (int seed = 0; seed < 8; seed++)
    for (Kind kind = PLAIN; kind < STRIDED; kind++) {
      Describe("kind %d, seed %d", kind, seed);
      Seed(seed);
      const PetscInt cells = 1 + RandomBelow(CELLS), unknowns = 1 + RandomBelow(UNKNOWNS);
      Indexing *indexing = RandomIndexing(kind, cells, NODES, seed % 4 ? COMPONENTS : 1, unknowns, seed % 2);
      if (seed >= 6) DrawSkips(indexing);
      Check(indexing);
    }
}

static void StridesMatchDenseMatrices(void **state) {
  (void)state;
  const CurlewStrides strides[] = {{COMPONENTS * NODES, NODES, 1},
                                   {1, CELLS * NODES, CELLS},
                                   {4 * NODES + 5, 1, 4},
                                   {COMPONENTS, 1, 0},
                                   {0, 0, 0},
                                   {NODES - 1, 2, 1}};
  for (int i = 0; i < COUNT(strides); i++) {
    Describe("strides %d", i);
    Check(StridedIndexing(CELLS, NODES, COMPONENTS, strides[i]));
  }
}

static void BackendStridesUseEveryEntryOnce(void **state) {
  (void)state;
  Indexing indexing = {STRIDED, .layout = {CELLS, NODES, COMPONENTS, 0, CELLS * NODES * COMPONENTS}};
  const PetscCount size = indexing.layout.vector_size;
  double *ones = Zeros(size, sizeof *ones), *multiplicity = Garbage(backend, size);
  CurlewRestriction restriction;

  OK(CurlewRestrictionCreateStrided(backend, indexing.layout, NULL, &restriction));
  OK(CurlewRestrictionGetStrides(restriction, &indexing.strides));
  OK(CurlewRestrictionGetMultiplicity(restriction, multiplicity));
  for (PetscCount i = 0; i < size; i++) ones[i] = 1;
  ExpectResult("multiplicity", multiplicity, ones, size);
  CheckAndDestroy(restriction, &indexing);
}

static void EmptyRestrictionsChangeNothing(void **state) {
  (void)state;
  for (Kind kind = PLAIN; kind < STRIDED; kind++) {
    Describe("kind %d", kind);
    Check(RandomIndexing(kind, 0, NODES, COMPONENTS, UNKNOWNS, false));
    Check(RandomIndexing(kind, 0, NODES, COMPONENTS, 0, true));
  }
  Describe("strided, and without arrays");
  Check(StridedIndexing(0, NODES, COMPONENTS, (CurlewStrides){COMPONENTS * NODES, NODES, 1}));
  Check(&(Indexing){PLAIN, .layout = {0, NODES, COMPONENTS, 1, UNKNOWNS}});
}

// The index arrays side by side, so that each is treated alike.
enum { ARRAYS = 4 };

typedef struct {
  void *data[ARRAYS];
  size_t bytes[ARRAYS];
} Arrays;

static Arrays ArraysOf(const Indexing *indexing) {
  const size_t entries = (size_t)indexing->layout.cells * indexing->layout.nodes;
  return (Arrays){{indexing->offsets, indexing->flips, indexing->tridiagonal, indexing->skips},
                  {entries * sizeof(int32_t), entries * sizeof(bool), entries * 3, entries * sizeof(bool)}};
}

static Arrays CopyArrays(const Indexing *indexing, CurlewMemory memory) {
  Arrays arrays = ArraysOf(indexing);
  for (int i = 0; i < ARRAYS; i++) {
    const void *original = arrays.data[i];
    if (!original) continue;
    OK(memory == CURLEW_HOST ? PetscMalloc(arrays.bytes[i], &arrays.data[i])
                             : CurlewAllocate(backend, arrays.bytes[i], &arrays.data[i]));
    OK(CurlewCopy(backend, arrays.data[i], original, arrays.bytes[i]));
  }
  return arrays;
}

// Wipes them first, so that a restriction that still reads them goes wrong.
static void FreeArrays(Arrays arrays, CurlewMemory memory) {
  for (int i = 0; i < ARRAYS; i++) {
    if (!arrays.data[i]) continue;
    OK(CurlewCopy(backend, arrays.data[i], Zeros(1, arrays.bytes[i]), arrays.bytes[i]));
    OK(memory == CURLEW_HOST ? PetscFree(arrays.data[i]) : CurlewFree(backend, &arrays.data[i]));
  }
}

static PetscErrorCode CreateFromArrays(CurlewLayout layout, Arrays arrays, CurlewMemory memory,
                                       CurlewOwnership ownership, CurlewRestriction *restriction) {
  const CurlewIndices indices = {arrays.data[0], arrays.data[1], arrays.data[2], arrays.data[3], NULL};
  return CurlewRestrictionCreate(backend, layout, indices, memory, ownership, restriction);
}

static void CheckReadBack(CurlewRestriction restriction, const Indexing *indexing, CurlewMemory memory) {
  const Arrays expected = ArraysOf(indexing);
  CurlewIndices indices;
  OK(CurlewRestrictionGetIndices(restriction, memory, &indices));
  const void *actual[ARRAYS] = {indices.offsets, indices.flips, indices.tridiagonal, indices.skips};
  for (int i = 0; i < ARRAYS; i++) {
    Expect(!actual[i] == !expected.data[i], "just the arrays that were given are read back");
    if (!actual[i] || !expected.data[i]) continue;
    if (memory == CURLEW_DEVICE) {
      void *copy = Zeros(1, expected.bytes[i]);
      OK(CurlewCopy(backend, copy, actual[i], expected.bytes[i]));
      actual[i] = copy;
    }
    Expect(memcmp(actual[i], expected.data[i], expected.bytes[i]) == 0, "indices are read back unchanged");
  }
}

static void EveryMemoryAndOwnershipWorks(void **state) {
  (void)state;
  PetscLogDouble before, after;
  for (Kind kind = PLAIN; kind < STRIDED; kind++)
    for (CurlewMemory memory = CURLEW_HOST; memory <= CURLEW_DEVICE; memory++)
      for (CurlewOwnership ownership = CURLEW_COPY; ownership <= CURLEW_OWN; ownership++) {
        Describe("kind %d, memory %d, ownership %d", kind, memory, ownership);
        OK(PetscMallocGetCurrentUsage(&before));
        Indexing *indexing = RandomIndexing(kind, CELLS, NODES, COMPONENTS, UNKNOWNS, false);
        if (kind == PAIRED) DrawSkips(indexing);
        const Arrays arrays = CopyArrays(indexing, memory);
        CurlewRestriction restriction;
        OK(CreateFromArrays(indexing->layout, arrays, memory, ownership, &restriction));
        if (ownership == CURLEW_COPY) FreeArrays(arrays, memory);
        CheckReadBack(restriction, indexing, CURLEW_HOST);
        CheckReadBack(restriction, indexing, CURLEW_DEVICE);
        CheckAndDestroy(restriction, indexing);
        if (ownership == CURLEW_BORROW) FreeArrays(arrays, memory);
        FreeScratch();
        OK(PetscMallocGetCurrentUsage(&after));
        // The first round of each kind may load kernels, which the backend keeps.
        if (ownership == CURLEW_OWN) Expect(after == before, "owned arrays are freed");
      }
}

static void SharedOffsetsOutliveTheirSource(void **state) {
  (void)state;
  for (Kind kind = PLAIN; kind < STRIDED; kind++) {
    Describe("kind %d", kind);
    Indexing *indexing = RandomIndexing(kind, CELLS, NODES, COMPONENTS, UNKNOWNS, false);
    CurlewRestriction source = CreateRestriction(backend, indexing), sharer;
    DrawSkips(indexing);
    Arrays own = CopyArrays(indexing, CURLEW_HOST);
    OK(PetscFree(own.data[0]));
    OK(CurlewRestrictionCreateOnOffsets(source, (CurlewIndices){NULL, own.data[1], own.data[2], own.data[3], NULL},
                                        &sharer));
    OK(CurlewRestrictionDestroy(&source));
    CheckAndDestroy(sharer, indexing);
  }
}

static void OffsetsOutsideTheVectorAreRefused(void **state) {
  (void)state;
  // The second is in range for the first component only; the third overflows when the stride is added.
  const int32_t bad[] = {-1, UNKNOWNS, INT32_MAX};
  CurlewRestriction restriction;
  for (Kind kind = PLAIN; kind < STRIDED; kind++)
    for (CurlewMemory memory = CURLEW_HOST; memory <= CURLEW_DEVICE; memory++)
      for (int i = 0; i < COUNT(bad); i++) {
        Describe("kind %d, memory %d, offset %d", kind, memory, bad[i]);
        Indexing *indexing = RandomIndexing(kind, CELLS, NODES, COMPONENTS, UNKNOWNS, false);
        indexing->offsets[i ? CELLS * NODES - 1 : 0] = bad[i];
        const Arrays arrays = CopyArrays(indexing, memory);
        assert_true(REFUSED(CreateFromArrays(indexing->layout, arrays, memory, CURLEW_OWN, &restriction)));
        FreeArrays(arrays, memory);
      }

  Indexing *strided = StridedIndexing(CELLS, NODES, COMPONENTS, (CurlewStrides){COMPONENTS * NODES, NODES, 1});
  strided->layout.vector_size--;
  assert_true(REFUSED(CurlewRestrictionCreateStrided(backend, strided->layout, &strided->strides, &restriction)));
}

typedef struct {
  CurlewRestriction restriction;
  const double *cell_vector;
} Transposition;

static const double *Transpose(void *context) {
  const Transposition *job = context;
  const PetscCount size = CurlewRestrictionGetLayout(job->restriction)->vector_size;
  double *vector = UploadReals(backend, Zeros(size, sizeof *vector), size);
  OK(CurlewRestrictionApplyTranspose(job->restriction, CURLEW_SIGNED, job->cell_vector, vector));
  return Download(backend, vector, size);
}

// Hundreds of cells meet at each unknown, so atomics would add in a different order each time.
static void DeterministicTransposesRepeat(void **state) {
  (void)state;
  OK(CurlewBackendSetDeterministic(backend, PETSC_TRUE));
  for (Kind kind = PLAIN; kind <= STRIDED; kind++) {
    Describe("kind %d", kind);
    const Indexing *indexing = kind == STRIDED ? StridedIndexing(5001, NODES, COMPONENTS, (CurlewStrides){0, NODES, 1})
                                               : RandomIndexing(kind, 5001, NODES, COMPONENTS, UNKNOWNS, true);
    const PetscCount rows = Rows(indexing);
    Transposition job = {CreateRestriction(backend, indexing), UploadReals(backend, RandomReals(rows), rows)};
    ExpectRepeatable(Transpose, &job, indexing->layout.vector_size);
    OK(CurlewRestrictionDestroy(&job.restriction));
  }
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      TEST(OffsetsMatchDenseMatrices),       TEST(StridesMatchDenseMatrices),
      TEST(BackendStridesUseEveryEntryOnce), TEST(EmptyRestrictionsChangeNothing),
      TEST(EveryMemoryAndOwnershipWorks),    TEST(OffsetsOutsideTheVectorAreRefused),
      TEST(DeterministicTransposesRepeat),   TEST(SharedOffsetsOutliveTheirSource),
  };
  // PETSc then counts the bytes in use, and checks each free.
  OK(PetscOptionsSetValue(NULL, "-malloc_debug", NULL));
  Start(&argc, &argv);
  return Finish(cmocka_run_group_tests(tests, NULL, NULL));
}
