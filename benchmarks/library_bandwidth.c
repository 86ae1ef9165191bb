static const char help[] =
    "Times restrictions and bases on their own, beside a plain copy, on a GPU if there is one.\n"
    "A rate counts each array once, indices included. -megabytes sets the size of the largest array.\n";

#include <curlew/basis.h>
#include <curlew/restriction.h>
#include <petsctime.h>

typedef struct {
  CurlewBackend backend;
  size_t size;  // numbers in each array
  double *from, *to;
  double copy_rate;
} Bench;

// One call to time: a restriction's, a basis's, or with neither, the copy.
typedef struct {
  CurlewRestriction restriction;
  CurlewBasis basis;
  CurlewEvaluation evaluation;
  PetscInt cells;
  PetscBool transpose;
} Call;

static PetscErrorCode Run(const Bench *bench, const Call *call) {
  if (call->restriction)
    return (call->transpose ? CurlewRestrictionApplyTranspose : CurlewRestrictionApply)(
        call->restriction, CURLEW_SIGNED, bench->from, bench->to);
  if (call->basis)
    return (call->transpose ? CurlewBasisApplyTranspose : CurlewBasisApply)(call->basis, call->evaluation, call->cells,
                                                                            1, bench->from, bench->to);
  return CurlewCopy(bench->backend, bench->to, bench->from, bench->size * sizeof(double));
}

