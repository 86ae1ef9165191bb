#include "forms/transfer.h"

#include <curlew/matrix.h>
#include <curlew/unknowns.h>

#include "forms/term.h"

// A restriction writes through its transpose, which for a pair of mixed unknowns must become its inverse.
static void InvertAndTransposePairs(PetscCount count, int8_t t[][3]) {
  for (PetscCount i = 0; i + 1 < count; i++) {
    if (!t[i][2] && !t[i + 1][0]) continue;
    const int8_t a = t[i][1], b = t[i][2], c = t[i + 1][0], d = t[i + 1][1];
    const int determinant = a * d - b * c;  // 1 or -1
    t[i][1] = (int8_t)(determinant * d);
    t[i][2] = (int8_t)(-determinant * c);
    t[i + 1][0] = (int8_t)(-determinant * b);
    t[i + 1][1] = (int8_t)(determinant * a);
    i++;
  }
}

static PetscErrorCode Duplicate(const void *array, size_t bytes, void *copy) {
  PetscFunctionBeginUser;
  if (array) PetscCall(PetscMalloc(bytes, copy));
  if (array) PetscCall(PetscMemcpy(*(void **)copy, array, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// The first cell that has an entity as its own writes all its unknowns, and so both of a pair.
static PetscErrorCode CreateWriter(Discretization discretization, int b, bool written[], CurlewRestriction *writer) {
  CurlewRestriction reader = discretization->blocks[b].restriction;
  const CurlewLayout *layout = CurlewRestrictionGetLayout(reader);
  const PetscCount count = (PetscCount)layout->cells * layout->nodes;
  CurlewIndices read, own = {.offsets = NULL};
  bool *skips;

  PetscFunctionBeginUser;
  PetscCall(CurlewRestrictionGetIndices(reader, CURLEW_HOST, &read));
  PetscCall(SpaceFindBorrowed(discretization->space, b, &skips));
  for (PetscCount i = 0; i < count; i++) {
    const bool borrowed = skips[i], taken = written[read.offsets[i]];
    skips[i] = borrowed | taken;
    written[read.offsets[i]] = taken | !borrowed;
  }
  own.skips = skips;
  PetscCall(Duplicate(read.flips, count, &own.flips));
  PetscCall(Duplicate(read.tridiagonal, 3 * count, &own.tridiagonal));
  if (own.tridiagonal) InvertAndTransposePairs(count, (int8_t(*)[3])own.tridiagonal);
  PetscCall(CurlewRestrictionCreateOnOffsets(reader, own, writer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransferTargetCreate(Discretization discretization, TransferTarget *target) {
  Space space = discretization->space;
  bool *written;

  PetscFunctionBeginUser;
  target->discretization = discretization;
  PetscCall(PetscCalloc1(discretization->num_blocks, &target->writers));
  PetscCall(PetscCalloc1(space->local_size, &written));
  for (PetscInt i = space->owned; i < space->local_size; i++) written[i] = true;
  for (int b = 0; b < discretization->num_blocks; b++) {
    PetscCall(CreateWriter(discretization, b, written, &target->writers[b]));
  }
  PetscCall(PetscFree(written));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransferTargetDestroy(TransferTarget *target) {
  PetscFunctionBeginUser;
  for (int b = 0; b < target->discretization->num_blocks; b++) PetscCall(CurlewRestrictionDestroy(&target->writers[b]));
  PetscCall(PetscFree(target->writers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// A basis whose "points" are the unknowns of `to`.
static PetscErrorCode CreateBasis(CurlewBackend backend, CurlewElement from, CurlewElement to, CurlewBasis *basis) {
  const CurlewElementInfo *source = CurlewElementGetInfo(from), *target = CurlewElementGetInfo(to);
  CurlewQuadrature unknowns = {.dim = target->dim, .size = target->size};
  const size_t size = target->size;
  double *matrix;

  PetscFunctionBeginUser;
  if (CurlewFamilyGetInfo(target->family)->map == CURLEW_IDENTITY && CurlewShapeGetCell(target->shape)->tensor) {
    PetscCall(CurlewBasisCreate(backend, from, CURLEW_LOBATTO, target->degree + 1, basis));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscCalloc3(size * source->size, &matrix, size * target->dim, &unknowns.points, size, &unknowns.weights));
  PetscCall(CurlewElementTransfer(from, to, matrix));
  PetscCall(CurlewBasisCreateDense(backend, CURLEW_H1, source->size, &unknowns, matrix, NULL, basis));
  PetscCall(PetscFree3(matrix, unknowns.points, unknowns.weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

// How one block's cells go from one space to the other.
typedef struct {
  CurlewQFunction copy;  // v = u
  CurlewEvaluation evaluation;
  CurlewBasis basis, dual;  // the second only if the points of the first are not the target's unknowns
} Passage;

// Quads and hexes reach H(curl) through values at points, by sum factorisation and with their hanging nodes.
static PetscErrorCode PassageCreate(Discretization from, Space to, int b, Passage *passage) {
  CurlewBackend backend = from->backend;
  Space source = from->space;
  const bool by_points =
      CurlewFamilyGetInfo(to->family)->map == CURLEW_COVARIANT && CurlewShapeGetCell(to->mesh->blocks[b].shape)->tensor;

  PetscFunctionBeginUser;
  *passage = (Passage){.evaluation = by_points && CurlewFamilyGetInfo(source->family)->map == CURLEW_IDENTITY
                                         ? CURLEW_DERIVATIVE
                                         : CURLEW_VALUE};
  PetscCall(QFunctionCreateBuiltIn(backend, "mass", &passage->copy));
  PetscCall(CurlewQFunctionDefine(passage->copy, "COMPONENTS", source->components * (by_points ? to->mesh->dim : 1)));
  if (by_points) PetscCall(CurlewBasisCreateDual(backend, to->elements[b], &passage->dual));
  PetscCall(by_points ? CurlewBasisCreate(backend, source->elements[b], CURLEW_LOBATTO, to->degree + 1, &passage->basis)
                      : CreateBasis(backend, source->elements[b], to->elements[b], &passage->basis));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode PassageDestroy(Passage *passage) {
  PetscFunctionBeginUser;
  PetscCall(CurlewQFunctionDestroy(&passage->copy));
  PetscCall(CurlewBasisDestroy(&passage->basis));
  PetscCall(CurlewBasisDestroy(&passage->dual));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOperator(Discretization from, const TransferTarget *to, const Passage passages[],
                                     bool transpose, CurlewOperator *op) {
  const PetscCount sizes[2] = {from->space->local_size, to->discretization->space->local_size};
  const char *const names[2] = {"u", "v"};
  CurlewOperator *terms;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(from->num_blocks, &terms));
  for (int b = 0; b < from->num_blocks; b++) {
    const CurlewField fields[] = {
        {names[transpose], passages[b].evaluation, from->blocks[b].restriction, passages[b].basis, NULL},
        {names[!transpose], CURLEW_VALUE, to->writers[b], passages[b].dual, NULL}};
    PetscCall(CurlewOperatorCreate(passages[b].copy, NULL, 2, fields, &terms[b]));
  }
  PetscCall(CurlewOperatorCreateSum(from->backend, sizes[transpose], sizes[!transpose], from->num_blocks, terms, op));
  for (int b = 0; b < from->num_blocks; b++) PetscCall(CurlewOperatorDestroy(&terms[b]));
  PetscCall(PetscFree(terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransferCreate(Discretization from, const TransferTarget *to, Mat *transfer) {
  Space source = from->space, target = to->discretization->space;
  CurlewOperator forward, transpose;
  Passage *passages;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(from->num_blocks, &passages));
  for (int b = 0; b < from->num_blocks; b++) PetscCall(PassageCreate(from, target, b, &passages[b]));
  PetscCall(CreateOperator(from, to, passages, false, &forward));
  PetscCall(CreateOperator(from, to, passages, true, &transpose));
  PetscCall(CurlewMatCreateTransfer(forward, transpose, source->halo, target->halo, transfer));
  PetscCall(CurlewOperatorDestroy(&forward));
  PetscCall(CurlewOperatorDestroy(&transpose));
  for (int b = 0; b < from->num_blocks; b++) PetscCall(PassageDestroy(&passages[b]));
  PetscCall(PetscFree(passages));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransferCreateBetween(Discretization from, Discretization to, Mat *transfer) {
  TransferTarget target;

  PetscFunctionBeginUser;
  PetscCall(TransferTargetCreate(to, &target));
  PetscCall(TransferCreate(from, &target, transfer));
  PetscCall(TransferTargetDestroy(&target));
  PetscFunctionReturn(PETSC_SUCCESS);
}
