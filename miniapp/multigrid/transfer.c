#include "miniapp/multigrid/transfer.h"

#include <curlew/matrix.h>
#include <curlew/unknowns.h>

#include "miniapp/solver/physics.h"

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

// The first cell that touches an entity writes all its unknowns, and so both of a pair.
static PetscErrorCode CreateWriter(Discretization discretization, int b, bool written[], CurlewRestriction *writer) {
  CurlewLayout layout;
  CurlewIndices indices;
  bool *skips;

  PetscFunctionBeginUser;
  PetscCall(SpaceCreateIndices(discretization->space, b, &layout, &indices));
  const PetscCount count = (PetscCount)layout.cells * layout.nodes;
  PetscCall(PetscMalloc1(count, &skips));
  for (PetscCount i = 0; i < count; i++) {
    skips[i] = written[indices.offsets[i]];
    written[indices.offsets[i]] = true;
  }
  indices.skips = skips;
  if (indices.tridiagonal) InvertAndTransposePairs(count, (int8_t(*)[3])indices.tridiagonal);
  PetscCall(CurlewRestrictionCreate(discretization->backend, layout, indices, CURLEW_HOST, CURLEW_OWN, writer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TargetCreate(Discretization discretization, Target *target) {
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

PetscErrorCode TargetDestroy(Target *target) {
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
  if (target->family == CURLEW_H1 && CurlewShapeGetCell(target->shape)->tensor) {
    PetscCall(CurlewBasisCreate(backend, from, CURLEW_LOBATTO, target->degree + 1, basis));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(PetscCalloc3(size * source->size, &matrix, size * target->dim, &unknowns.points, size, &unknowns.weights));
  PetscCall(CurlewElementTransfer(from, to, matrix));
  PetscCall(CurlewBasisCreateDense(backend, CURLEW_H1, source->size, &unknowns, matrix, NULL, basis));
  PetscCall(PetscFree3(matrix, unknowns.points, unknowns.weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode CreateOperator(CurlewQFunction copy, Discretization from, const Target *to,
                                     const CurlewBasis bases[], bool transpose, CurlewOperator *op) {
  const PetscCount sizes[2] = {from->space->local_size, to->discretization->space->local_size};
  const char *const names[2] = {"u", "v"};
  CurlewOperator *terms;

  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(from->num_blocks, &terms));
  for (int b = 0; b < from->num_blocks; b++) {
    const CurlewField fields[] = {{names[transpose], CURLEW_VALUE, from->blocks[b].restriction, bases[b], NULL},
                                  {names[!transpose], CURLEW_VALUE, to->writers[b], NULL, NULL}};
    PetscCall(CurlewOperatorCreate(copy, NULL, 2, fields, &terms[b]));
  }
  PetscCall(CurlewOperatorCreateSum(from->backend, sizes[transpose], sizes[!transpose], from->num_blocks, terms, op));
  for (int b = 0; b < from->num_blocks; b++) PetscCall(CurlewOperatorDestroy(&terms[b]));
  PetscCall(PetscFree(terms));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode TransferCreate(Discretization from, const Target *to, Mat *transfer) {
  Space source = from->space, target = to->discretization->space;
  CurlewQFunction copy;
  CurlewOperator forward, transpose;
  CurlewBasis *bases;

  PetscFunctionBeginUser;
  PetscCall(QFunctionCreateBuiltIn(from->backend, "mass.h", &copy));  // v = u
  PetscCall(CurlewQFunctionDefine(copy, "COMPONENTS", source->components));
  PetscCall(PetscMalloc1(from->num_blocks, &bases));
  for (int b = 0; b < from->num_blocks; b++) {
    PetscCall(CreateBasis(from->backend, source->elements[b], target->elements[b], &bases[b]));
  }
  PetscCall(CreateOperator(copy, from, to, bases, false, &forward));
  PetscCall(CreateOperator(copy, from, to, bases, true, &transpose));
  PetscCall(CurlewMatCreateTransfer(forward, transpose, source->halo, target->halo, transfer));
  PetscCall(CurlewOperatorDestroy(&forward));
  PetscCall(CurlewOperatorDestroy(&transpose));
  for (int b = 0; b < from->num_blocks; b++) PetscCall(CurlewBasisDestroy(&bases[b]));
  PetscCall(PetscFree(bases));
  PetscCall(CurlewQFunctionDestroy(&copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}