// The best of a few batches, after one that compiles and warms up.
static PetscErrorCode Measure(const Bench *bench, const Call *call, double bytes, double *rate) {
  enum { BATCHES = 4, REPEATS = 10 };
  PetscLogDouble start, end;

  PetscFunctionBeginUser;
  *rate = 0;
  for (int batch = 0; batch < BATCHES; batch++) {
    PetscCall(PetscTime(&start));
    for (int i = 0; i < REPEATS; i++) PetscCall(Run(bench, call));
    PetscCall(CurlewBackendSynchronize(bench->backend));
    PetscCall(PetscTime(&end));
    *rate = PetscMax(*rate, REPEATS * bytes / (end - start));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PrintShares(const Bench *bench, const char name[], Call call, double bytes,
                                  double transposed_bytes) {
  double rates[2];

  PetscFunctionBeginUser;
  PetscCall(Measure(bench, &call, bytes, &rates[0]));
  call.transpose = PETSC_TRUE;
  PetscCall(Measure(bench, &call, transposed_bytes, &rates[1]));
  PetscCall(PetscPrintf(PETSC_COMM_SELF, "%-36s %7.0f%% %9.0f%%\n", name, 100 * rates[0] / bench->copy_rate,
                        100 * rates[1] / bench->copy_rate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef enum { STRIDED, OFFSETS, ORIENTED, CURL_ORIENTED, KINDS } Kind;

// Cubes of degree 4 in a box, each numbering the nodes that it is the first to touch. A third of the entries are
// flipped, or mixed with a neighbour.
static PetscErrorCode CreateRestriction(const Bench *bench, Kind kind, CurlewRestriction *restriction) {
  enum { DEGREE = 4, SIDE = DEGREE + 1, NODES = SIDE * SIDE * SIDE };
  const int n = (int)cbrt((double)bench->size / NODES) - 1;
  const size_t count = (size_t)n * n * n * NODES, vector_size = (size_t)PetscPowInt((n + 1) * (PetscInt)DEGREE, 3);
  const CurlewLayout layout = {(PetscInt)(count / NODES), NODES, 1, 0,
                               (PetscCount)(kind == STRIDED ? count : vector_size)};
  int32_t *offsets;
  bool *flips = NULL;
  int8_t *tridiagonal = NULL;

  PetscFunctionBeginUser;
  if (kind == STRIDED) {
    PetscCall(CurlewRestrictionCreateStrided(bench->backend, layout, NULL, restriction));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscMalloc1(count, &offsets));
  if (kind == ORIENTED) PetscCall(PetscMalloc1(count, &flips));
  if (kind == CURL_ORIENTED) PetscCall(PetscCalloc1(3 * count, &tridiagonal));
  for (size_t i = 0; i < count; i++) {
    int owner = 0, within = 0, cell = (int)(i / NODES), node = (int)(i % NODES);
    for (int axis = 0, cells = 1, nodes = 1; axis < 3;
         axis++, cell /= n, node /= SIDE, cells *= n + 1, nodes *= DEGREE) {
      owner += (cell % n + node % SIDE / DEGREE) * cells;
      within += node % SIDE % DEGREE * nodes;
    }
    offsets[i] = owner * DEGREE * DEGREE * DEGREE + within;
    if (flips) flips[i] = i % 3 == 0;
    if (tridiagonal) tridiagonal[3 * i + 1] = 1, tridiagonal[3 * i] = (int8_t)(i % 3 ? 0 : -1);
  }
  PetscCall(CurlewRestrictionCreate(bench->backend, layout,
                                    (CurlewIndices){.offsets = offsets, .flips = flips, .tridiagonal = tridiagonal},
                                    CURLEW_HOST, CURLEW_OWN, restriction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeRestrictions(const Bench *bench) {
  static const char *const names[KINDS] = {"strided", "offsets", "oriented", "curl-oriented"};
  static const int index_bytes[KINDS] = {0, 4, 4, 7};

  PetscFunctionBeginUser;
  for (Kind kind = STRIDED; kind < KINDS; kind++) {
    Call call = {0};
    char name[64];
    PetscCall(CreateRestriction(bench, kind, &call.restriction));
    const CurlewLayout *layout = CurlewRestrictionGetLayout(call.restriction);
    const double cell_side = (8. + index_bytes[kind]) * layout->cells * layout->nodes,
                 vector = 8. * (double)layout->vector_size;
    for (int deterministic = 0; deterministic <= (kind != STRIDED); deterministic++) {
      PetscCall(CurlewBackendSetDeterministic(bench->backend, deterministic));
      PetscCall(PetscSNPrintf(name, sizeof name, "restriction, %s%s", names[kind], deterministic ? ", ordered" : ""));
      PetscCall(PrintShares(bench, name, call, cell_side + vector, cell_side + 2 * vector));
    }
    PetscCall(CurlewBackendSetDeterministic(bench->backend, PETSC_FALSE));
    PetscCall(CurlewRestrictionDestroy(&call.restriction));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeBasis(const Bench *bench, CurlewShape shape, CurlewFamily family, int degree) {
  const CurlewReferenceCell *cell = CurlewShapeGetCell(shape);
  const CurlewFamilyInfo *traits = CurlewFamilyGetInfo(family);
  const char *const quantities[] = {"values", traits->derivative_name};
  CurlewElement element;
  Call call = {0};
  char name[64];

  PetscFunctionBeginUser;
  PetscCall(CurlewElementCreate(shape, family, degree, &element));
  PetscCall(CurlewBasisCreate(bench->backend, element, CURLEW_GAUSS,
                              degree + 1 + (cell->tensor && traits->map == CURLEW_IDENTITY), &call.basis));
  const CurlewBasisInfo *info = CurlewBasisGetInfo(call.basis);
  for (call.evaluation = CURLEW_VALUE; call.evaluation <= CURLEW_DERIVATIVE; call.evaluation++) {
    const int at_points = info->points * (call.evaluation == CURLEW_VALUE ? info->value_size : info->derivative_size);
    call.cells = (PetscInt)(bench->size / PetscMax(at_points, info->nodes));
    const double bytes = 8. * call.cells * (at_points + info->nodes);
    PetscCall(PetscSNPrintf(name, sizeof name, "%s %s %d, %s", traits->name, cell->name, degree,
                            quantities[call.evaluation]));
    PetscCall(PrintShares(bench, name, call, bytes, bytes));
  }
  PetscCall(CurlewBasisDestroy(&call.basis));
  PetscCall(CurlewElementDestroy(&element));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode TimeAll(Bench *bench) {
  static const struct {
    CurlewShape shape;
    CurlewFamily family;
    int degree;
  } bases[] = {{CURLEW_SEGMENT, CURLEW_H1, 4}, {CURLEW_QUAD, CURLEW_H1, 4}, {CURLEW_HEX, CURLEW_H1, 1},
               {CURLEW_HEX, CURLEW_H1, 2},     {CURLEW_HEX, CURLEW_H1, 4},  {CURLEW_HEX, CURLEW_H1, 7},
               {CURLEW_HEX, CURLEW_HCURL, 3},  {CURLEW_TET, CURLEW_H1, 2},  {CURLEW_TET, CURLEW_H1, 3},
               {CURLEW_TET, CURLEW_HCURL, 3}};

  PetscFunctionBeginUser;
  PetscCall(Measure(bench, &(Call){0}, 16. * (double)bench->size, &bench->copy_rate));
  PetscCall(PetscPrintf(PETSC_COMM_SELF, "%s copies %.0f GB/s\n%-36s %8s %10s\n",
                        CurlewBackendGetInfo(bench->backend)->device, 1e-9 * bench->copy_rate, "", "forward",
                        "transpose"));
  PetscCall(TimeRestrictions(bench));
  for (size_t b = 0; b < PETSC_STATIC_ARRAY_LENGTH(bases); b++)
    PetscCall(TimeBasis(bench, bases[b].shape, bases[b].family, bases[b].degree));
  PetscFunctionReturn(PETSC_SUCCESS);
}

int main(int argc, char **argv) {
  PetscInt megabytes = 512;
  Bench bench = {0};
  double *numbers;

  PetscCall(PetscOptionsSetValue(NULL, "-use_gpu_aware_mpi", "0"));
  PetscCall(PetscInitialize(&argc, &argv, NULL, help));
  PetscCall(PetscOptionsGetInt(NULL, NULL, "-megabytes", &megabytes, NULL));
  bench.size = ((size_t)megabytes << 20) / sizeof(double);
  PetscCall(CurlewBackendCreate(CurlewWhyNoCuda() ? CURLEW_CPU : CURLEW_CUDA, &bench.backend));
  PetscCall(CurlewAllocate(bench.backend, bench.size * sizeof(double), &bench.from));
  PetscCall(CurlewAllocate(bench.backend, bench.size * sizeof(double), &bench.to));
  PetscCall(PetscMalloc1(bench.size, &numbers));
  for (size_t i = 0; i < bench.size; i++) numbers[i] = fmod(0.6180339887498949 * (double)i, 1) - 0.5;
  PetscCall(CurlewCopy(bench.backend, bench.from, numbers, bench.size * sizeof(double)));
  PetscCall(PetscFree(numbers));
  PetscCall(TimeAll(&bench));
  PetscCall(CurlewFree(bench.backend, &bench.from));
  PetscCall(CurlewFree(bench.backend, &bench.to));
  PetscCall(CurlewBackendDestroy(&bench.backend));
  PetscCall(PetscFinalize());
  return 0;
}
